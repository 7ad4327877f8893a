"""A value that changes before the last call alone of thousands, long after checks in Python have thinned out."""

import pytest

PROGRAM = """
    {setup}
    @tf.function
    def f(x):
        return x * {read}{mark}
    x = tf.ones(2)
    for step in range(8000):
        if step == 7999:
            {change}
        f(x)
"""
HOLDER = "holder = type('Holder', (), {})(); holder.gain = 1.0"
CHANGES = {
    "global": ("gain = 1.0", "gain", "gain = 2.0"),
    "twice": ("gain = float('1')", "gain", "gain *= 2; gain *= 2"),
    "attribute": (HOLDER, "holder.gain", "holder.gain = 2.0"),
    "class": ("Config = type('Config', (), {'gain': 1.0})", "Config.gain", "Config.gain = 2.0"),
    "item": ("config = {'gains': [1.0, 1.0]}", "config['gains'][-1]", "config['gains'][1] = 2.0"),
    "list": ("gains = [1.0, 1.0]", "tf.constant(gains)", "gains[0] = 2.0"),
    "length": ("rows = [1]", "len(rows)", "rows.append(2)"),
    "array": ("gains = np.ones(2, 'float32')", "gains", "gains[1] = 2"),
    "tensor": ("gain = tf.constant(1.0)", "gain", "gain = tf.constant(2.0)"),
    "reborn": ("gain = lambda: 1.0", "gain()", "del gain; gain = lambda: 2.0"),
}
NO_CHANGES = {
    "equal": ("gain = 1.0", "gain", "gain = float('1')"),
    "and back": (HOLDER, "holder.gain", "holder.gain = 2.0; holder.gain = 1"),
    "neighbour": ("config = {'gain': 1.0, 'step': 0}", "config['gain']", "config['step'] = 1"),
    "equal tensor": ("gain = tf.constant(1.0)", "gain", "gain = tf.constant(1.0)"),
    "deleted": (HOLDER, "holder.gain", "del holder"),
}


@pytest.mark.parametrize("name", [*CHANGES, *NO_CHANGES])
def test_the_last_call(check_marks, either, name):
    setup, read, change = {**CHANGES, **NO_CHANGES}[name]
    mark = "  # stale_capture" if name in CHANGES else ""
    check_marks(PROGRAM.format(setup=setup, read=read, change=change, mark=mark), either)


@pytest.mark.parametrize("backend", ["embedded", "tensorflow"])
def test_a_closure_and_an_instance_beside_a_value_that_has_no_route(check_marks, backend):
    source = """
        def main():
            shift, names = 0.0, {"a"}
            class Model:
                def __init__(self):
                    self.gain = 1.0
                @tf.function
                def __call__(self, x):
                    x = x * self.gain  # stale_capture
                    x = x + len(names)
                    return x + shift  # stale_capture
            model, x = Model(), tf.ones(2)
            for step in range(8000):
                shift, model.gain = float(step == 7999), 1.0 + (step == 7000)
                model(x)
        main()
    """
    check_marks(source, backend)


@pytest.mark.parametrize("callee", ["inner", "concrete"])
def test_an_outer_graph_takes_over_the_reads_of_one_that_was_checked_a_moment_ago(check_marks, either, callee):
    source = f"""
        gain, x = 1.0, tf.ones(2)
        @tf.function
        def inner(x):
            return x * gain  # stale_capture
        concrete = inner.get_concrete_function(x)
        outer = tf.function(lambda x: {callee}(x) + 1, autograph=False)
        for step in range(5):
            {callee}(x)
        for gain in (1.0, 1.0, 2.0):
            outer(x)
    """
    check_marks(source, either)


def test_a_tensor_made_anew_for_each_call_does_not_keep_a_late_change_from_being_seen(check_marks, either):
    source = """
        @tf.function
        def f(x):
            return x * gain  # stale_capture
        x, kept = tf.ones(2), []
        for step in range(20000):
            kept.append(gain := tf.constant(1.0 if step < 10000 else 2.0))
            f(x)
    """
    check_marks(source, either)
