"""A problem is an avoidable cost. Each fault here stands beside a program that looks like it and is healthy.

A line that ends in `# slow` or `# note` must get a finding of that severity, and no other line any.
"""

import re
import textwrap

import pytest

INDEPENDENT = True
HEAD = "import numpy as np\nimport tensorflow as tf\n"

RETRACING = {
    "a value in a loop": """
        scale = tf.function(lambda x, k: x * k)
        for k in range(200):
            scale(tf.ones([2]), float(k))  # slow
    """,
    "the same from two lines": """
        scale = tf.function(lambda x, k: x * k)
        for k in range(100):
            scale(tf.ones([2]), float(k))  # slow
            if k % 2:
                scale(tf.ones([2]), k + 0.5)
    """,
    "inside a function that retraces": """
        inner = tf.function(lambda x, k: x * k)
        @tf.function
        def outer(x, k):
            return inner(x, k)
        for k in range(100):
            outer(tf.ones([2]), float(k))  # slow
    """,
    "a handful of values": """
        scale = tf.function(lambda x, k: x * k)
        for k in range(6):
            scale(tf.ones([2]), float(k))  # note
    """,
    "a short last batch for each of many models": """
        for fold in range(30):
            w = tf.Variable(tf.ones([2, 1]))
            @tf.function
            def step(x):
                with tf.GradientTape() as tape:
                    loss = tf.reduce_sum(x @ w)
                w.assign_sub(tape.gradient(loss, w))
            step(tf.ones([8, 2]))
            step(tf.ones([fold % 7 + 1, 2]))
    """,
    "one model wrapped again and again": """
        w = tf.Variable(tf.ones([2, 1]))
        for _ in range(200):
            tf.function(lambda x: x @ w)(tf.ones([8, 2]))  # slow
    """,
    "a model built again for each answer": """
        for _ in range(200):
            w = tf.Variable(tf.ones([2, 1]))
            answer = tf.function(lambda x: x @ w)
            for _ in range(4):
                answer(tf.ones([8, 2]))  # slow
    """,
    "many models, each in use": """
        for seed in range(30):
            w = tf.Variable(tf.fill([2, 1], float(seed)))
            answer = tf.function(lambda x: x @ w)
            for _ in range(4):
                answer(tf.ones([8, 2]))
    """,
}

# Sixty calls cost little on any machine, so these show only whether the calls count as independent.
CALLS = """
    @tf.function
    def f(x):
        return x * 0.5
    points = [tf.constant(float(n)) for n in range(60)]
    w = tf.Variable(1.0)
    out = []
"""
OVERHEAD = {
    "a comprehension": "out = [f(p).numpy() for p in points]  # note",
    "a sum": "total = 0\nfor p in points:\n    half = p / 2\n    total += float(f(half))  # note",
    "through a helper": "def score(p):\n    return f(p)  # note\nfor p in points:\n    out.append(score(p))",
    "a carried state": "x = points[1]\nfor p in points:\n    x = f(x + p)",
    "a state carried by a helper": "def go(x):\n    return f(x)\nx = points[1]\nfor p in points:\n    x = go(x + p)",
    "an environment": "class Env:\n    def step(self, a): pass\nenv = Env()\nfor p in points:\n    env.step(f(p))",
    "an update": "for p in points:\n    w.assign_sub(f(p))",
    "a search": "for p in points:\n    if f(p) > 99:\n        break",
    "a while loop": "while len(out) < 60:\n    out.append(f(points[len(out)]))",
    "a library's loop": "import functools\nfor n in (1, 2):\n    functools.reduce(lambda a, p: f(a + p), points)",
}

EFFECTS = """
    traces, trace_count, trace_total = [], 0, 0
    @tf.function
    def f(x):
        global trace_count, trace_total
        print("Tracing with", x)  # note
        trace_count += 1  # note
        print("the trace is", tf.reduce_sum(x))  # wrong_result
        print(x, len(traces))  # while tracing  # wrong_result
        traces.append(1)  # wrong_result
        trace_total += 5  # wrong_result
        return x
    f(tf.ones([2])), f(tf.ones([2]))
"""

KERAS = """
    import keras
    x, y = np.ones((20, 3), "float32"), np.ones((20, 1), "float32")
    def build():
        return keras.Sequential([keras.Input((3,)), keras.layers.Dense(1)])
    for fold in range(5):
        model = build()
        model.compile("sgd", "mse")
        model.fit(x, y, batch_size=16, validation_data=(x[:4], y[:4]), verbose=0)
        model.predict_on_batch(x)
    weights = model.get_weights()
    for row in range(40):
        model = build()
        model.set_weights(weights)
        model.predict_on_batch(x[:1])  # slow
    for row in range(55):
        model.predict(x[:1], verbose=0)  # slow
"""


