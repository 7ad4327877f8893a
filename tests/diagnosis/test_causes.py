"""Causes and changes, and that watching leaves the script's behaviour alone."""

import pytest

PROGRAM = """
    import collections
    import tensorflow as tf

    State = collections.namedtuple("State", "h step")
    one, two = tf.ones([1]), tf.ones([2])

    @tf.function
    def nearest(x, mode, n):
        return x

    nearest(one, "a", 1)
    nearest(two, "b", 2)
    nearest(one, "a", 3)

    @tf.function
    def leaves(batch, state, **named):
        return batch["ids"]

    leaves({"ids": one}, State([one, one], 0), rate=1)
    leaves({"ids": two}, State([one, tf.ones([1], tf.int32)], 0), rate=2)
    leaves({"ids": two, "mask": two}, State([one, tf.ones([1], tf.int32)], one), rate=2)

    @tf.function(reduce_retracing=True)
    def relaxed(x, n):
        return x

    relaxed(one, 1)
    relaxed(two, 1)
    relaxed(tf.ones([3]), 2)

    def outer():
        @tf.function
        def nested():
            return one
        return nested()

    def wrapped():
        return one

    class Model:
        @tf.function
        def method(self):
            return one

    for _ in range(2):
        outer()
        tf.function(wrapped)()
        Model().method()

    class Token:
        pass

    @tf.function
    def keyed(token):
        return one

    kept = Token()
    keyed(Token())
    keyed(kept)

    class Guarded:
        looks = 0
        table = {"rate": 1.0}

        @property
        def rate(self):
            Guarded.looks += 1  # tfscope: ignore
            return 2.0

        def __getitem__(self, key):
            Guarded.looks += 1  # tfscope: ignore
            return 3.0

    guarded = Guarded()

    @tf.function(autograph=False)
    def careful(x):
        return x * guarded.rate * guarded["key"] * guarded.table["rate"]

    for _ in range(5):
        careful(one)
        Guarded.table = {"rate": 5.0}
    print(Guarded.looks)
"""


@pytest.fixture(scope="module", params=["embedded", "tensorflow"])
def recorded(request, tfscope, tmp_path_factory):
    recorded = tfscope.record(PROGRAM, tmp_path_factory.mktemp("causes"), backend=request.param)
    assert recorded.status == 0, recorded.stderr
    return recorded


def changes(trace):
    return [(change["argument"], change["cause"], change["from"], change["to"]) for change in trace["changes"]]


def test_a_key_is_compared_with_the_nearest_not_the_latest(recorded):
    third = recorded.function("nearest")["traces"][2]
    assert (third["compared_with"], changes(third)) == (1, [("n", "python_value", "1", "3")])


def test_changes_go_down_to_the_leaf_in_parameter_order(recorded):
    _, second, third = recorded.function("leaves")["traces"]
    assert second["cause"] == "shape"
    assert changes(second) == [
        ("batch['ids']", "shape", "(1,)", "(2,)"),
        ("state.h[1]", "dtype", "float32", "int32"),
        ("rate", "python_value", "1", "2"),
    ]
    assert [change[:2] for change in changes(third)] == [("batch", "structure"), ("state.step", "kind")]


def test_a_dimension_that_is_already_open_is_not_blamed(recorded):
    assert changes(recorded.function("relaxed")["traces"][2]) == [("n", "python_value", "1", "2")]


@pytest.mark.parametrize(
    ("name", "why"), [("nested", "nested_def"), ("wrapped", "wrapped_again"), ("method", "new_instance")]
)
def test_new_functions_are_told_apart(recorded, name, why):
    function = recorded.function(name)
    assert function["objects"] == 2
    assert (function["traces"][1]["cause"], function["traces"][1]["new_function"]) == ("new_function", why)


def test_the_stack_leads_to_the_call(recorded):
    stack = recorded.function("nested")["traces"][1]["stack"]
    assert [frame["function"] for frame in stack] == ["outer", "<module>"]


def test_an_entry_whose_object_died_can_never_match(recorded):
    assert [trace["can_match"] for trace in recorded.function("keyed")["traces"]] == [False, True]


def test_watching_runs_none_of_the_users_code(recorded):
    assert recorded.stdout == "2\n"
    (finding,) = recorded.report()["findings"]
    assert finding["message"].startswith("`guarded.table['rate']` was 1.0")


def test_the_nearest_key_is_found_far_back_in_a_long_history(record):
    recorded = record("""
        import tensorflow as tf
        pair = tf.function(lambda a, b: tf.constant(0), autograph=False)
        for index in range(400):
            pair(index, index)
        pair(7, -1)
    """)
    last = recorded.function("<lambda>")["traces"][-1]
    assert (last["compared_with"], changes(last)) == (8, [("b", "python_value", "7", "-1")])


def test_a_tracer_that_was_there_first_still_sees_the_body(record):
    recorded = record("""
        import sys
        import tensorflow as tf
        lines = []
        def tracer(frame, event, argument):
            if frame.f_code.co_name == "plus_one":
                lines.append(event)
                return tracer
        @tf.function(autograph=False)
        def plus_one(x):
            return x + 1
        sys.settrace(tracer)
        plus_one(tf.constant(1))
        print(lines, sys.gettrace() is tracer)
    """)
    assert recorded.stdout == "['call', 'line', 'return'] True\n"
