"""Reports tf.function objects: whose code they wrap, who made them, and what for."""

from __future__ import annotations

import re
import sys
import types
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ..recording import identify
from ..wrapping import Attached, hide_frame
from .internals import find
from .state import FunctionState

if TYPE_CHECKING:
    from ..observer import FunctionObject
    from ..recording import Recording
    from ..wrapping import Hook

# What stands between the code that applies tf.function and the constructor.
DECORATING_FILES = ("/polymorphic_function.py", "/util/deprecation.py", "/autograph/impl/api.py")
KERAS_STEP_MAKERS = {
    "make_train_function": "training",
    "make_test_function": "test",
    "_make_test_function_exact": "test",
    "make_predict_function": "prediction",
}
RUNTIME_NAME = re.compile(r"(?:__inference_|__forward_)?(.*?)(?:_\d+)*$", re.DOTALL)


def named(runtime_name: str | bytes) -> Any:
    """Stands in for the body of a function that has no Python code, such as a gradient or a loaded graph."""
    text = runtime_name.decode() if isinstance(runtime_name, bytes) else runtime_name
    name = RUNTIME_NAME.sub(r"\1", text, count=1) or text
    return types.SimpleNamespace(__name__=name, __qualname__=name)


def body_of(function: Any) -> Any:
    """The callable that was given to tf.function, bound to its instance if it is a method."""
    body = function._python_function
    method: Any = getattr(body, "__wrapped__", None)
    holder: Any = getattr(method, "__self__", None)
    if type(holder).__name__ == "TfMethodTarget" and holder.target is not None:
        return types.MethodType(method.__func__, holder.target)
    # Every function of a SavedModel is restored with one and the same Python body.
    if type(function).__name__ == "RestoredFunction" and function.concrete_functions:
        return named(function.concrete_functions[0].graph.name)
    return body


class Functions:
    def __init__(self, recording: Recording, function_class: type) -> None:
        self._recording = recording
        self._function_class = function_class
        self.states = Attached()
        # For the function that tf.data makes around the user's, the user's.
        self._dataset_bodies = Attached()
        self._in_save_context = find("python.saved_model.save_context", "in_save_context") or (lambda: False)

    def hook_constructor(self, original: Hook) -> Hook:
        def construct(function: Any, /, *args: Any, **kwargs: Any) -> None:
            try:
                original(function, *args, **kwargs)
            except BaseException as error:
                hide_frame(error)
                raise
            if self._recording.active:
                try:
                    self._constructed(function, sys._getframe(1))
                except Exception as fault:
                    self._recording.fail(fault)

        return construct

    def use(self, function: Any) -> FunctionState:
        """What is known of a function, reported if it had not been. Copies and older objects are first seen here."""
        state = self.states.get(id(function))
        if state is None:
            state = FunctionState("user" if self._is_users(function._python_function) else "library", "", 0)
            self.states.attach(function, state)
        if state.reported is None:
            self._recording.notify("function_found", function, self.body(function), state.origin)
            state.reported = self._recording.function_object(
                function,
                self.body(function),
                state.origin,
                state.role,
                state.site or None,
                state.keras_step,
                reduce_retracing=bool(getattr(function, "_reduce_retracing", False)),
                jit_compile=bool(getattr(function, "_jit_compile", False)),
                model=state.model,
                input_signature=_signature_text(function),
            )
            state.reported.callable = weakref.ref(function)
        return state

    def label_steps(self, model: Any) -> None:
        """For those that Keras made before the recording began."""
        for maker, step in KERAS_STEP_MAKERS.items():
            # Keras 3 keeps a plain function, whose closures lead to the tf.functions.
            for each in _with_closures(vars(model).get(maker.removeprefix("make_")), 3):
                if isinstance(each, self._function_class) and id(each) not in self.states:
                    state = FunctionState("library", "", 0)
                    state.keras_step, state.model = step, str(model.name)
                    self.states.attach(each, state)

    def body(self, function: Any) -> Any:
        return self._dataset_bodies.get(id(function)) or body_of(function)

    def release_body(self, function: Any) -> None:
        """A dataset's function is traced once, and its body may refer back to it."""
        if id(function) in self._dataset_bodies:
            self._dataset_bodies[id(function)] = None

    def internal(self, body: Any, role: str) -> FunctionObject:
        """An owner for a graph that no tf.function object made."""
        return self._recording.function_object(None, body, "library", role)

    def _constructed(self, function: Any, frame: types.FrameType) -> None:
        origin, role = "library", ""
        if frame.f_code.co_name == "class_method_to_instance_method":
            origin = "instance"
        elif frame.f_code.co_filename.endswith("/structured_function.py"):
            role = "dataset"
            body = getattr(frame.f_locals.get("self"), "_func", None)
            if body is not None and not isinstance(getattr(body, "func", body), self._function_class):
                self._dataset_bodies.attach(function, body)
        else:
            while frame.f_back is not None and frame.f_code.co_filename.endswith(DECORATING_FILES):
                frame = frame.f_back
            if self._recording.sites.locate(frame):
                origin = "user"
        if not role and origin != "user" and not self._is_users(function._python_function):
            code = identify(function._python_function)[0]
            if self._in_save_context() or (code is not None and _is_saving_code(code.co_filename)):
                role = "saving"
        state = FunctionState(origin, role, self._recording.sites.stack(frame))
        state.keras_step = _keras_step_made_by(frame) if origin == "library" else ""
        if state.keras_step:
            state.model = str(getattr(frame.f_locals.get("self"), "name", ""))
        self.states.attach(function, state)
        if origin == "user":
            self.use(function)

    def _is_users(self, body: Any) -> bool:
        code = identify(body)[0]
        return code is not None and self._recording.sites.is_user_file(code.co_filename)


def _keras_step_made_by(frame: types.FrameType) -> str:
    """Keras 3 makes its steps in a helper that they share."""
    makers = (each.f_code for each in (frame, frame.f_back) if each and "keras/" in each.f_code.co_filename)
    return next((KERAS_STEP_MAKERS[code.co_name] for code in makers if code.co_name in KERAS_STEP_MAKERS), "")


def _with_closures(value: Any, depth: int) -> Iterator[Any]:
    yield value
    for cell in (value.__closure__ or ()) if depth and type(value) is types.FunctionType else ():
        yield from _with_closures(cell.cell_contents, depth - 1)


def _is_saving_code(file: str) -> bool:
    return "/tensorflow/python/checkpoint/" in file or file.endswith(("/save.py", "/signature_serialization.py"))


def _signature_text(function: Any) -> str:
    signature = getattr(function, "input_signature", None)
    return "" if signature is None else repr(list(signature))