def findings_as_marked(record, *parts, **options):
    source = HEAD + "".join(textwrap.dedent(part).lstrip("\n") for part in parts) + "\n"
    marks = (re.search(r"# (slow|note|wrong_result)$", line) for line in source.splitlines())
    report = record(source, **options).report()
    assert report["exit"]["status"] == 0, report["exit"]
    found = sorted((finding["line"], finding["severity"]) for finding in report["findings"])
    assert found == [(line, mark[1]) for line, mark in enumerate(marks, 1) if mark], report["findings"]
    return report


@pytest.mark.parametrize("name", RETRACING)
def test_retracing(name, record):
    findings_as_marked(record, RETRACING[name])


@pytest.mark.parametrize("backend", ["embedded", "tensorflow"])
def test_models_whose_variables_have_no_value_yet_are_not_taken_for_one(backend, record):
    source = """
        class Model:
            w = None
            @tf.function
            def answer(self, x):
                if self.w is None:
                    self.w = tf.Variable(tf.random.normal([2, 1]))
                return x @ self.w
        for _ in range(12):
            model = Model()
            for _ in range(4):
                model.answer(tf.ones([8, 2]))
    """
    findings_as_marked(record, source, backend=backend)


@pytest.mark.parametrize("name", OVERHEAD)
def test_only_independent_calls_are_told_to_batch(name, record):
    findings_as_marked(record, CALLS, OVERHEAD[name])


def test_the_word_trace_excuses_only_what_shows_tracing(record):
    findings_as_marked(record, EFFECTS)


def test_shapes_that_several_objects_repeat_count_once(record):
    text = record(
        HEAD
        + textwrap.dedent("""
        def total(x):
            return tf.reduce_sum(x)
        for _ in range(5):
            wrapped = tf.function(total)
            for size in (2, 3, 4):
                wrapped([tf.ones([size]), tf.ones([size])])
    """)
    ).report("text")
    assert "`x` took 3 shapes" in text


def test_dependent_steps_get_a_note_whose_cost_is_their_dispatch(record):
    report = findings_as_marked(record, CALLS, "x = points[1]\nfor _ in range(5000):\n    x = f(x)  # note")
    (finding,) = report["findings"]
    assert "tf.range" in finding["fix"] and "batch" not in finding["fix"]
    dispatch = report["breakdown"]["totals_us"]["dispatch"]
    assert finding["cost_us"] == pytest.approx(dispatch, rel=0.01)


def test_keras_folds_pass_beside_a_rebuilt_model_and_a_predict_for_each_row(record):
    report = findings_as_marked(record, KERAS, backend="tensorflow")
    traces = {function["label"]: len(function["traces"]) for function in report["functions"]}
    assert (traces["fit: training step"], traces["evaluate: test step"]) == (10, 5)
    fixes = {finding["kind"]: finding["fix"] for finding in report["findings"]}
    assert "reuse it" in fixes["retracing"] and "predict_on_batch" in fixes["call_overhead"]


def test_on_tensorflow_independent_calls_are_a_problem_and_threads_share_a_loaded_trace(record):
    source = """
        import sys, tempfile, threading
        out = [f(p) for _ in range(200) for p in points]  # slow
        module = tf.Module()
        module.serve = tf.function(lambda x: x * 2, input_signature=[tf.TensorSpec([])])
        with tempfile.TemporaryDirectory() as folder:
            tf.saved_model.save(module, folder, signatures=module.serve)
            serve = tf.saved_model.load(folder).signatures["serving_default"]
        sys.setswitchinterval(1e-6)
        gate = threading.Barrier(8)
        threads = [threading.Thread(target=lambda: (gate.wait(), serve(x=points[1]))) for _ in range(8)]
        [thread.start() for thread in threads], [thread.join() for thread in threads]
    """
    report = findings_as_marked(record, CALLS, source, backend="tensorflow")
    assert [len(function["traces"]) for function in report["functions"] if function["calls"] == 8] == [1]


def test_advice_names_the_arguments_that_change_together(record):
    script = """
        import tensorflow as tf

        @tf.function
        def pool(ids, mask, scale):
            return tf.reduce_sum(ids * mask) * scale

        for length in range(1, 20):
            pool(float(length), 2.0 * length, 1.0)
    """
    (finding,) = record(script).report()["findings"]
    assert "`ids`" in finding["fix"] and "`mask`" in finding["fix"] and "`scale`" not in finding["fix"]
