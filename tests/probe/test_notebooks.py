import json

import pytest

CELLS = [
    "%load_ext autoreload\n!pip install 'it'\\''s' \\\n    more\nimport tensorflow as tf\n",
    "%%bash\necho never",
    "",
    "%%time\n@tf.function\ndef clip(x, limit):\n    if x > limit:\n        x = tf.constant(limit)\n"
    '    return x\n\nrest = (7\n% 4)\ntext = """\n%kept"""',
    "for limit in (1, 2):\n    files = !ls\n    %time print(int(clip(tf.constant(5), limit)))\n"
    "clip?\nprint(rest, text.strip())",
    "halve = tf.function(lambda x: x // 2)\nprint(int(halve(tf.constant(8))))\nmissing",
    "print('never')",
]


def write_notebook(path, cells, language="python"):
    content = [{"cell_type": "markdown", "source": ["# Title"]}]
    content += [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    path.write_text(json.dumps({"nbformat": 4, "metadata": {"kernelspec": {"language": language}}, "cells": content}))
    return path


@pytest.mark.parametrize("backend", ["embedded", "tensorflow"])
def test_cells_run_in_order_with_magics_skipped(record, tmp_path, backend):
    run = record(write_notebook(tmp_path / "study.ipynb", CELLS), backend=backend)
    assert (run.status, run.stdout) == (1, "1\n2\n3 %kept\n4\n")
    assert 'study.ipynb", cell 6, line 3, in <module>\n    missing\n' in run.stderr
    assert [trace["cause"] for trace in run.function("clip")["traces"]] == ["first_call", "python_value"]
    assert "study.ipynb, cell 6, line 3" in run.report("text")
    ((notice,),) = run.rows("SELECT text FROM notice WHERE text LIKE 'IPython%'")
    for skipped in ("cell 1, line 1: %load_ext", "cell 2, line 1: %%bash", "cell 5, line 2: files = !ls"):
        assert skipped in notice
    assert "%kept" not in notice and "% 4" not in notice


def test_a_syntax_error_quotes_its_cell_once_earlier_cells_have_run(record, tmp_path):
    run = record(write_notebook(tmp_path / "study.ipynb", ["print(1)", "x = 1\ndef f(:"]))
    assert (run.status, run.stdout) == (1, "1\n")
    assert "cell 2, line 2\n    def f(:" in run.stderr


@pytest.mark.parametrize(
    "content", ["{", "[]", '{"cells": [{"cell_type": "code", "source": 3}]}', '{"worksheets": []}']
)
def test_a_damaged_notebook_is_refused(record, tmp_path, content):
    (tmp_path / "bad.ipynb").write_text(content)
    run = record(tmp_path / "bad.ipynb")
    assert run.status == 125 and "not a Jupyter notebook" in run.stderr


def test_another_language_is_refused(record, tmp_path):
    run = record(write_notebook(tmp_path / "stats.ipynb", ["x <- 1"], language="R"))
    assert run.status == 125 and "its language is R" in run.stderr
