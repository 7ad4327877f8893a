"""Small things that go as a user expects them to."""

import os
import subprocess
import sys

import pytest

HUGE = """
    import fractions
    import tensorflow as tf

    huge = 10**5000
    table = {huge: 1}
    share = fractions.Fraction(huge)

    @tf.function
    def step(x, n):
        return x + table[huge] + (share > 0) * 1

    for n in (huge, huge + 1, [huge], huge):
        step(tf.constant(1), n)
        share += 1
    print("ok")
"""
FAILS_TWICE = """
    import threading
    import tensorflow as tf

    square = tf.function(lambda: tf.matmul(tf.ones([2, 3]), tf.ones([2, 3])))
    thread = threading.Thread(target=square)
    thread.start()
    thread.join()
    try:
        square()
    except ValueError as error:
        raise RuntimeError("wrapped") from error
"""


def test_a_report_takes_its_format_from_the_name(tfscope, record, tmp_path):
    run = record("import tensorflow as tf\ntf.function(lambda: tf.ones([]))()")
    names = {"r.json": "json", "r.HTML": "html", "r.csv": "csv", "r.perfetto.json": "perfetto", "r.log": "text"}
    for name, format in names.items():
        assert tfscope("report", run.session, "-o", tmp_path / name).returncode == 0
        assert (tmp_path / name).read_text() == tfscope("report", run.session, "--format", format).stdout
    tfscope("report", run.session, "-o", tmp_path / "r.json", "--format", "text")
    assert (tmp_path / "r.json").read_text() == run.report("text")
    done = tfscope("report", run.session, "-o", tmp_path / "r.pdf")
    if tfscope.executable.with_name("tfscope-gui").exists():
        assert (tmp_path / "r.pdf").read_bytes().startswith(b"%PDF")
    else:
        assert done.returncode == 125 and not (tmp_path / "r.pdf").exists()


@pytest.mark.full
def test_tensorflow_itself_refuses_a_huge_number_and_that_is_recorded(record):
    report = record(HUGE, backend="tensorflow").report()
    assert (report["exit"]["error"]["type"], report["complete"], report["not_seen"]) == ("ValueError", True, [])


def test_a_number_that_python_will_not_spell(record):
    run = record(HUGE)
    assert (run.stdout, run.report()["complete"], run.report()["not_seen"]) == ("ok\n", True, [])
    assert (run.function("step")["calls"], len(run.function("step")["traces"])) == (4, 3)


def test_tracebacks_hide_the_stand_in(record):
    run = record(FAILS_TWICE)
    assert run.stderr.count("ValueError: MatMul") == 2
    assert "_impl" not in run.stderr + run.rows("SELECT error FROM run")[0][0]
    assert "standin/tensorflow" in record(FAILS_TWICE, env={**os.environ, "TFSCOPE_FULL_TRACEBACK": "1"}).stderr


@pytest.mark.skipif(not os.path.exists("/etc/debian_version"), reason="it reads Debian's copyright files")
def test_notices_have_the_terms_that_came_with_each_file(root, tmp_path):
    header = tmp_path / "packages/binder/include/binder.h"
    licence = tmp_path / "packages/binder-2.0.dist-info/licenses/LICENSE"
    for file in (header, licence):
        file.parent.mkdir(parents=True)
        file.write_text("Terms of the binder")
    command = [
        sys.executable,
        root / "tools/notices.py",
        tmp_path / "NOTICES",
        header,
        "/usr/include/eigen3/Eigen/Core",
    ]
    assert subprocess.run(command, check=True, capture_output=True).stdout == b""
    notices = (tmp_path / "NOTICES").read_text()
    for text in ("Terms of the binder", "libeigen3-dev 3.", "Mozilla Public License Version 2.0"):
        assert text in notices
