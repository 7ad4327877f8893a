"""Notebooks under IPython, which the tests' own interpreter has, and fixes to notebooks."""

import json
import os
import sys

import pytest

INDEPENDENT = True
IPYTHON = ("--backend", "embedded", "--python", sys.executable)
PLAIN = ("--backend", "embedded", "--python", "/usr/bin/python3")
WITHOUT_MAGICS = {
    "indented": ["\n    x = 1\n    print('ok')"],
    "future": ["from __future__ import annotations", "class A:\n    def f(self, other: A) -> A: ...\nprint('ok')"],
    "await": ["import asyncio\nword = await asyncio.sleep(0, 'ok')", "print(word)"],
}
WITH_MAGICS = {
    "env": ["%env RATE=ok", "import os\nprint(os.environ['RATE'])"],
    "get_ipython": ["get_ipython().run_line_magic('env', 'RATE=ok')", "import os\nprint(os.environ['RATE'])"],
    "writefile": ["%%writefile helper.py\nWORD = 'ok'", "import helper\nprint(helper.WORD)"],
    "automagic": ["import os\nos.mkdir('ok')", "cd ok", "print(os.path.basename(os.getcwd()))"],
    "capture": ["%%capture kept\nprint('ok')", "print(kept.stdout, end='')"],
    "last_value": ["'o' + 'k'", "print(_)"],
    "locals": ["def f(word):\n    %env RATE=$word\n    value = %time word * 1\n    print(value)\nf('ok')"],
    "colab": ["%tensorflow_version 2.x\nprint('ok')"],
}
RETRACES = [
    "%env A=é\n!echo \\\n  more\nimport tensorflow as tf",
    "%%time\n\n@tf.function\ndef clip(x, limit):\n    if x > 100:\n        x = x - 1\n    return x + limit",
    "\n  for limit in range(30):  # é\n      total = clip(tf.constant(5), limit)\n  print('sum', int(total))",
]


@pytest.fixture
def notebook(tmp_path):
    def write(cells, **style):
        content = [{"cell_type": "markdown", "source": ['"Title" \\'], "metadata": {"source": "x"}}]
        content += [{"source": cell.splitlines(keepends=True), "cell_type": "code"} for cell in cells]
        (tmp_path / "study.ipynb").write_text(json.dumps({"cells": content, "metadata": {"rate": 1e-7}}, **style))
        return tmp_path / "study.ipynb"

    return write


@pytest.fixture(autouse=True)
def own_profile(monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))


@pytest.mark.parametrize(
    ("name", "python"),
    [(name, IPYTHON) for name in {**WITHOUT_MAGICS, **WITH_MAGICS}] + [(name, PLAIN) for name in WITHOUT_MAGICS],
)
def test_it_prints_ok(record, notebook, name, python):
    run = record(notebook({**WITHOUT_MAGICS, **WITH_MAGICS}[name]), *python)
    assert (run.status, run.stdout.splitlines()[-1:], run.stderr) == (0, ["ok"], "")


@pytest.mark.parametrize("name", ["get_ipython", "automagic"])
def test_without_ipython_it_says_what_to_install(record, notebook, name):
    run = record(notebook(WITH_MAGICS[name]), *PLAIN)
    assert run.status == 1 and "pip install ipython" in run.report()["notices"][-1]


def test_the_shell_runs_only_when_asked(record, notebook, tmp_path):
    cells = [
        "name = 'a'\n!touch $name\nfiles = !touch b",
        "%%bash\ntouch c",
        "mkdir d",
        "%pip --version",
        "print(files)",
    ]
    run = record(notebook(cells), *IPYTHON)
    assert (run.status, run.stdout, list(tmp_path.glob("[a-d]"))) == (0, "[]\n", [])
    (notice,) = run.report()["notices"]
    for skipped in ("cell 1, line 2: !touch", "cell 2, line 1: %%bash", "cell 4, line 1: %pip", "--shell"):
        assert skipped in notice
    run = record(notebook(cells), *IPYTHON, "--shell")
    assert (run.status, len(list(tmp_path.glob("[a-d]"))), run.report()["notices"]) == (0, 4, [])
    assert "--shell needs IPython" in record(notebook(cells), *PLAIN, "--shell").stderr


