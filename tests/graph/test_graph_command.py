"""`tfscope graph`, on a session and on the files that real TensorFlow writes."""

import subprocess
import xml.etree.ElementTree as ElementTree

import pytest

SCRIPT = """
    import tensorflow as tf

    class Model(tf.Module):
        def __init__(self):
            self.kernel = tf.Variable(tf.ones([4, 2]), name="kernel")

        @tf.function
        def serve(self, x, steps=1):
            y = x @ self.kernel
            for _ in range(steps):
                y = tf.tanh(y * 0.5)
            return y if tf.reduce_sum(y) > 0 else -y

    model = Model()
    for steps in (1, 300):
        model.serve(tf.ones([3, 4]), steps)
    concrete = model.serve.get_concrete_function(tf.TensorSpec([None, 4]))
    for name in ("graph.pb", "graph.pbtxt"):
        tf.io.write_graph(concrete.graph.as_graph_def(add_shapes=True), ".", name, as_text=name.endswith("txt"))
    tf.saved_model.save(model, "saved", signatures=concrete)
"""


@pytest.fixture(scope="module")
def session(tfscope, tmp_path_factory):
    recorded = tfscope.record(SCRIPT, tmp_path_factory.mktemp("graphs"), backend="tensorflow")
    assert recorded.status == 0, recorded.stderr
    return recorded.session


def texts(tfscope, *arguments):
    done = tfscope("graph", *arguments, "--format", "svg")
    assert done.returncode == 0, done.stderr
    return [element.text for element in ElementTree.fromstring(done.stdout).iter("{http://www.w3.org/2000/svg}text")]


def test_draws_the_chosen_trace(tfscope, session):
    first = texts(tfscope, session, "--function", "serve")
    assert {"MatMul", "kernel", "3×2", "then", "else", "0.5"} <= set(first)
    assert "× 300" not in first
    second = texts(tfscope, session, "--function", "serve", "--trace", 2)
    assert "× 300" in second and second.count("Mul") == 1
    assert texts(tfscope, session, "--trace", 2, "--unfold").count("Mul") == 300


def test_draws_timing_the_graph_as_run_and_a_diff(tfscope, session):
    assert any(
        text.startswith("Total CPU time") and "tensorflow" in text for text in texts(tfscope, session, "--timing")
    )
    assert "input · _Arg" in texts(tfscope, session, "--as-run", "--unfold")
    assert "+ added" in texts(tfscope, session, "--trace", 2, "--diff", 1)


@pytest.mark.parametrize("name", ["graph.pb", "graph.pbtxt", "saved", "saved/saved_model.pb"])
def test_opens_what_tensorflow_writes(tfscope, session, name):
    assert {"MatMul", "Tanh", "?×2", "Neg"} <= set(texts(tfscope, session.parent / name))


def test_exports_a_graph_def_that_reads_back_the_same(tfscope, session, tmp_path):
    original = session.parent / "graph.pb"
    for name in ("copy.pb", "copy.pbtxt"):
        assert tfscope("graph", original, "-o", tmp_path / name).returncode == 0
        assert texts(tfscope, tmp_path / name) == texts(tfscope, original)
    assert (tmp_path / "copy.pb").stat().st_size == original.stat().st_size


def test_graphviz_reads_the_dot(tfscope, session):
    dot = tfscope("graph", session, "--format", "dot").stdout
    plain = subprocess.run(["dot", "-Tplain"], input=dot, capture_output=True, text=True, check=True)
    assert not plain.stderr
    assert sum(line.startswith("node ") for line in plain.stdout.splitlines()) == dot.count("fillcolor")


def test_png_comes_from_the_window(tfscope, session, tmp_path):
    done = tfscope("graph", session, "-o", tmp_path / "graph.png")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "graph.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--function", "nope"], 125, "no traced function named nope. It has: Model.serve"),
        (["--trace", "99"], 125, "so there is no trace 99"),
        (["--trace", "0"], 2, "from 1"),
        (["--format", "pb", "--diff", "2"], 2, "--diff needs a picture"),
    ],
)
def test_refuses_what_the_session_lacks(tfscope, session, arguments, status, message):
    done = tfscope("graph", session, *arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "has no nodes"),
        (b"\n\x7f\x01", "is cut off"),
        (b"\x89HDF\r\n\x1a\n\0", "is an HDF5 file"),
        (b'node {\n name: "a"\n op: 7 }', "line 3"),
        (b"node { " + b"x { " * 100_000, "too deep"),
    ],
    ids=["empty", "cut", "hdf5", "syntax", "nesting"],
)
def test_a_bad_file_is_named_and_leaves_the_output_alone(tfscope, tmp_path, content, message):
    (tmp_path / "bad.pb").write_bytes(content)
    (tmp_path / "out.svg").write_text("earlier")
    done = tfscope("graph", tmp_path / "bad.pb", "-o", tmp_path / "out.svg")
    assert done.returncode == 125
    assert "bad.pb" in done.stderr and message in done.stderr
    assert (tmp_path / "out.svg").read_text() == "earlier"
