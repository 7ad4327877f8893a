"""The run's peak, the peak of a step, and running out."""

import json
import os

import pytest

INDEPENDENT = True
BOTH = ["embedded", "tensorflow"]

SPIKE = """
    import resource
    import numpy as np
    import tensorflow as tf

    double = tf.function(lambda x: 2 * x)
    for _ in range(20):
        double(tf.ones([10]))
    np.ones(400_000_000, np.uint8)
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)
"""


@pytest.mark.parametrize("backend", BOTH)
def test_the_peak_is_the_kernels_though_no_sample_met_it(backend, record, tfscope):
    run = record(SPIKE, backend=backend)
    memory = run.report()["memory"]
    assert 0.9 * int(run.stdout) < memory["peak_bytes"] <= int(run.stdout)
    assert memory["growth_bytes_per_step"] == 0

    assert tfscope("check", run.session, "--max-memory", "4GiB").returncode == 0
    over = tfscope("check", run.session, "--max-memory", "300MB")
    assert over.returncode == 1 and "more than --max-memory 300 MB" in over.stdout
    diff = json.loads(tfscope("diff", run.session, run.session, "--format", "json").stdout)
    assert diff["after"]["peak_bytes"] == memory["peak_bytes"]
    counters = [event for event in json.loads(run.report("perfetto"))["traceEvents"] if event["ph"] == "C"]
    assert counters and "Memory: Peak" in run.report("text")


@pytest.mark.parametrize("size", ["lots", "0", "-1GB", "3 parsecs"])
def test_a_size_that_is_none_is_refused(size, tfscope):
    done = tfscope("check", "script.py", f"--max-memory={size}")
    assert done.returncode == 2 and "--max-memory" in done.stderr


TRAINING = """
    import tensorflow as tf

    x = tf.random.normal([2000, 100])
    first, second = tf.Variable(tf.ones([100, 1000]), name="first"), tf.Variable(tf.ones([1000, 10]), name="second")

    @tf.function(jit_compile={})
    def train(x):
        with tf.GradientTape() as tape:
            hidden = tf.tanh(x @ first)
            loss = tf.reduce_mean(tf.square(hidden @ second))
        for variable, gradient in zip([first, second], tape.gradient(loss, [first, second])):
            variable.assign_sub(0.001 * gradient)
        return loss

    for _ in range(30):
        train(x)
"""


@pytest.mark.parametrize(
    ("backend", "onednn", "source"),
    [
        ("embedded", "0", "allocator"),
        ("tensorflow", "1", "allocator"),
        ("tensorflow", "0", "computed"),
        ("tensorflow", "0", "xla"),
    ],
)
def test_a_steps_peak_has_the_activation_at_its_line(backend, onednn, source, record):
    environment = {**os.environ, "TF_ENABLE_ONEDNN_OPTS": onednn}
    step = record(TRAINING.format(source == "xla"), backend=backend, env=environment).report()["memory"]["step"]
    assert (step["function"], step["source"]) == ("train", source)
    assert step["roles"]["variable"] == 4 * (100 * 1000 + 1000 * 10)
    assert step["peak_bytes"] == sum(step["roles"].values())
    assert 16e6 < step["peak_bytes"] < 34e6  # The hidden layer, and its gradient once or twice.
    kept = max((each for each in step["tensors"] if each["role"] == "activation"), key=lambda each: each["bytes"])
    assert (kept["bytes"], kept["line"]) == (pytest.approx(8e6, rel=0.05), 9)


def test_adam_keeps_twice_the_weights(record, tfscope):
    script = """
        import numpy as np
        import tensorflow as tf

        model = tf.keras.Sequential([tf.keras.Input([500]), tf.keras.layers.Dense(400, name="wide")])
        model.compile("adam", "mse")
        model.fit(np.ones([640, 500]), np.ones([640, 400]), epochs=2, verbose=0)
    """
    run = record(script, backend="tensorflow")
    assert "Alive at the peak of" in tfscope("graph", run.session, "--memory").stdout
    step = run.report()["memory"]["step"]
    weights = 4 * 501 * 400
    assert step["roles"]["variable"] == pytest.approx(weights, abs=100)
    assert step["roles"]["optimizer_state"] == pytest.approx(2 * weights, abs=100)
    assert "wide" in {each["layer"] for each in step["tensors"] if each["role"] == "variable"}


CAPPED = """
    import resource, time
    import numpy as np
    import tensorflow as tf

    step = tf.function(lambda x: x + 1.0)
    block = step(tf.ones([2000, 1000]))
    size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + 500_000_000, resource.RLIM_INFINITY))
    kept = []
    while True:
        time.sleep(0.02)
        kept.append({})
"""


@pytest.mark.parametrize("backend", BOTH)
def test_running_out_under_a_cap_names_what_grew(backend, record):
    run = record(CAPPED.format("step(block)"), backend=backend)
    error, growth = run.report()["findings"]
    assert (error["kind"], growth["kind"], growth["line"]) == ("error", "memory_growth", 12)
    # The cap may as well stop a small allocation in native code, which nothing catches.
    assert run.status == (134 if "aborted with `std::bad_alloc`" in error["message"] else 1)
    assert "`kept` had been growing" in error["message"]


@pytest.mark.parametrize("backend", BOTH)
def test_one_request_that_is_too_large_blames_no_growth(backend, record):
    (error,) = record(CAPPED.format("tf.ones([40_000, 50_000]) + 1.0"), backend=backend).report()["findings"]
    assert (error["kind"], error["line"]) == ("error", 12)
    assert ("8000000000" if backend == "embedded" else "[40000,50000]") in error["message"]
    assert "growing" not in error["message"]
    assert "smaller batch" in error["fix"]


@pytest.mark.parametrize("items", [3, 42])
def test_a_kill_is_the_kernels_only_when_little_was_left(items, record):
    # Only root can set a cap that the kernel enforces by killing, so the script sends the signal itself.
    run = record(CAPPED.format(f"step(block)); len(kept) < {items} or __import__('signal').raise_signal(9"))
    told = [each["message"] for each in run.report()["findings"] if "memory runs out" in each["message"]]
    assert len(told) == (items == 42)
    assert all("`kept` had been growing" in message for message in told)


@pytest.mark.parametrize(("ending", "told"), [("ctypes.CDLL('libstdc++.so.6')._Znwm(huge)", 1), ("os.abort()", 0)])
def test_an_abort_is_for_want_of_memory_only_if_an_allocation_failed(ending, told, record):
    run = record(f"import ctypes, os\nhuge = ctypes.c_size_t(1 << 60)\n{ending}\n")
    assert run.status == 134
    assert ["std::bad_alloc" in each["message"] for each in run.report()["findings"]] == [True] * told