@pytest.mark.parametrize(
    ("cell", "kind", "place"),
    [
        ("\n%env A=1 \\\n 2\nmissing", "NameError", "cell 2, line 4, in <module>\n    missing"),
        ("%env A=1 \\\n 2\n%time missing", "NameError", "cell 2, line 3, in <module>"),
        ("%%time\nx = 1\nmissing", "NameError", "cell 2, line 3, in <module>\n    missing"),
        ("%%capture\nmissing", "NameError", "cell 2, line 2, in <module>\n    missing"),
        ("x = 1\ndef f(:", "SyntaxError", "cell 2, line 2\n    def f(:"),
    ],
)
def test_an_error_ends_the_run_at_its_line(record, notebook, cell, kind, place):
    run = record(notebook(["print(1)", cell, "print('never')"]), *IPYTHON)
    assert (run.status, run.report()["exit"]["error"]["type"]) == (1, kind)
    assert place in run.stderr and "IPython" not in run.stderr and "never" not in run.stdout


def test_exits_and_bounds_end_it_quietly(record, notebook):
    run = record(notebook(["import sys\nsys.exit(3)", "print('never')"]), *IPYTHON)
    assert (run.status, run.stdout, run.stderr) == (3, "", "")
    run = record(notebook(RETRACES), *IPYTHON, "--max-calls", "4")
    assert (run.status, run.stderr, run.function("clip")["calls"]) == (0, "", 4)


@pytest.mark.parametrize(("python", "style"), [(IPYTHON, {"indent": 1, "ensure_ascii": False}), (PLAIN, {})])
def test_a_fix_changes_its_line_and_no_other_byte(tfscope, record, notebook, python, style):
    file = notebook(RETRACES, **style)
    before = file.read_text()
    run = record(file, *python)
    assert "study.ipynb, cell 3, line 3: slow: retracing" in run.report("text")
    assert "cell 3, line 3" in tfscope("fix", run.session).stdout
    assert tfscope("fix", run.session, "--apply", "1").returncode == 0
    assert file.read_text() == before.replace("(5), limit)", "(5), tf.convert_to_tensor(limit))")
    assert "not what was recorded" in tfscope("fix", run.session, "--apply", "1").stderr
    run = record(file, *python)
    assert (len(run.function("clip")["traces"]), run.stdout.splitlines()[-1]) == (1, "sum 34")


def test_a_fix_is_tried_on_a_copy_and_reaches_a_timed_statement(tfscope, notebook):
    cells = ["import tensorflow as tf\n@tf.function\ndef f(x, n):\n    return x + n"]
    file = notebook([*cells, "for n in range(30):\n    %time y = f(tf.constant(1), n)\nprint(int(y))"])
    before = file.read_text()
    done = tfscope("fix", file, "--try", "1", *PLAIN)
    assert done.returncode == 0 and "+    %time y = f(tf.constant(1), tf.convert_to_tensor(n))" in done.stdout
    assert file.read_text() == before


def test_compare_tries_a_function_of_a_cell(record, notebook):
    cells = ["import tensorflow as tf\ndef f(x):\n    return x + 1", "for _ in range(5):\n    f(tf.ones([2]))"]
    assert record(notebook(cells), *IPYTHON, "--function", "f", command="compare").function("f")["calls"] == 5


def test_autograph_of_tensorflow_reads_the_cells(tfscope, record, notebook, tmp_path):
    ours = [path for path in sys.path if path.startswith(sys.prefix) and path.endswith("site-packages")]
    cells = [*RETRACES, "cd .", "print(int(tf.function(lambda x: x if x > 0 else -x)(tf.constant(-2))))"]
    # It gets IPython from the end of its path, where nothing hides its own packages.
    (tmp_path / "sitecustomize.py").write_text(f"import sys\nsys.path += {ours!r}\n")
    run = record(notebook(cells), backend="tensorflow", env={**os.environ, "PYTHONPATH": str(tmp_path)})
    assert (run.status, run.stdout.splitlines()[-1]) == (0, "2"), run.stderr
    assert "study.ipynb, cell 3, line 3: slow: retracing" in run.report("text")
