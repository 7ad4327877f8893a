"""What a run could not see is said wherever its findings are, and is never an all-clear."""

import sys
import textwrap

import pytest

INDEPENDENT = True
HEALTHY = """\
import tensorflow as tf

@tf.function
def double(x):
    return x * 2

def work(n):
    return float(double(tf.constant(n)))

work(1.0)
"""
LOSES_THE_TRACER = HEALTHY.replace("    return x * 2", "    __import__('sys').settrace(None)\n    return x * 2")
POOL = """
import multiprocessing
if __name__ == "__main__":
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(pool.map({}, [2]))
"""


def missed(recorded):
    return [gap["what"] for gap in recorded.report()["not_seen"]]


def test_every_report_says_it(record, tfscope):
    recorded = record(LOSES_THE_TRACER)
    assert missed(recorded) == ["traced_lines"]
    summary = tfscope(
        "run",
        recorded.session.with_name("script.py"),
        *tfscope.backend_arguments("embedded"),
        cwd=recorded.session.parent,
    )
    for text in (summary.stderr, recorded.report("text"), recorded.report("html")):
        assert "Not seen:" in text and "No findings in what was seen" in " ".join(text.split())
    assert "Not seen:" in recorded.report("perfetto")
    header, row = (line.split(",") for line in recorded.report("csv").splitlines()[:2])
    assert (row[0], row[header.index("flags")], len(row)) == ("not_seen", "traced_lines", len(header))


@pytest.mark.parametrize(
    ("source", "arguments", "status"),
    [
        (HEALTHY, [], 0),
        (LOSES_THE_TRACER, [], 125),
        (LOSES_THE_TRACER, ["--fail-on", "retracing"], 0),
        (LOSES_THE_TRACER, ["--max-traces", "0"], 1),
        (HEALTHY + POOL.format("work"), ["--no-children"], 125),
        (HEALTHY + POOL.format("abs"), [], 0),
        (HEALTHY + "import subprocess; subprocess.run(['sleep', '1'])", [], 0),
        (HEALTHY.replace("@tf.function", "@tf.function(jit_compile=True)"), [], 125),
    ],
    ids=["healthy", "tracer", "other kind", "problem", "fork", "fork without it", "other program", "xla"],
)
def test_check_does_not_pass_what_it_did_not_see(source, arguments, status, record):
    checked = record(source, *arguments, command="check")
    assert checked.status == status, checked.stdout + checked.stderr
    assert ("Not seen:" in checked.stdout) == (status != 0 or bool(arguments))


def test_a_program_that_the_script_starts_and_that_loads_tensorflow(record):
    source = "import subprocess, sys\nsubprocess.run(sys.executable + ' -c \"import tensorflow\"; true', shell=True)\n"
    assert missed(record(source, "--no-children", backend="tensorflow")) == ["child_processes"]


@pytest.mark.full
def test_keras_on_another_framework(record, tfscope):
    source = "import os\nos.environ['KERAS_BACKEND'] = 'jax'\nimport keras\n"
    recorded = record(source, "--backend", "tensorflow", "--python", tfscope.libraries_python())
    assert (recorded.status, missed(recorded)) == (0, ["keras_backend"])


def test_findings_survive_coverage_and_it_still_counts(record):
    source = """\
        import coverage
        import tensorflow as tf
        measuring = coverage.Coverage(data_file=None)
        measuring.start()
        offset = 1
        @tf.function(autograph=False)
        def shift(x):
            return x + offset
        shift(tf.constant(1))
        offset = 2
        def later():
            shift(tf.constant(1))
        later()
        measuring.stop()
        print(sorted(measuring.get_data().lines(__file__)))
    """
    recorded = record(textwrap.dedent(source), "--backend", "embedded", "--python", sys.executable)
    assert [(finding["kind"], finding["line"]) for finding in recorded.report()["findings"]] == [("stale_capture", 8)]
    assert (missed(recorded), recorded.stdout) == ([], "[8, 12]\n")  # It never counts the frame that starts it.
