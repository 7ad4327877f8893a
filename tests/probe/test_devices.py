"""A device that runs behind the script: asynchronous execution on the CPU, and a mock of a GPU."""

import json

import pytest

LAUNCHED, DEVICE_WAIT = 512, 7
ASYNC = """
    import tensorflow as tf

    tf.config.experimental.set_synchronous_execution(False)
    w = tf.Variable(tf.eye(700))

    @tf.function
    def step(x):
        return tf.reduce_sum(x @ w @ w @ w)

    rows = tf.data.Dataset.from_tensors(tf.ones([700, 700])).repeat(80)
    # With its autotuner on, TensorFlow now and then sleeps for up to a second as it frees an iterator.
    options = tf.data.Options()
    options.autotune.enabled = False
    rows = rows.with_options(options)
    x = tf.ones([700, 700])
    %s
"""
LOOPS = {
    "read at once": "for _ in range(80): float(step(x))",
    "read at the end": "print([step(x) for _ in range(80)][-1].numpy())",
    "never read": "for row in rows: step(row)",
}


@pytest.mark.parametrize("loop", LOOPS)
def test_waiting_for_queued_work_is_graph_time(record, loop):
    run = record(ASYNC % LOOPS[loop], backend="tensorflow")
    assert run.status == 0, run.stderr
    loop_line = len(ASYNC.strip().splitlines())
    report = run.report()
    launched = run.rows("SELECT count(*) FROM call WHERE flags & ?", LAUNCHED)[0][0]
    assert launched >= 40, "the job is not serialised"
    steps, totals = run.function("step")["steps"], report["breakdown"]["totals_us"]
    work_us = 80 * steps["median_us"]
    assert totals["graph"] > work_us / 3 and totals["input_wait"] < totals["graph"] / 5
    python_us = sum(
        each["time_us"]
        for each in report["breakdown"]["entries"]
        if each["activity"] == "python" and each["line"] == loop_line
    )
    ((waited_ns,),) = run.rows("SELECT sum(total_ns) FROM phase_total WHERE kind = ?", DEVICE_WAIT)
    assert python_us < waited_ns / 1e3 < totals["graph"]
    assert totals["graph"] < work_us * 3, "a step's time is that of its work, and not of its launch"
    assert not [each for each in report["findings"] if each["severity"] != "note"]


def test_a_first_call_is_not_charged_with_the_work_queued_before_it(record):
    loop = "[step(x) for _ in range(150)]; tf.function(lambda x: x + 1, autograph=False)(x)"
    run = record(ASYNC % loop, backend="tensorflow")
    (start_ns, call_ns), (previous_ns, _) = run.rows("SELECT start_ns, duration_ns FROM call ORDER BY id DESC LIMIT 2")
    waits = run.rows("SELECT duration_ns FROM phase WHERE kind = ? AND start_ns > ?", DEVICE_WAIT, previous_ns)
    assert call_ns < max(waits)[0] <= start_ns - previous_ns


def test_an_op_of_ours_that_fails_does_not_fail_the_scripts_queue(record):
    # We ask for a pipeline's counters, which it lacks with autotuning off.
    run = record(
        """
        import tensorflow as tf
        tf.config.experimental.set_synchronous_execution(False)
        options = tf.data.Options()
        options.autotune.enabled = False
        double = tf.function(lambda x: 2 * x)
        print(sum(float(double(row)) for row in tf.data.Dataset.range(300).with_options(options)))
        """,
        backend="tensorflow",
    )
    assert (run.status, run.stdout) == (0, "89700.0\n") and "Exception ignored" not in run.stderr


def test_an_error_in_queued_work_still_reaches_the_script(record):
    run = record(
        """
        import tensorflow as tf
        tf.config.experimental.set_synchronous_execution(False)
        try:
            tf.function(lambda x: tf.debugging.check_numerics(x / x, "bad"))(tf.zeros(2)).numpy()
        except tf.errors.InvalidArgumentError:
            print("raised")
        """,
        backend="tensorflow",
    )
    assert run.stdout == "raised\n" and not run.report()["notices"]


MOCK_GPU = """
    import json, sys, threading, time, types
    import tensorflow as tf

    state = types.SimpleNamespace(running=0, queued=False, stops=0, unsafe=0, waits=0)
    tf.config.get_visible_devices = lambda kind=None: [types.SimpleNamespace(name="mock")]
    tf.config.experimental.get_device_details = lambda device: {}

    def sync_devices():
        tf.raw_ops.SyncDevice()
        state.queued, state.waits = False, state.waits + 1

    tf.test.experimental.sync_devices = sync_devices
    profiler = sys.modules["tfscope_worker.probe.profiler"].Profiler
    stop = profiler.stop

    def checked_stop(self):
        state.stops += 1
        state.unsafe += bool(state.running or state.queued)
        return stop(self)

    profiler.stop = checked_stop

    def kernel(seconds):
        state.running += 1
        time.sleep(seconds)
        state.running -= 1
        state.queued = True

    @tf.function
    def looping(seconds):
        for _ in tf.range(3):
            tf.numpy_function(kernel, [seconds], [])

    def work(calls, seconds):
        for _ in range(calls):
            looping(tf.constant(seconds, tf.float64))

    work(8, 0.06)
    threads = [threading.Thread(target=work, args=(150, 0.002)) for _ in range(2)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    print(json.dumps(vars(state)))
"""


@pytest.mark.parametrize("timing", ["sampled", "all"])
def test_the_tracer_of_a_gpu_is_stopped_only_while_that_is_idle(record, timing):
    run = record(MOCK_GPU, "--op-timing", timing, backend="tensorflow")
    state = json.loads(run.stdout)
    assert state["stops"] >= 2 and state["unsafe"] == 0
    assert timing == "all" or state["waits"] < 100, "most calls do not wait"
    assert run.function("looping")["calls"] == 308
    assert not run.rows("SELECT 1 FROM op_name WHERE type = 'SyncDevice'"), "our own waiting is no op of the script's"
