"""`tfscope compare`, end to end."""

import pytest

BOTH = ["embedded", pytest.param("tensorflow", marks=pytest.mark.full)]

MIXED = """
    import time
    import numpy as np
    import tensorflow as tf

    weights = tf.Variable(np.random.default_rng().normal(size=4).astype(np.float32) + tf.random.normal([4]))
    rate = 1.0

    @tf.function
    def python_heavy(x):
        time.sleep(0.01)
        return x * weights

    @tf.function
    def stale(x):
        return x * rate

    @tf.function
    def noisy(x):
        return x + tf.random.normal([4])

    @tf.function
    def retraced(x, step):
        time.sleep(0 if tf.executing_eagerly() else 0.01)
        return x + step

    @tf.function
    def once(x):
        time.sleep(0.01)
        return weights.assign_add(x)

    @tf.function
    def once_printing(x):
        tf.print("printed")
        return x

    x = tf.ones([4])
    for step in range(200):
        python_heavy(x)
    for step in range(20):
        rate = float(step)
        stale(x), retraced(x, step)
    once(x), once_printing(x)
    for step in range(20):
        noisy(x)
    with open("log.txt", "a") as log:
        log.write("ran\\n")
"""


@pytest.fixture(scope="module", params=["embedded", "tensorflow"])
def mixed(request, tfscope, tmp_path_factory):
    run = tfscope.record(MIXED, tmp_path_factory.mktemp("mixed"), backend=request.param, command="compare")
    assert run.status == 0, run.stderr
    run.compared = {function["name"]: function["comparison"] for function in run.report()["functions"]}
    return run


def test_it_says_first_that_it_runs_twice(mixed):
    assert "runs twice" in mixed.stderr.splitlines()[0]
    assert (mixed.session.parent / "log.txt").read_text() == "ran\nran\n"


def test_python_that_the_graph_leaves_out_keeps_the_decorator(mixed):
    heavy = mixed.compared["python_heavy"]
    assert heavy["verdict"] == "graph"
    assert heavy["eager_us"] >= 10_000
    assert heavy["speedup_interval"][0] <= heavy["speedup"] <= heavy["speedup_interval"][1]
    assert heavy["graph"]["calls"] == heavy["eager"]["calls"] == 200
    assert heavy["graph"]["samples"] < 200
    assert heavy["eager"]["between_ops_us"] >= 10_000


def test_retracing_counts_as_it_happened(mixed):
    assert mixed.compared["retraced"]["verdict"] == "eager"
    assert mixed.compared["retraced"]["break_even_calls"] is None


def test_results_are_compared(mixed):
    results = {name: mixed.compared[name]["results"] for name in ("python_heavy", "stale", "noisy")}
    assert results == {"python_heavy": "same", "stale": "differ", "noisy": "random"}


def test_a_single_call_is_replayed_unless_it_has_effects(mixed):
    assert mixed.compared["once"]["replayed"] and mixed.compared["once"]["enough_samples"]
    assert mixed.compared["once"]["eager_us"] >= 10_000
    printing = mixed.compared["once_printing"]
    assert printing["sentence"].startswith("Too few calls") and not printing["replayed"]
    assert mixed.stderr.count("printed") == 2


@pytest.mark.parametrize("backend", BOTH)
def test_replay_starts_from_the_same_state_and_leaves_none(record, backend):
    script = """
        import os
        import tensorflow as tf

        count = tf.Variable(0)

        @tf.function
        def bump():
            if tf.executing_eagerly():
                os.write(1, b"from %d\\n" % int(count))
            count.assign_add(1)

        try:
            bump(), bump()
        finally:
            print("ends at", int(count))
    """
    run = record(script, "--max-calls", "1", backend=backend, command="compare")
    assert run.stdout.count("from 0") > 5
    assert [line for line in run.stdout.splitlines() if line != "from 0"] == ["ends at 1"] * 2
    assert run.function("bump")["comparison"]["replayed"]


def test_replay_never_writes_the_scripts_files(record, tmp_path):
    script = """
        import tensorflow as tf

        @tf.function
        def logged(x):
            with open("log.txt", "a") as log:
                log.write("body\\n")
            return x + 1

        logged(tf.ones([2]))
    """
    compared = record(script, command="compare").function("logged")["comparison"]
    assert not compared["replayed"] and "writes files" in compared["notes"][-1]
    assert (tmp_path / "log.txt").read_text() == "body\nbody\n"


@pytest.mark.parametrize("backend", BOTH)
def test_a_failed_eager_run_keeps_the_graph_run(record, backend):
    script = """
        import numpy as np
        import tensorflow as tf

        @tf.function
        def rank_of(x):
            return x.shape.rank

        rank_of(np.ones(3))
    """
    run = record(script, backend=backend, command="compare")
    assert run.status == 0
    assert "The eager run failed with AttributeError at script.py:6" in run.stderr
    function = run.function("rank_of")
    assert len(function["traces"]) == 1 and function["comparison"] is None


def test_both_runs_stop_at_the_same_call(record):
    script = """
        import tensorflow as tf

        double = tf.function(lambda x: x * 2)
        while True:
            double(tf.ones([2]))
    """
    run = record(script, "--max-calls", "30", command="compare")
    assert run.status == 0
    compared = run.function("<lambda>")["comparison"]
    assert compared["graph"]["calls"] == compared["eager"]["calls"] == 30


@pytest.mark.parametrize("backend", BOTH)
def test_an_undecorated_method_of_a_helper_module_is_tried(record, tmp_path, backend):
    helper = "import time\n\nclass Model:\n    def step(self, x):\n        time.sleep(0.01)\n        return x + 1\n"
    (tmp_path / "helper.py").write_text(helper)
    script = """
        import tensorflow as tf
        from helper import Model

        model, x = Model(), tf.ones([2])
        for _ in range(200):
            model.step(x)
    """
    run = record(script, "--function", "Model.step", backend=backend, command="compare")
    compared = run.function("step")["comparison"]
    assert compared["tried"] and compared["sentence"].startswith("Add the decorator")
    assert (tmp_path / "helper.py").read_text() == helper
    assert record(script).report()["functions"] == []


@pytest.mark.parametrize("backend", BOTH)
def test_it_says_why_a_function_cannot_be_traced(record, backend):
    script = """
        import tensorflow as tf

        def total(x):
            return x.numpy().sum()

        print(total(tf.ones([2])))
    """
    run = record(script, "--function", "total", backend=backend, command="compare")
    assert (run.status, run.stdout) == (0, "2.0\n")
    compared = run.function("total")["comparison"]
    assert compared["verdict"] == "eager"
    assert "cannot be traced, as it raises AttributeError at script.py:4" in compared["sentence"]
    assert "numpy" in compared["notes"][0]


def test_bad_usage(record):
    missing = record("print('ran')", "--function", "absent", command="compare")
    assert (missing.status, missing.stdout) == (2, "ran\n")
    assert "def absent" in missing.stderr
    assert record("print('ran')", "--eager", command="compare").status == 2


@pytest.mark.full
@pytest.mark.parametrize(("workload", "verdict"), [("tiny_call", "eager"), ("rnn_loop", "graph")])
def test_workload_verdicts_on_tensorflow(record, root, workload, verdict):
    run = record(root / f"tests/cases/workloads/{workload}.py", backend="tensorflow", command="compare")
    (function,) = run.report()["functions"]
    assert function["comparison"]["verdict"] == verdict
    assert function["comparison"]["results"] == "not_checked", "the workload prints its times, which differ"
