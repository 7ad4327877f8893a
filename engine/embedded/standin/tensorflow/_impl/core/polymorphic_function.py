"""tf.function. Calls that the engine has no route for yet come to `_resolve`."""

from __future__ import annotations

import functools
import threading
import weakref
from collections.abc import Callable, Sequence
from types import MethodType
from typing import Any

from tensorflow._impl.exports import export, lacks
from tensorflow._impl.native import engine

from . import errors, nest
from .concrete_function import ConcreteFunction
from .function_type import CallType, TraceCache, slots_of
from .parameters import ANY_ARGUMENTS, REQUIRED, VAR_POSITIONAL, Parameter, parameters_of
from .specs import CompositeTensor, TypeSpec
from .trace_type import CastContext
from .tracing import Tracer, current_context, refuse_variable_creation, tracing_purpose
from .value_types import TypeContext, trace_type_of

TRACING_FRAMES = 50


class WeakMethod:
    """A method that does not keep its instance alive. As in TensorFlow, `self` is None once that has gone."""

    def __init__(self, function: Any, instance: Any) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._instance = weakref.ref(instance)

    def bound(self) -> Any:
        instance = self._instance()
        return functools.partial(self._function, None) if instance is None else MethodType(self._function, instance)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._function(self._instance(), *args, **kwargs)


