"""Short idioms, each with the findings that its lines must raise, marked `# KIND`. The others must raise none."""

import re
import textwrap

import pytest

INDEPENDENT = True
HEAD = "import collections, queue\nimport numpy as np\nimport tensorflow as tf\n"
CALLS = "for _ in range(9):\n    f(tf.ones(600))\n"
IDIOMS = {
    "a defaultdict of lists": """
        history = collections.defaultdict(list)
        @tf.function
        def f(x):
            history["loss"].append(tf.reduce_sum(x))  # trace_time_effect
    """,
    "setdefault and append": """
        history = {}
        @tf.function
        def f(x):
            history.setdefault("loss", []).append(tf.reduce_sum(x))  # trace_time_effect
    """,
    "a Counter": """
        seen = collections.Counter()
        @tf.function
        def f(x):
            seen["steps"] += 1  # trace_time_effect
    """,
    "get and add": """
        seen = {}
        @tf.function
        def f(x):
            seen["steps"] = seen.get("steps", 0) + 1  # trace_time_effect
    """,
    "a queue": """
        results = queue.Queue()
        @tf.function
        def f(x):
            results.put("done")  # trace_time_effect
    """,
    "getattr": """
        class Settings:
            gain = 1.0
        @tf.function
        def f(x):
            return x * getattr(Settings, "gain", 3.0)  # stale_capture
        f(tf.ones(600))
        Settings.gain = 2.0
    """,
    "assigning to an element": """
        @tf.function
        def f(x):
            x[0] = 1.0  # error
    """,
    "containers of the trace's own": """
        @tf.function
        def f(x):
            groups, counts = collections.defaultdict(list), collections.Counter()
            for i in range(3):
                groups[i % 2].append(x)
                counts[i] += 1
            return tf.add_n(groups[0])
    """,
    "a memo": """
        memo = {}
        @tf.function
        def f(x):
            table = memo.get("table")
            if table is None:
                table = memo["table"] = np.ones(600, np.float32)
            return x * table
    """,
}


@pytest.mark.parametrize("backend", ["embedded", pytest.param("tensorflow", marks=pytest.mark.full)])
@pytest.mark.parametrize("name", IDIOMS)
def test_idiom(record, name, backend):
    source = HEAD + textwrap.dedent(IDIOMS[name]) + CALLS
    marks = (re.search(r"# (\w+)$", line) for line in source.splitlines())
    expected = [(mark[1], number) for number, mark in enumerate(marks, 1) if mark]
    findings = record(source, backend=backend).report()["findings"]
    assert [(finding["kind"], finding["line"]) for finding in findings] == expected
