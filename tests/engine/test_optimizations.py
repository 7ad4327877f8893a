"""Each optimisation takes place, and gives what the graph gives when it is run as traced."""

import json
import textwrap

import pytest

pytestmark = pytest.mark.asan

HARNESS = """
import numpy as np
import tensorflow as tf
from tensorflow._impl.native import engine

rng = np.random.default_rng(0)

def rand(*shape, dtype=np.float32):
    return tf.constant(rng.normal(size=shape).astype(dtype))

def check(body, *calls, signature=None):
    results = []
    for optimized in (False, True):
        engine.set_plan_optimization(optimized)
        function = tf.function(body, input_signature=signature)
        before = [[np.array(argument) for argument in call] for call in calls]
        results.append([[t.numpy() for t in tf.nest.flatten(function(*call))] for call in calls for _ in range(2)])
        np.testing.assert_equal([[np.array(argument) for argument in call] for call in calls], before)
    for plain, optimized in zip(*results):
        for a, b in zip(plain, optimized):
            assert (a.dtype, a.shape) == (b.dtype, b.shape)
            np.testing.assert_allclose(b, a, rtol=1e-5, atol=1e-5)
"""


@pytest.fixture
def as_run(record):
    """Runs a `check`, and gives the op type and the traced nodes of each step of the optimised function."""

    def run(source):
        recorded = record(HARNESS + textwrap.dedent(source))
        assert recorded.status == 0, recorded.stderr
        rows = recorded.rows("SELECT type, nodes FROM op_name WHERE trace = (SELECT max(trace) FROM call) ORDER BY id")
        return [(kind, json.loads(nodes)) for kind, nodes in rows]

    return run


def test_unused_work_is_pruned_and_effects_are_kept(as_run):
    steps = as_run("""
        v = tf.Variable(0.0)
        def body(x):
            tf.exp(x), tf.random.normal([2]), v + 1
            v.assign(tf.reduce_max(x))
            return v * 2
        check(body, [rand(3)])
    """)
    assert [kind for kind, _ in steps] == ["Max", "AssignVariableOp", "ReadVariableOp", "Mul"]


def test_constants_and_known_shapes_are_folded(as_run):
    steps = as_run("check(lambda x: x * (tf.exp(2.0) + tf.cast(tf.shape(x)[0], tf.float32)), [rand(3)])")
    assert steps == [("Mul", ["mul"])]


def test_repeated_work_is_merged_but_not_reads_or_random_draws(as_run):
    steps = as_run("""
        v = tf.Variable(1.0)
        def body(x):
            v.assign(1.0)
            first = v * 1
            v.assign(2.0)
            differ = tf.random.uniform([]) != tf.random.uniform([])
            return tf.sin(x), tf.sin(x), first, v * 1, differ, tf.cumsum(x), tf.cumsum(x, reverse=True)
        check(body, [rand(3)])
    """)
    kinds = [kind for kind, _ in steps]
    assert ("Sin", ["Sin", "Sin_1"]) in steps
    assert [kinds.count(kind) for kind in ("ReadVariableOp", "RandomUniform", "Cumsum")] == [2, 2, 2]


def test_calls_are_inlined_and_their_nodes_keep_their_function(as_run):
    ((kind, (node,)),) = as_run("""
        inner = tf.function(lambda x: tf.sin(x))
        check(lambda x: inner(x), [rand(3)])
    """)
    assert kind == "Sin" and node.startswith("__inference_<lambda>") and node.endswith("::Sin")


def test_a_chain_is_fused_under_every_kind_of_broadcast(as_run):
    steps = as_run("""
        def body(x, y):
            t = tf.tanh(x * y + 0.5)
            return t * t - tf.abs(x) > -y
        shapes = [(7, 33, 31), (31,), (33, 1), (7, 1, 1), (7, 1, 31), (), (1, 1, 1), (2, 1, 33, 31)]
        calls = [[rand(7, 33, 31), rand(*shape)] for shape in shapes]
        calls += [[rand(130, 64), rand(64)], [rand(3000, 1), rand(1, 5)], [rand(0, 3), rand(3)], [rand(), rand()]]
        check(body, *calls, signature=[tf.TensorSpec(None)] * 2)
    """)
    ((kind, nodes),) = steps
    assert kind == "_FusedElementwise" and nodes[0] == "Greater" and len(nodes) == 8


def test_fusion_leaves_shared_values_and_handles_long_chains(as_run):
    steps = as_run("""
        def body(x, n):
            shared = tf.exp(x) + 1
            for _ in range(40):
                x = tf.sin(x) * shared
            return x, shared, (n * 3 + 1) % 7
        check(body, [rand(5001, dtype=np.float64), tf.range(9001)])
    """)
    assert [kind for kind, _ in steps] == ["_FusedElementwise"] * 4


def test_bias_and_activation_join_the_product(as_run):
    steps = as_run("""
        def body(x, w, b):
            kept = x @ w
            transposed = tf.tanh(b + tf.matmul(x, tf.transpose(w), transpose_b=True))
            return tf.nn.relu(x @ tf.abs(w) + b), transposed, kept + b, kept
        signature = [tf.TensorSpec([None, 19]), tf.TensorSpec([19, 13]), tf.TensorSpec([13])]
        check(body, *[[rand(rows, 19), rand(19, 13), rand(13)] for rows in (0, 1, 37)], signature=signature)
    """)
    assert [kind for kind, _ in steps if "MatMul" in kind or kind == "AddV2"] == [
        "MatMul",
        "_FusedMatMul",
        "_FusedMatMul",
        "AddV2",
    ]


def test_buffers_are_reused_without_touching_what_the_script_still_holds(as_run):
    as_run("""
        v = tf.Variable(rand(6000))
        @tf.function
        def step(x):
            return tf.reshape(x + 1, [-1]), v.value(), v.assign_add(tf.ones([6000])) * 1, tf.constant([1.0]) + x[0]
        held = step(rand(2, 3))
        copies = [t.numpy() for t in held]
        step(rand(2, 3))
        np.testing.assert_equal([t.numpy() for t in held], copies)
        def loop(x):
            for _ in tf.range(3):
                x = tf.reshape(x, [-1]) * 2 + 1
            return x
        check(loop, [rand(5)], [rand(9000)])
    """)


def test_wrong_shapes_through_a_concrete_function_raise_or_broadcast(as_run):
    as_run("""
        f = tf.function(lambda x, w, b: tf.exp(tf.nn.relu(x @ w + b) * 2) + b)
        concrete = f.get_concrete_function(rand(100, 50), rand(50, 50), rand(50))
        small = rand(2, 3), rand(3, 4), rand(2, 1)
        np.testing.assert_allclose(concrete(*small), f.python_function(*small), rtol=1e-5)
        for shapes in [((2, 3), (4, 4), (4,)), ((2, 3), (3, 4), (5,)), ((), (3, 4), (4,))]:
            np.testing.assert_raises(tf.errors.InvalidArgumentError, concrete, *[rand(*shape) for shape in shapes])
    """)
