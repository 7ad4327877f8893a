"""What `memory_growth` names, and the near misses that it leaves alone."""

import textwrap

import pytest

INDEPENDENT = True
BOTH = ["embedded", pytest.param("tensorflow", marks=pytest.mark.full)]
HEAD = """\
import collections, ctypes, time
import numpy as np
import tensorflow as tf

@tf.function
def step(x):
    return x + 1.0

def steps(count=80):
    for number in range(count):
        time.sleep(0.015)
        yield number

block = tf.ones([1000, 1000])
"""


def growth_in(record, body, backend):
    """The findings of memory, the line marked `# here`, and the report."""
    source = HEAD + textwrap.dedent(body)
    run = record(source, backend=backend)
    assert run.status == 0, run.stderr
    report = run.report()
    marked = [number for number, text in enumerate(source.splitlines(), 1) if text.endswith("# here")]
    return [each for each in report["findings"] if each["kind"] == "memory_growth"], marked, report


HOLDERS = {
    "`kept`|tensors": """
        kept = []
        for _ in steps():
            kept.append(step(block))  # here
    """,
    "`by_step`|NumPy arrays": """
        def main():
            by_step = {}
            for number in steps():
                by_step[number] = (block * 2.0).numpy()  # here
        main()
    """,
    "`trainer.log.outputs`|tensors": """
        class Log:
            def __init__(self):
                self.outputs = []
            def add(self, value):
                self.outputs.append({"value": value})  # here
        class Trainer:
            log = None
        trainer = Trainer()
        trainer.log = Log()
        for _ in steps():
            trainer.log.add(step(block))
    """,
    "`tapes`|gradient tapes": """
        weight, tapes = tf.Variable(2.0), []
        for _ in steps():
            with tf.GradientTape(persistent=True) as tape:
                loss = tf.reduce_sum(tf.tanh(block * weight))
            tape.gradient(loss, weight)
            tapes.append(tape)  # here
    """,
}


@pytest.mark.parametrize("backend", BOTH)
@pytest.mark.parametrize("words", HOLDERS)
def test_a_holder_is_named_at_the_line_that_adds_to_it(words, backend, record):
    (finding,), marked, report = growth_in(record, HOLDERS[words], backend)
    assert (finding["severity"], [finding["line"]]) == ("slow", marked)
    assert all(word in finding["message"] for word in [*words.split("|"), "would run out after"])
    if "tapes" not in words:
        assert report["memory"]["growth_bytes_per_step"] == pytest.approx(4e6, rel=0.1)
        assert report["memory"]["holders"][0]["bytes"] == pytest.approx(320e6, rel=0.15)


HEALTHY = {
    "bounded": """
        latest = collections.deque(maxlen=75)
        for _ in steps():
            latest.append(step(block))
    """,
    "levels_off": """
        cache = {}
        for number in steps(240):
            if number % 70 not in cache:
                cache[number % 70] = block * 2.0
            step(block)
    """,
    "emptied": """
        pending = []
        for number in steps(160):
            pending.append(step(block))
            if number % 40 == 39:
                pending.clear()
    """,
    "numbers": """
        losses = []
        for _ in steps():
            losses.append(float(tf.reduce_mean(step(block))))
    """,
    "loaded_once": """
        data = np.ones([100, 1000, 1000], np.float32)
        for number in steps():
            step(data[number])
    """,
}


@pytest.mark.parametrize("backend", BOTH)
@pytest.mark.parametrize("name", HEALTHY)
def test_memory_that_does_not_keep_rising_is_no_finding(name, backend, record):
    assert growth_in(record, HEALTHY[name], backend)[0] == []


def test_a_few_kept_results_are_a_note(record):
    body = """
        kept = []
        for number in steps():
            result = step(block)
            if number % 3 == 0:
                kept.append(result)  # here
    """
    (finding,), marked, _ = growth_in(record, body, "embedded")
    assert (finding["severity"], [finding["line"]]) == ("note", marked)


@pytest.mark.parametrize("backend", BOTH)
def test_native_growth_gets_its_line_and_no_cause(backend, record):
    body = """
        libc = ctypes.CDLL(None)
        libc.malloc.restype = ctypes.c_void_p
        for _ in range(80):
            with tf.GradientTape(persistent=True) as tape:
                step(block)
                ctypes.memset(libc.malloc(5_000_000), 1, 5_000_000), time.sleep(0.02)  # here
    """
    (finding,), marked, _ = growth_in(record, body, backend)
    assert [finding["line"]] == marked
    assert "cannot say" in finding["message"]


@pytest.mark.parametrize("backend", BOTH)
def test_one_tape_for_every_step_is_named(backend, record):
    body = """
        weight = tf.Variable(2.0)
        tape = tf.GradientTape(persistent=True)
        for _ in range(80):
            with tape:  # here
                tf.tanh(block * weight)
            time.sleep(0.02)
    """
    (finding,), marked, _ = growth_in(record, body, backend)
    assert [finding["line"]] == marked
    assert "the one tape `tape`" in finding["message"]


def test_graphs_that_pile_up_are_blamed_on_their_traces(record):
    body = """
        class Sweep:
            def __init__(self):
                self.pings = np.random.rand(1000, 1024).astype("float32")
        @tf.function
        def score(sweep):
            return tf.reduce_sum(tf.convert_to_tensor(sweep.pings) * block[0, 0])
        for _ in range(30):
            score(Sweep())  # here
    """
    (finding,), marked, report = growth_in(record, body, "tensorflow")
    assert [finding["line"]] == marked and "30 traces" in finding["message"]
    assert [each["kind"] for each in report["findings"]] == ["retracing", "memory_growth"]


def test_a_keras_callback_is_searched_though_no_name_holds_it(record):
    body = """
        class Snapshots(tf.keras.callbacks.Callback):
            def on_train_begin(self, logs=None):
                self.pictures = []
            def on_train_batch_end(self, batch, logs=None):
                time.sleep(0.02)
                self.pictures.append(np.ones([1000, 1000], np.float32))  # here
        model = tf.keras.Sequential([tf.keras.Input([2]), tf.keras.layers.Dense(1)])
        model.compile("sgd", "mse")
        model.fit(np.ones([40, 2]), np.ones([40, 1]), batch_size=2, epochs=5, verbose=0, callbacks=[Snapshots()])
    """
    (finding,), marked, _ = growth_in(record, body, "tensorflow")
    assert [finding["line"]] == marked
    assert "Snapshots.pictures" in finding["message"]


def test_searching_runs_no_code_of_the_script_and_keeps_nothing_alive(record):
    body = """
        import gc, weakref
        gc.disable()
        touched = []
        class Nosy(list):
            def __len__(self): touched.append("len"); return 0
            def __iter__(self): touched.append("iter"); return iter(())
            def __sizeof__(self): touched.append("sizeof"); return 0
            def __eq__(self, other): touched.append("eq"); return False
        class Lazy:
            def __getattribute__(self, name): touched.append(name); return object.__getattribute__(self, name)
            @property
            def shape(self): touched.append("shape")
        class Thing:
            pass
        def main():
            kept, lazy = Nosy(), Lazy()
            for _ in steps():
                thing = Thing()
                reference = weakref.ref(thing)
                kept.append(step(block))  # here
                time.sleep(0.01)
                del thing
                assert reference() is None
        main()
        assert touched == [], touched
    """
    (finding,), marked, _ = growth_in(record, body, "embedded")
    assert [finding["line"]] == marked
