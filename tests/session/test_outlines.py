"""The outline that the worker stores is the only reading of a script's syntax."""

import json
import sqlite3
from contextlib import closing

SCRIPT = """
    import tensorflow as tf
    from os import path as där


    class Model:
        @tf.function
        def step(self, x, rate=1e-3, *, name="a"):
            for index in range(2):
                x = tf.add("é" and x,
                           y=(x))
            else:
                tf = None
            return x


    double = tf.function(lambda x, n: x * n)
    for n in range(30):
        double(tf.ones(2), n + 0.5)
"""


def test_it_has_scopes_imports_loops_and_the_spans_of_arguments(record):
    ((text, stored),) = record(SCRIPT).rows("SELECT text, outline FROM source")
    outline = json.loads(stored)
    assert outline["encoding"] == "utf-8"
    assert [(each["kind"], each["name"], each["parent"]) for each in outline["scopes"]] == [
        ("module", "<module>", -1),
        ("class", "Model", 0),
        ("def", "step", 1),
        ("lambda", "<lambda>", 0),
    ]
    step = outline["scopes"][2]
    assert (step["first_line"], step["line"], step["end_line"]) == (6, 7, 13)
    assert sorted(step["names"]) == ["index", "name", "rate", "self", "tf", "x"]
    assert [each["default_value"] for each in step["parameters"]] == ["", "", "0.001", "'a'"]
    assert [(each["name"], each["target"]) for each in outline["imports"]] == [("tf", "tensorflow"), ("där", "os.path")]
    assert [(each["scope"], each["line"], each["end_line"]) for each in outline["loops"]] == [(2, 8, 10), (0, 17, 18)]
    (add,) = [call for call in outline["calls"] if call["callee"] == "tf.add"]
    spans = [text.encode()[each["start"] : each["end"]].decode() for each in add["arguments"]]
    assert (spans, add["assigned_to"]) == (['"é" and x', "y=(x)"], "x")


def test_a_missing_or_damaged_one_is_made_again_from_the_text(record, tfscope):
    recorded = record(SCRIPT)
    expected = tfscope("fix", recorded.session).stdout
    assert "double(tf.ones(2), tf." in expected
    for outline in ("json_set(outline, '$.calls[0].end', 99999)", "json_set(outline, '$.scopes[1].parent', 1)", "NULL"):
        with closing(sqlite3.connect(recorded.session)) as connection, connection:
            connection.execute(f"UPDATE source SET outline = {outline}")
        assert tfscope("fix", recorded.session).stdout == expected
