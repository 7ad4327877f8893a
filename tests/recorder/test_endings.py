"""However a script ends, it gives Python's status, a message with the line, and a readable session."""

import signal

import pytest

INDEPENDENT = True
TRACED = (
    "import tensorflow as tf\ndouble = tf.function(lambda x: x * 2)\nfor _ in range(3):\n    double(tf.ones([2]))\n"
)


def assert_kept_its_calls(recorded):
    function = recorded.function("<lambda>")
    assert (function["calls"], len(function["traces"])) == (3, 1)


def test_syntax_error(record):
    recorded = record("x = 1\nprint(x\ny = 2\n")
    assert recorded.status == 1
    assert "SyntaxError" in recorded.stderr
    error = recorded.report()["exit"]["error"]
    assert (error["type"], error["line"]) == ("SyntaxError", 2)


def test_exception(record):
    recorded = record(TRACED + "def fail():\n    raise KeyError('<b>')\nfail()\n")
    report = recorded.report()
    assert (recorded.status, report["complete"], report["exit"]["status"]) == (1, True, 1)
    error = report["exit"]["error"]
    assert (error["type"], error["message"], error["line"]) == ("KeyError", "'<b>'", 6)
    assert "tfscope_worker" not in recorded.stderr
    assert_kept_its_calls(recorded)


@pytest.mark.parametrize(("argument", "status", "stderr"), [("", 0, ""), ("3", 3, ""), ("'why'", 1, "why\n")])
def test_sys_exit(record, argument, status, stderr):
    recorded = record(TRACED + f"import sys\nsys.exit({argument})\n")
    assert (recorded.status, recorded.stderr) == (status, stderr)
    assert recorded.report()["exit"] == {**recorded.report()["exit"], "status": status, "error": None}
    assert "sys.exit at script.py:6" in recorded.report("text")
    assert_kept_its_calls(recorded)


def test_os_exit(record):
    recorded = record(TRACED + "import os\nos._exit(4)\n")
    assert recorded.status == 4
    assert_kept_its_calls(recorded)


def test_segfault(tfscope, tmp_path):
    folder = tmp_path / "données 目"
    folder.mkdir()
    recorded = tfscope.record(TRACED + "import ctypes\nctypes.string_at(0)\n", folder)
    report = recorded.report()
    assert (recorded.status, report["complete"]) == (128 + signal.SIGSEGV, False)
    assert (report["exit"]["error"]["type"], report["exit"]["error"]["line"]) == ("SIGSEGV", 6)
    assert_kept_its_calls(recorded)


@pytest.mark.parametrize(
    "loop",
    [
        "while True: pass",
        "import re; re.match('(a|aa)+$', 'a' * 99 + 'b')",
        "import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM]); sum(range(10**12))",
        "tf.function(lambda: tf.while_loop(lambda i: i >= 0, lambda i: [i * 1], [0]))()",
    ],
    ids=["python", "regex", "native", "graph"],
)
def test_endless_loop(record, loop):
    recorded = record(TRACED + loop + "\n", "--timeout", "3")
    assert (recorded.status, recorded.report()["complete"]) == (124, False)
    assert "stopped at script.py:5" in recorded.report("text")
    assert recorded.rows("SELECT sum(count) FROM call_total WHERE object = 1") == [(3,)]


def test_the_summary_says_how_it_ended_and_where_the_session_is(tfscope, tmp_path):
    (tmp_path / "train.py").write_text(TRACED + "import ctypes\nctypes.string_at(0)\n")
    done = tfscope("run", "train.py", *tfscope.backend_arguments("embedded"), cwd=tmp_path)
    assert done.stdout == ""
    assert "crashed at train.py:6" in done.stderr
    assert "train.tfscope" in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["train.py", "train.tfscope"]


def test_max_calls_stops_the_script_cleanly(record):
    source = """
        import tensorflow as tf
        step = tf.function(lambda x: x + 1)
        try:
            for index in range(30):
                step(tf.ones([]))
        finally:
            print(index)
    """
    stopped = record(source, "--skip-calls", 4, "--max-calls", 6)
    assert (stopped.status, stopped.stdout, stopped.report()["complete"]) == (0, "10\n", False)
    assert stopped.rows("SELECT id FROM call ORDER BY id") == [(call,) for call in (1, 5, 6, 7, 8, 9, 10)]
    kept = record(source, "--max-calls", 6, "--keep-running")
    assert (kept.status, kept.stdout, kept.function("<lambda>")["calls"]) == (0, "29\n", 6)
