"""`tfscope compare --modes`, end to end. Verdicts that rest on speed are in xla_verdict_test.cpp."""

import json

import jsonschema
import pytest

MIXED = """
    import numpy as np
    import tensorflow as tf

    total = tf.Variable(0.0)

    @tf.function
    def plain(x):
        return tf.tanh(x) * 2 + total.assign_add(1.0)

    @tf.function(input_signature=[tf.TensorSpec([None])], jit_compile=True)
    def energy(pulse):
        return tf.reduce_sum(pulse * pulse)

    @tf.function
    def called_back(x):
        return tf.ensure_shape(tf.numpy_function(np.abs, [x], tf.float32), [4])

    @tf.function
    def looped(x):
        total.assign_add(1.0)
        for _ in tf.range(2):
            x += called_back(x)
        return x

    @tf.function
    def parse(text):
        return tf.strings.to_number(text)

    @tf.function
    def grown(x):
        return tf.reduce_sum(tf.range(tf.cast(tf.random.uniform([]) + x[0], tf.int32)))

    class Scale(tf.Module):
        @tf.function
        def __call__(self, x):
            return x * 3

    @tf.function
    def pick(x, index):
        return tf.gather(x, index)

    x, scale = tf.ones([4]), Scale()
    for _ in range(20):
        plain(x), looped(x), scale(x)
    for length in range(1, 15):
        energy(np.ones(length, np.float32))
    grown(x)
    print(float(total), [float(each) for each in tf.data.Dataset.from_tensor_slices(["1"]).map(parse)])
    try:
        pick(x, tf.constant([[0.5]]))
    except Exception:
        pass
"""

KERAS = """
    import numpy as np
    import tensorflow as tf
    from tensorflow import keras

    class Digits(keras.layers.Layer):
        def call(self, x):
            return x + tf.stop_gradient(tf.strings.to_number(tf.strings.as_string(x)))

    keras.utils.set_random_seed(1)
    model = keras.Sequential([keras.Input([4]), keras.layers.Dense(2), *{layers}], name="tiny")
    model.compile("sgd", "mse", {options})
    model.fit(np.ones([64, 4]), np.ones([64, 2]), batch_size=2, shuffle=False, verbose=0)
"""


def compared_functions(run):
    return {each["name"]: each["comparison"] for each in run.report()["functions"] if each["comparison"]}


def compilations_by_mode(run):
    return dict(run.rows("SELECT mode, (SELECT count(*) FROM compilation WHERE run = run.id) FROM run"))


