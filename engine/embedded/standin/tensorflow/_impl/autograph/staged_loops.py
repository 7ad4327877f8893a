"""A `while` or a `for` on a tensor, an iterator or a dataset, as one node with a body."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Callable

import tensorflow as tf
from tensorflow._impl.core.api import SymbolicTensor, control_dependencies, get_static_value, nest
from tensorflow._impl.flow.branches import cond
from tensorflow._impl.flow.loops import while_loop

from .builtin_overloads import length, staging_kind
from .loop_variables import Values, invent_initial_values, is_unset, require_set, require_stable
from .staged_branches import as_condition, describe
from .state import UNDEFINED, State

if TYPE_CHECKING:
    from .operators import LoopOptions

Thunk = Callable[[], Any]
LoopBody = Callable[[Any], None]


class _WithCursor(State):
    """The user's variables, after one of ours that says how far a `for` has come."""

    def __init__(self, inner: State, cursor: Any) -> None:
        self.symbols = ("the loop's position", *inner.symbols)
        self.cursor = cursor
        self._inner = inner

    def get(self) -> Values:
        return (self.cursor, *self._inner.get())

    def set(self, values: Sequence[Any]) -> None:
        self.cursor = values[0]
        self._inner.set(values[1:])


def stage_while(test: Thunk, body: Thunk, state: State, options: LoopOptions) -> None:
    initial = state.get()
    declared = {id(value): shape for value, shape in options.shape_invariants}
    invariants = {index: declared[id(value)] for index, value in enumerate(initial) if id(value) in declared}
    unset = [symbol for symbol, value in zip(state.symbols, initial) if is_unset(value)]
    if unset:
        initial, invented = invent_initial_values(body, state)
        invariants = {**invented, **invariants}
    # Invented values must not be seen after the loop, so a flag records whether it ran.
    flag = (False,) if unset else ()

    def staged_test(*values: Any) -> Any:
        state.set(values[len(flag) :])
        return as_condition(test(), "a loop")

    def staged_body(*values: Any) -> Values:
        state.set(values[len(flag) :])
        body()
        require_stable(state.symbols, values[len(flag) :], state.get(), check_shapes=True)
        return (True,) * len(flag) + state.get()

    shapes = [invariants.get(index) for index in range(len(initial))]
    final = while_loop(
        staged_test,
        staged_body,
        flag + initial,
        shape_invariants=(None,) * len(flag) + tuple(shapes) if invariants else None,
        parallel_iterations=options.parallel_iterations,
        maximum_iterations=options.maximum_iterations,
    )
    if unset:
        message = f"The loop must run at least once, to give a value to {', '.join(map(describe, unset))}."
        with control_dependencies([tf.debugging.Assert(final[0], [message])]):
            final = nest.map_structure(lambda leaf: tf.identity(leaf) if tf.is_tensor(leaf) else leaf, final[1:])
    state.set(final)


def stage_for(
    items: Any, extra_test: Thunk | None, body: LoopBody, state: State, target: str | None, options: LoopOptions
) -> None:
    if staging_kind(items) == "dataset":
        _over_dataset(items, extra_test, body, state)
    elif staging_kind(items) == "iterator":
        _over_iterator(items, extra_test, body, state, options)
    elif isinstance(items, SymbolicTensor) and items.op.type == "Range":
        _over_range(items, extra_test, body, state, target, options)
    else:
        _over_rows(items, extra_test, body, state, options)


def _and_also(main_test: Thunk, extra_test: Thunk | None) -> Thunk:
    return main_test if extra_test is None else lambda: cond(main_test(), extra_test, lambda: False)


def _over_range(
    items: Any, extra_test: Thunk | None, body: LoopBody, inner: State, target: str | None, options: LoopOptions
) -> None:
    start, limit, delta = items.op.inputs
    inner.set(
        [start if name == target and value is UNDEFINED else value for name, value in zip(inner.symbols, inner.get())]
    )
    state = _WithCursor(inner, start)
    step = get_static_value(delta)

    def test() -> Any:
        if step is not None:
            return state.cursor < limit if step >= 0 else state.cursor > limit
        return tf.logical_or(
            tf.logical_and(delta >= 0, state.cursor < limit), tf.logical_and(delta < 0, state.cursor > limit)
        )

    def iteration() -> None:
        body(state.cursor)
        state.cursor += delta

    _add_trip_count(start, limit, delta)
    stage_while(_and_also(test, extra_test), iteration, state, options)


def _add_trip_count(start: Any, limit: Any, delta: Any) -> None:
    """TensorFlow works it out for XLA whether or not XLA is on, so its graphs have these nodes, unused."""
    distance = limit - start
    whole, rest = distance // delta, distance % delta
    count = whole + tf.cast(tf.not_equal(rest, tf.zeros_like(rest)), distance.dtype)
    tf.cast(tf.maximum(tf.zeros_like(count), count), tf.int32)


def _over_rows(items: Any, extra_test: Thunk | None, body: LoopBody, inner: State, options: LoopOptions) -> None:
    count = length(items)
    rows = tf.TensorArray(items.dtype, size=count).unstack(items)
    state = _WithCursor(inner, 0)

    def iteration() -> None:
        body(rows.read(state.cursor))
        state.cursor += 1

    stage_while(_and_also(lambda: state.cursor < count, extra_test), iteration, state, options)


def _iterate_if(going: Any, item: Thunk, body: LoopBody, state: State) -> Values:
    """The variables after an iteration that runs only if `going`. Without that condition it always runs."""
    before = state.get()

    def run() -> Values:
        body(item())
        require_stable(state.symbols, before, state.get(), check_shapes=False)
        return state.get()

    return run() if going is None else cond(going, run, lambda: before)


def _over_iterator(iterator: Any, extra_test: Thunk | None, body: LoopBody, inner: State, options: LoopOptions) -> None:
    require_set(inner.symbols, inner.get())
    state = _WithCursor(inner, True)

    def iteration() -> None:
        optional = iterator.get_next_as_optional()
        state.cursor = optional.has_value()
        inner.set(_iterate_if(state.cursor, optional.get_value, body, inner))

    stage_while(_and_also(lambda: state.cursor, extra_test), iteration, state, options)


def _over_dataset(dataset: Any, extra_test: Thunk | None, body: LoopBody, state: State) -> None:
    """A scan carries the variables, `take_while` ends it early, and a reduction keeps its last state."""
    variables = state.get()
    require_set(state.symbols, variables)

    # To tf.data a list is a tensor, so the variables cross it flat. It also needs at least one.
    def flat(values: Values) -> Values:
        return tuple(nest.flatten(values)) if nest.flatten(variables) else (0,)

    def nested(leaves: Values) -> Values:
        return nest.pack_sequence_as(variables, leaves) if nest.flatten(variables) else variables

    def step(leaves: Values, item: Any) -> Any:
        state.set(nested(leaves))
        going = None if extra_test is None else tf.convert_to_tensor(extra_test())
        after = flat(_iterate_if(going, lambda: item, body, state))
        return after, (after, tf.constant(True) if going is None else going)

    initial = tuple(tf.constant(leaf) if type(leaf) in (bool, int, float) else leaf for leaf in flat(variables))
    steps = dataset.scan(initial, step)
    if extra_test is not None:
        steps = steps.take_while(lambda _, going: going)
    state.set(nested(steps.reduce(initial, lambda _, outcome: outcome[0])))
