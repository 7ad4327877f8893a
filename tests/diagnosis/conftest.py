"""Short programs whose lines are marked `# KIND` where a problem must be raised. Other lines must raise none."""

import re
import textwrap

import pytest

HEAD = "import functools, heapq, os\nimport numpy as np\nimport tensorflow as tf\n"


@pytest.fixture(params=["embedded", pytest.param("tensorflow", marks=pytest.mark.full)])
def either(request):
    return request.param


@pytest.fixture
def check_marks(record):
    """check_marks(source, backend) gives the problems."""

    def check(text, backend):
        source = HEAD + textwrap.dedent(text)
        marks = (re.search(r"# (\w+)$", line) for line in source.splitlines())
        expected = [(mark[1], number) for number, mark in enumerate(marks, 1) if mark]
        recorded = record(source, backend=backend)
        report = recorded.report()
        problems = [finding for finding in report["findings"] if finding["severity"] in ("wrong_result", "error")]
        assert (recorded.status, report["not_seen"]) == (0, []), recorded.stderr
        assert sorted((each["kind"], each["line"]) for each in problems) == sorted(expected), report["findings"]
        return problems

    return check