@pytest.fixture(scope="module")
def mixed(tfscope, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    run = tfscope.record(MIXED, folder, "--modes", "eager,graph,xla", backend="tensorflow", command="compare")
    assert run.status == 0, run.stderr
    run.compared = compared_functions(run)
    return run


def test_the_script_does_the_same_in_each_mode(mixed):
    assert "runs three times" in mixed.stderr.splitlines()[0]
    assert mixed.stdout == "40.0 [1.0]\n" * 3
    assert compilations_by_mode(mixed) == {"graph": 0, "xla": 16, "eager": 0}


@pytest.mark.parametrize("name", ["plain", "__call__"])
def test_a_function_has_its_times_its_compile_cost_and_its_results(mixed, name):
    compared = mixed.compared[name]
    assert min(compared["eager_us"], compared["graph_us"], compared["xla_us"]) > 0
    xla = compared["xla"]
    assert (xla["calls"], xla["compilations"], xla["results"], xla["written"]) == (20, 1, "same", False)
    assert 0 < xla["compile_us"] < xla["warm_up_us"] and xla["enough_samples"]


def test_recompiling_is_named_and_a_warm_call_is_still_timed(mixed):
    energy = mixed.compared["energy"]
    assert energy["verdict"] == "recompiling" and "decorator" not in energy["sentence"]
    assert energy["xla"]["compilations"] == 14 and energy["xla"]["written"]
    assert energy["replayed"] and energy["xla"]["enough_samples"]


@pytest.mark.parametrize(("name", "op", "line"), [("looped", "PyFunc", 16), ("grown", "Range", 31)])
def test_what_xla_cannot_compile_is_named(mixed, name, op, line):
    compared = mixed.compared[name]
    assert compared["sentence"].startswith(f"Leave XLA off: it cannot compile the {op} op at script.py:{line}")
    assert (compared["xla"]["refusal"]["op"], compared["xla"]["refusal"]["line"]) == (op, line)
    assert compared["xla_us"] is None and compared["graph_us"] > 0


def test_the_scripts_own_error_is_not_blamed_on_xla(mixed):
    assert "pick" not in mixed.compared


def test_every_report_has_it(mixed, root):
    jsonschema.validate(mixed.report(), json.loads((root / "docs/report.schema.json").read_text()))
    for format in ("text", "html"):
        assert "Eager, graph and XLA" in mixed.report(format) and "a call, under XLA" in mixed.report(format)


def test_only_the_named_function_is_tried(record):
    script = """
        import tensorflow as tf

        def lookup(table, index):
            return tf.gather(table, index) + tf.random.stateless_uniform([], [1, 2])

        @tf.function
        def other(x):
            return x + 1

        for _ in range(20):
            other(lookup(tf.range(4.0), tf.constant(2)))
    """
    run = record(script, "--modes", "graph,xla", "--function", "lookup", backend="tensorflow", command="compare")
    assert compilations_by_mode(run) == {"graph": 0, "xla": 1}
    compared = compared_functions(run)
    assert list(compared) == ["lookup"] and compared["lookup"]["tried"] and compared["lookup"]["eager_us"] is None
    assert compared["lookup"]["xla"]["results"] in ("same", "random")
    assert run.report()["comparison_notes"] == []


@pytest.mark.parametrize("version", ["2.19.1", *(pytest.param(v, marks=pytest.mark.full) for v in ("2.14", "2.21"))])
def test_a_keras_model_is_switched_both_ways(record, tfscope, version):
    script = KERAS.format(layers="[]", options="jit_compile=True")
    python = tfscope.tensorflow_python(version)
    run = record(script, "--modes", "graph,xla", "--python", python, backend="tensorflow", command="compare")
    assert compilations_by_mode(run)["graph"] == 0
    (compared,) = compared_functions(run).values()
    xla = compared["xla"]
    assert (xla["calls"], xla["written"], xla["results"]) == (32, True, "same") and xla["compilations"] >= 1


@pytest.mark.full
@pytest.mark.parametrize("version", ["2.14", "2.19.1"])
def test_a_layer_that_xla_cannot_compile_is_named(record, tfscope, version):
    script = KERAS.format(layers="[Digits()]", options="")
    python = tfscope.tensorflow_python(version)
    run = record(script, "--modes", "graph,xla", "--python", python, backend="tensorflow", command="compare")
    assert run.status == 0
    (compared,) = compared_functions(run).values()
    assert "cannot compile the AsString op at script.py:7" in compared["sentence"]


@pytest.mark.full
def test_it_says_when_keras_declines(record):
    script = KERAS.format(layers="[layer]", options="")
    script = script.replace("keras.utils.set_random_seed(1)", "layer = Digits(); layer.supports_jit = False")
    run = record(script, "--modes", "graph,xla", backend="tensorflow", command="compare")
    assert "Keras will not compile it: it has supports_jit=False on Digits" in run.report()["comparison_notes"][0]


@pytest.mark.full
@pytest.mark.parametrize("modes", [[], ["--modes", "xla,eager"]])
def test_recompiling_is_named_with_any_modes(record, modes):
    script = """
        import tensorflow as tf

        @tf.function(reduce_retracing=True, jit_compile=True)
        def energy(pulse):
            return tf.reduce_sum(pulse * pulse)

        for length in range(1, 21):
            energy(tf.ones([length]))
    """
    compared = record(script, *modes, backend="tensorflow", command="compare").function("energy")["comparison"]
    assert compared["verdict"] == "recompiling" and "20 times in 20 calls" in compared["sentence"]


def test_the_embedded_engine_refuses_before_the_script_runs(record):
    run = record("print('ran')", "--modes", "graph,xla", command="compare")
    assert (run.status, run.stdout) == (125, "") and not run.session.exists()
    assert "has no XLA" in run.stderr and "--backend tensorflow" in run.stderr


@pytest.mark.parametrize("modes", ["xla", "graph,graph", "graph,jit", ""])
def test_modes_are_checked(record, modes):
    run = record("print('ran')", "--modes", modes, command="compare")
    assert (run.status, run.stdout) == (2, "") and "--modes" in run.stderr
