"""A long list of Python values is one part of a key, however long it is."""

import pytest

SCRIPT = """
    import tensorflow as tf

    count = tf.function(lambda ids: tf.reduce_sum(ids))
    first = list(range(3000))
    for ids in (first, first, [*first[:-1], 7], [*first, 1], [[1, 2.5]] * 300, [tf.ones(2)] * 300):
        count(ids)
"""


@pytest.mark.parametrize("backend", ["embedded", "tensorflow"])
def test_its_changes_are_told_in_short(record, backend):
    run = record(SCRIPT, backend=backend)
    traces = run.function("<lambda>")["traces"]
    assert [each["cause"] for each in traces[:3]] == ["first_call", "python_value", "structure"]
    assert [(each["argument"], each["from"]) for each in traces[1]["changes"]] == [
        ("ids", "[0, 1, 2, 3, ... 2,996 more]")
    ]
    assert [(each["from"], each["to"]) for each in traces[2]["changes"]] == [("list of 3000", "list of 3001")]
    assert max(len(each["signature"]) for each in traces) < 2100
    short = [is_short for (is_short,) in run.rows("SELECT length(tree) < 2000 FROM cache_key ORDER BY id")]
    assert short == [True] * 4 + [False], "tensors are kept one by one"
