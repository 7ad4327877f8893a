import json
import os


def environment_at(folder, marker, tensorflow=""):
    (folder / "bin").mkdir(parents=True)
    (folder / "bin/python3").symlink_to("/usr/bin/python3")
    (folder / marker).touch()
    packages = folder / "lib/python3.11/site-packages"
    for name in ("tensorflow_io-0.1", *([f"tensorflow_cpu-{tensorflow}"] if tensorflow else [])):
        (packages / f"{name}.dist-info").mkdir(parents=True)
    if tensorflow:
        (packages / "tensorflow").mkdir()
        (packages / "tensorflow/__init__.py").touch()


def test_lists_the_environments_around_a_project_nearest_first(tfscope, tmp_path):
    environment_at(tmp_path / "project/.venv", "pyvenv.cfg", "2.18.0")
    environment_at(tmp_path / "home/miniconda3/envs/plain", "conda-meta")
    environment_at(tmp_path / "elsewhere/listed", "conda-meta", "2.15.1")
    (tmp_path / "home/.conda").mkdir()
    (tmp_path / "home/.conda/environments.txt").write_text(f"{tmp_path}/elsewhere/listed\n{tmp_path}/gone\n")
    (tmp_path / "project/src").mkdir()
    environment = {"HOME": str(tmp_path / "home"), "PATH": f"{tmp_path}/project/.venv/bin"}
    done = tfscope("doctor", "--list", "--format", "json", cwd=tmp_path / "project/src", env=environment)
    found = [found for found in json.loads(done.stdout)["interpreters"] if found["python"].startswith(str(tmp_path))]
    assert [(one["name"], one["kind"], one["tensorflow"]) for one in found] == [
        (".venv", "virtualenv", "2.18.0"),
        ("listed", "conda", "2.15.1"),
        ("plain", "conda", ""),
    ]


def test_both_backends_work_in_an_environment_with_tensorflow(tfscope, version):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": "-1"}
    done = tfscope("doctor", "--python", tfscope.tensorflow_python(version), "--format", "json", env=hidden)
    answer = json.loads(done.stdout)
    embedded, tensorflow = answer["backends"]
    assert answer["auto"] == "tensorflow"
    assert (tensorflow["available"], tensorflow["note"]) == (True, "") and tensorflow["version"].startswith(version)
    cpu, gpu = tensorflow["devices"]
    assert cpu["available"] and not gpu["available"] and gpu["reason"]
    assert embedded["available"], embedded["reason"]


def test_says_why_tensorflow_is_not_available(tfscope):
    done = tfscope("doctor", "--python", tfscope.engine_python)
    assert done.returncode == 0
    assert "TensorFlow is not installed there" in done.stdout and "auto chooses embedded" in done.stdout


def test_a_program_that_is_not_python_is_named_as_the_cause(tfscope):
    assert (
        "not available in /bin/true: that is not a working Python" in tfscope("doctor", "--python", "/bin/true").stdout
    )
