"""The graph as compiled, through `tfscope graph`."""

import re
import shutil
import sqlite3

import pytest

SCRIPT = """
    import tensorflow as tf

    weights = tf.Variable(tf.ones([8, 8]), name="weights")

    @tf.function
    def inner(x):
        return tf.sin(x) * 3

    @tf.function(jit_compile=True)
    def step(x):
        y = tf.nn.relu(x @ weights + 1.0)
        for _ in tf.range(3):
            y = tf.tanh(y) * 2 + inner(y)
        return tf.reduce_sum(y * 5, 1)

    table = tf.random.normal([500, 500]).numpy()

    @tf.function(input_signature=[tf.TensorSpec([None, 500])], jit_compile=True)
    def project(rows):
        return rows @ table

    @tf.function(jit_compile=True)
    def spread(count, value):
        return tf.fill([count], value) + 1

    @tf.function
    def outer(x):
        return spread(tf.size(x), x[0]) * 2

    @tf.function
    def plain(x):
        return x + 1

    for _ in range(4):
        step(tf.ones([4, 8]))
    for _ in range(3):
        plain(outer(tf.ones([6])))
    for count in (1, 2, 3, 4, 5):
        project(tf.ones([count, 500]))
"""
VERSIONS = ["2.19.1", *(pytest.param(version, marks=pytest.mark.full) for version in ("2.14", "2.21"))]


@pytest.fixture(scope="module", params=VERSIONS)
def compiled(request, tfscope, tmp_path_factory):
    python = tfscope.tensorflow_python(request.param)
    run = tfscope.record(SCRIPT, tmp_path_factory.mktemp("compiled"), "--python", python, backend="tensorflow")
    assert run.status == 0, run.stderr
    run.version = request.param
    return run


def listing(run, *arguments):
    done = run.tfscope("graph", run.session, "--format", "hlo", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def remarks(text, opcode):
    """What is said of each instruction with this opcode."""
    return re.findall(rf" {opcode}\(.*  // (.*)", text)


def test_instructions_have_their_nodes_lines_and_buffers(compiled):
    text = listing(compiled)
    assert "128 B, x" in remarks(text, "parameter") and "256 B, weights" in remarks(text, "parameter")
    assert any(remark.endswith("matmul, script.py:11") for remark in remarks(text, "(?:dot|fusion|custom-call)"))
    assert "arguments 384 B, results 16 B" in text
    assert all(remark.endswith("while/Tanh, script.py:13") for remark in remarks(text, "tanh"))
    # Three nodes are named mul: in the main graph, in the loop's body, and in the function that the body calls.
    assert {remark.rpartition(":")[2] for remark in remarks(text, "multiply")} == {"7", "13", "14"}


def test_times_are_those_of_the_program(compiled):
    if compiled.version == "2.14":
        pytest.skip("it times no instruction on the CPU")
    assert any(re.match(r"[\d.]+ [nµm]s, ", remark) for remark in remarks(listing(compiled, "--timing"), "fusion"))


def test_a_fusion_opens(compiled):
    def picture(*arguments):
        return compiled.tfscope("graph", compiled.session, "--as-compiled", *arguments).stdout

    assert "fusion" in picture() and ">sine<" not in picture()
    assert ">sine<" in picture("--unfold")


def test_each_compilation_has_its_program_and_costs_no_other(compiled):
    for number in (1, 2, 5):
        assert f"f32[{number},500] parameter" in listing(compiled, "--function", "project", "--compilation", number)
    assert compiled.rows("SELECT count(*) FROM program") == [(7,)]
    assert len(compiled.report()["compilations"]) == 7


def test_big_constants_are_not_stored(compiled):
    assert "f32[500,500] constant" in listing(compiled, "--function", "project")
    assert compiled.rows("SELECT sum(length(hlo)) FROM program")[0][0] < 100_000


@pytest.mark.parametrize("function", ["outer", "spread"])
def test_a_function_inside_a_plain_one_shows_from_both(compiled, function):
    text = listing(compiled, "--function", function)
    assert "script.py:24" in text
    # The count became a constant, so the one parameter is the second argument.
    assert [remark for remark in remarks(text, "parameter") if "," in remark] == ["4 B, value"]


def test_programs_are_kept_with_op_timing_off(record):
    script = "import tensorflow as tf\ntf.function(lambda x: tf.exp(x), jit_compile=True)(tf.ones([3]))"
    run = record(script, "--op-timing", "off", backend="tensorflow")
    assert " exponential(" in listing(run)
    assert run.rows("SELECT count(*) FROM op") == run.rows("SELECT count(*) FROM counter") == [(0,)]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--as-compiled", "--function", "plain"], 125, "no graph as compiled"),
        (["--function", "project", "--compilation", "6"], 125, "has 5 compilations"),
        (["--as-compiled", "--format", "pbtxt"], 2, "--format hlo"),
        (["--as-compiled", "--as-run"], 2, "neither"),
    ],
)
def test_what_is_not_there_is_explained(compiled, arguments, status, words):
    done = compiled.tfscope("graph", compiled.session, *arguments)
    assert done.returncode == status and words in done.stderr


@pytest.mark.parametrize(("hlo", "words"), [(b"\xff\xff", "damaged"), (b"", "no room")])
def test_a_program_that_cannot_be_read_is_explained(compiled, tmp_path, hlo, words):
    copy = shutil.copy(compiled.session, tmp_path)
    connection = sqlite3.connect(copy)
    with connection:
        connection.execute("UPDATE program SET hlo = ?", (hlo,))
    connection.close()
    done = compiled.tfscope("graph", copy, "--as-compiled")
    assert done.returncode == 125 and words in done.stderr
