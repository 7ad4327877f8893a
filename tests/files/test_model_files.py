"""Files that TensorFlow and Keras wrote: opened, traced, or named for what they are."""

import gzip
import pickle
import subprocess
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture(scope="module")
def models(tfscope, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    command = [tfscope.tensorflow_python(), PROGRAMS / "save_models.py"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    (folder / "model.onnx").write_bytes(b"\x08\x07\x12\x07pytorch")
    (folder / "model.pkl").write_bytes(pickle.dumps({}))
    (folder / "graph.pb.gz").write_bytes(gzip.compress(b""))
    (folder / "large.pb").write_text("version https://git-lfs.github.com/spec/v1\n")
    return folder


@pytest.mark.parametrize("version", ["2.19.1", pytest.param("2.21", marks=pytest.mark.full)])
def test_every_field_of_ours_is_tensorflows(tfscope, root, tmp_path, version):
    folder = root / "engine/formats/proto"
    subprocess.run(["protoc", "-I", folder, "-o", tmp_path / "set", *folder.glob("*.proto")], check=True)
    command = [tfscope.tensorflow_python(version), PROGRAMS / "compare_descriptors.py", tmp_path / "set"]
    *differences, count = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    assert differences == [] and int(count) > 200


@pytest.mark.parametrize(("binary", "text"), [("binary", "text"), ("old.ckpt.meta", "text.meta")])
def test_text_gives_the_graph_that_binary_does(tfscope, models, binary, text):
    pictures = [tfscope("graph", name, "--format", "dot", cwd=models) for name in (binary, text)]
    assert [(done.returncode, done.stderr) for done in pictures] == [(0, "")] * 2
    assert pictures[0].stdout == pictures[1].stdout
    assert "Tanh" in tfscope("graph", text, "--format", "pbtxt", cwd=models).stdout


def test_the_parsers_error_is_shown(tfscope, models, tmp_path):
    text = (models / "text/saved_model.pbtxt").read_text()
    (tmp_path / "saved_model.pbtxt").write_text(text.replace("version: V2", "version: V9"))
    line = text[: text.index("version: V2")].count("\n") + 1
    error = tfscope("graph", tmp_path).stderr
    assert "SavedModel in text format" in error and "V9" in error
    assert f"line {line}:" in error or f"line {line + 1}:" in error


@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        ("model.tflite", "a TensorFlow Lite model"),
        ("model.onnx", "an ONNX model"),
        ("model.weights.h5", "a file of Keras weights"),
        ("old.ckpt.index", "a part of a TensorFlow checkpoint"),
        ("old.ckpt.data-*", "a part of a TensorFlow checkpoint"),
        ("binary/fingerprint.pb", "a side file of a SavedModel"),
        ("events/*", "a TensorBoard event file"),
        ("model.pkl", "a Python pickle"),
        ("graph.pb.gz", "a gzip file"),
        ("large.pb", "a Git LFS pointer"),
    ],
)
def test_a_healthy_file_is_named(tfscope, models, pattern, name):
    (file,) = models.glob(pattern)
    for command in ("graph", "run", "import"):
        done = tfscope(command, file, cwd=models)
        assert done.returncode in (2, 125) and f"is {name}, not" in done.stderr
    assert not list(models.glob("*.tfscope"))


def test_a_graph_is_not_run_and_a_keras_model_is_not_opened(tfscope, models):
    assert "`tfscope graph`" in tfscope("run", "binary", cwd=models).stderr
    assert "`tfscope run`" in tfscope("graph", "model.keras", cwd=models).stderr
    assert "has no Keras" in tfscope("run", "model.h5", "--backend", "embedded", cwd=models).stderr


@pytest.mark.parametrize("name", ["model.keras", pytest.param("model.h5", marks=pytest.mark.full)])
def test_a_keras_model_is_traced(tfscope, record, models, name):
    run = record(models / name, "--", "--batch", "5", backend="tensorflow")
    assert run.status == 0, run.stderr
    assert (run.function("predict")["calls"], run.report()["findings"]) == (20, [])
    assert [layer["flops"] for layer in run.report()["layers"] if layer["name"] == "hidden"] >= [2 * 5 * 8 * 4]
    assert "MatMul" in tfscope("graph", run.session, "--format", "dot").stdout


@pytest.mark.full
def test_an_open_dimension_is_asked_for(record, models):
    run = record(models / "open.keras", backend="tensorflow")
    assert run.status == 1 and "(None, None) and (None, 8)" in run.stderr and "--input" in run.stderr
    run = record(models / "open.keras", "--", "--input", "2,6", "--input", "2,8", backend="tensorflow")
    assert (run.status, run.function("predict")["calls"]) == (0, 20)


@pytest.mark.full
@pytest.mark.parametrize("name", ["own.keras", "own.h5"])
def test_a_layer_of_the_users_is_asked_for(tfscope, record, tmp_path, name):
    (tmp_path / "twice.py").write_text(
        "import keras\n@keras.saving.register_keras_serializable()\n"
        "class Twice(keras.Layer):\n    def call(self, x): return 2 * x\n"
    )
    save = f"import keras, twice; keras.Sequential([keras.Input([2]), twice.Twice()]).save({name!r})"
    subprocess.run([tfscope.tensorflow_python(), "-c", save], cwd=tmp_path, check=True, capture_output=True)
    run = record(tmp_path / name, backend="tensorflow")
    assert run.status == 1 and "uses `Twice`" in run.stderr and "--import" in run.stderr
    run = record(tmp_path / name, "--", "--import", "twice", backend="tensorflow")
    assert (run.status, run.function("predict")["calls"]) == (0, 20)