@export("types.experimental.PolymorphicFunction", "types.experimental.GenericFunction")
class Function(engine.Dispatcher):
    def __init__(
        self,
        python_function: Any,
        input_signature: Sequence[Any] | None = None,
        autograph: bool = True,
        jit_compile: bool | None = None,
        reduce_retracing: bool = False,
    ) -> None:
        if not callable(python_function):
            raise TypeError(f"tf.function needs a callable, not {type(python_function).__name__}")
        for field in ("__module__", "__name__", "__qualname__", "__doc__"):
            if hasattr(python_function, field):
                setattr(self, field, getattr(python_function, field))
        self.__wrapped__ = self._python_function = python_function
        self._name = getattr(python_function, "__name__", "function")
        self._input_signature = _checked_signature(input_signature)
        self._autograph = autograph
        self._jit_compile = jit_compile
        self._reduce_retracing = reduce_retracing
        self._cache = TraceCache()
        self._trace_count = 0
        self._has_begun_tracing = False
        self._creating_trace: ConcreteFunction | None = None
        self._lock = threading.RLock()
        self._methods: weakref.WeakKeyDictionary[Any, Function] | None = None
        is_method = isinstance(python_function, WeakMethod)
        self._parameters = (
            _unbound(parameters_of(python_function._function)) if is_method else parameters_of(python_function)
        )
        self._set_parameters(self._parameters, REQUIRED)
        self._record = engine.recorder and engine.recorder.function_created(self, is_method, tracing_purpose())
        if self._record:
            self._identify(self._record.id, self._record.function, False)

    @property
    def name(self) -> str:
        return self._name

    @property
    def python_function(self) -> Any:
        return self._python_function

    @property
    def input_signature(self) -> tuple[Any, ...] | None:
        return self._input_signature

    def experimental_get_tracing_count(self) -> int:
        return self._trace_count

    def _list_all_concrete_functions(self) -> list[ConcreteFunction]:
        if self._input_signature is not None and not self._cache.traces:
            self.get_concrete_function()
        return list(self._cache.traces.values())

    def pretty_printed_concrete_signatures(self, verbose: bool = True) -> str:
        traces = filter(None, [self._creating_trace, *self._list_all_concrete_functions()])
        signatures = (trace.pretty_printed_signature(verbose) for trace in traces)
        return ("\n\n" if verbose else "\n").join(signatures)

    def get_concrete_function(self, /, *args: Any, **kwargs: Any) -> ConcreteFunction:
        if self._input_signature is not None and not args and not kwargs:
            args = self._input_signature
        asked, values, _ = self._call_type(args, kwargs, allow_specs=True)
        return self._find_or_trace(asked, values, asked.inputs(values), "concrete")

    def __get__(self, instance: Any, owner: Any = None) -> Function:
        if instance is None:
            return self
        if self._methods is None:
            self._methods = weakref.WeakKeyDictionary()
        if isinstance(instance, CompositeTensor):
            # A composite value is an ordinary argument, since its tensors differ from call to call.
            return MethodType(self, instance)  # type: ignore[return-value]
        if type(instance).__hash__ is None:
            error = TypeError(f"unhashable type: {type(instance).__name__!r}")
            raise errors.breaking("unhashable_instance", error, self._name)
        method = self._methods.get(instance)
        if method is None:
            options = self._input_signature, self._autograph, self._jit_compile, self._reduce_retracing
            method = self._methods[instance] = Function(WeakMethod(self._python_function, instance), *options)
        return method

    def __deepcopy__(self, memo: Any = None) -> Function:
        return self

    __copy__ = __deepcopy__

    def __reduce__(self) -> Any:
        return self.__qualname__

    def _resolve(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, list[Any], int, bool]:
        """The trace to run, its inputs, the recorded key of the call, and whether that is the trace's own."""
        asked, values, has_specs = self._call_type(args, kwargs, allow_specs=False)
        if has_specs:
            raise ValueError("a spec has no value to call a tf.function with. Pass it to get_concrete_function")
        inputs = asked.inputs(values)
        trace = self._find_or_trace(asked, values, inputs, "call")
        is_own = trace._call == asked
        key = 0 if is_own or not self._record else engine.recorder.key_of(self, asked, values)
        return trace._compiled, inputs, key, is_own and self._input_signature is None

    def _call_type(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], allow_specs: bool
    ) -> tuple[CallType, list[Any], bool]:
        values, keywords = engine.bind_arguments(self, args, kwargs)
        slots = slots_of(self._parameters, len(values), keywords)
        context = TypeContext()
        if self._input_signature is None:
            types = tuple([trace_type_of(value, context) for value in values])
            return CallType(slots, types, current_context()), values, context.saw_spec
        types = self._declared_types(slots)
        cast_context = CastContext(allow_specs)
        for index, (slot, kind) in enumerate(zip(slots, types)):
            try:
                values[index] = kind.cast(values[index], cast_context)
            except TypeError as error:
                raise errors.breaking(
                    "signature_misfit",
                    TypeError(f"the argument {slot.name!r} of {self._name} breaks its input_signature: {error}"),
                ) from None
        return CallType(slots, types, current_context()), values, allow_specs

    def _declared_types(self, slots: Sequence[Any]) -> tuple[Any, ...]:
        """Those of the input signature, and then of the defaults."""
        declared = list(self._input_signature or ())
        defaults = {name: default for name, _, default in self._parameters}
        if len(declared) > sum(slot.kind < VAR_POSITIONAL for slot in slots):
            raise TypeError(f"the input_signature of {self._name} has {len(declared)} entries, more than its arguments")
        for slot in slots[len(declared) :]:
            declared.append(defaults.get(slot.name, REQUIRED))
            if declared[-1] is REQUIRED:
                raise TypeError(f"the input_signature of {self._name} does not cover its argument {slot.name!r}")
        context = TypeContext()
        return tuple(trace_type_of(value, context) for value in declared)

    def _find_or_trace(self, asked: CallType, values: list[Any], inputs: list[Any], reason: str) -> ConcreteFunction:
        with self._lock:
            trace = self._cache.find(asked)
            if trace is not None:
                return trace
            traced = self._cache.generalize(asked) if self._reduce_retracing else asked
            is_first, self._has_begun_tracing = not self._has_begun_tracing, True
            trace, created = self._trace(asked, traced, values, inputs, reason, self._creating_trace is None)
            if created:
                # TensorFlow keeps the traces that might have created variables apart from those that may not.
                self._creating_trace, self._cache = trace, TraceCache()
                self._forget_routes()
                if not is_first and reason == "call":
                    refuse_variable_creation()
                trace, _ = self._trace(asked, traced, values, inputs, "variable_creation", False)
            # The new trace may be more specific than one that earlier calls were routed to.
            if self._cache.has_general_traces and (traced is not asked or reason == "concrete"):
                self._forget_routes()
            self._cache.add(traced, trace, self._reduce_retracing)
            return trace

    def _trace(
        self, asked: CallType, traced: CallType, values: list[Any], inputs: list[Any], reason: str, may_create: bool
    ) -> tuple[ConcreteFunction, int]:
        from tensorflow._impl import autograph

        function = self._python_function
        function = function.bound() if isinstance(function, WeakMethod) else function

        def body(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            if self._autograph:
                return autograph.call(function, args, kwargs)
            with autograph.disabled():
                return function(*args, **kwargs)

        _require_stack(TRACING_FRAMES)
        tracer = Tracer(self._name, traced, inputs, may_create)
        record = self._record and engine.recorder.begin_trace(self, function, tracer, asked, values, reason)
        trace = _run_tracer(tracer, body, record)
        self._trace_count += 1
        return trace, tracer.created_variables


def _require_stack(frames: int) -> None:
    """Makes an endless recursion fail here, and not halfway through the bookkeeping or the recording of a trace."""
    if frames:
        _require_stack(frames - 1)


def _run_tracer(tracer: Tracer, body: Callable[..., Any], record: Any) -> ConcreteFunction:
    try:
        function, captures, outputs = tracer.run(body)
        trace = ConcreteFunction(function, captures, tracer.call, outputs, record)
    except BaseException as error:
        if record:
            engine.recorder.end_trace(record, tracer, None, error)
        raise
    if record:
        engine.recorder.end_trace(record, tracer, trace, None)
    return trace


def trace_for_dataset(
    flat_function: Callable[..., Any], user_function: Any, specs: Sequence[Any], name: str
) -> ConcreteFunction:
    """Traces `flat_function` once. The recording shows it as the user's function, run by a dataset."""
    tracer = Tracer(name, CallType(slots_of(ANY_ARGUMENTS, len(specs), ()), tuple(specs)), (), False)
    record = engine.recorder and engine.recorder.begin_dataset_trace(flat_function, user_function, tracer)
    return _run_tracer(tracer, lambda args, _: flat_function(*args), record)


def _unbound(parameters: list[Parameter]) -> list[Parameter]:
    return parameters[1:] if parameters and parameters[0][1] < VAR_POSITIONAL else parameters


def _checked_signature(signature: Any) -> tuple[Any, ...] | None:
    if signature is None:
        return None
    if not isinstance(signature, (list, tuple)):
        raise TypeError(f"input_signature must be a list or tuple, not {type(signature).__name__}")
    for leaf in nest.flatten(signature):
        if not isinstance(leaf, TypeSpec):
            raise TypeError(f"input_signature may hold only specs such as tf.TensorSpec, not {leaf!r}")
    return tuple(signature)


@export("function")
def function(
    func: Any = None,
    input_signature: Sequence[Any] | None = None,
    autograph: bool = True,
    jit_compile: bool | None = None,
    reduce_retracing: bool = False,
    experimental_implements: Any = None,
    experimental_autograph_options: Any = None,
    experimental_attributes: Any = None,
    experimental_relax_shapes: bool | None = None,
    experimental_compile: bool | None = None,
    experimental_follow_type_hints: bool | None = None,
) -> Any:
    relaxed = reduce_retracing or bool(experimental_relax_shapes)
    compiled = experimental_compile if jit_compile is None else jit_compile

    def decorate(python_function: Any) -> Function:
        return Function(python_function, input_signature, autograph, compiled, relaxed)

    return decorate if func is None else decorate(func)


lacks(Function, "tf.function", "experimental_get_compiler_ir function_spec function_type get_initialization_function")
