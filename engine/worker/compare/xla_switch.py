"""Runs the user's tf.functions with `jit_compile` on or off, whatever the script says."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..errors import MAX_MESSAGE
from ..observer import Observer, Trace
from ..probe.support import locate
from ..recording import identify
from ..wrapping import Attached, hide_frame, wrap

if TYPE_CHECKING:
    from types import CodeType

    from ..recording import Recording
    from ..wrapping import Hook


class XlaSwitch(Observer):
    """`is_chosen` says which code to switch. Without it, that is all that the user made a tf.function of."""

    def __init__(self, recording: Recording, on: bool, is_chosen: Callable[[CodeType], bool] | None) -> None:
        self._recording = recording
        self._on = on
        self._is_chosen = is_chosen
        self._tensorflow: Any = None
        # What the script asked for, by code. Each instance's copy of a method is made with the switched setting.
        self._written: weakref.WeakKeyDictionary[CodeType, bool] = weakref.WeakKeyDictionary()
        self._reported: set[int] = set()
        # By tf.function object: what the script asked for, its function's id, and what stands in if XLA refused it.
        self._switched = Attached()
        self._ids = Attached()
        self._uncompiled = Attached()

    def tensorflow_imported(self, tensorflow: Any) -> None:
        self._tensorflow = tensorflow
        if self._on and (located := locate("call")):
            wrap(*located, self._hook_call)

    def function_found(self, function: Any, body: Any, origin: str) -> None:
        code = identify(body)[0]
        if code is None or id(function) in self._switched:
            return
        if origin == "instance" and code in self._written:
            written = self._written[code]
        elif self._is_chosen(code) if self._is_chosen else origin == "user":
            written = self._written[code] = bool(function._jit_compile)
        else:
            return
        function._jit_compile = self._on or None
        self._switched.attach(function, written)

    def trace_started(self, trace: Trace) -> None:
        function = trace.owner.callable() if trace.owner.callable else None
        if not self._on or function is None or not function._jit_compile:
            return
        self._ids.attach(function, trace.owner.function)
        if id(function) in self._switched and trace.owner.function not in self._reported:
            self._reported.add(trace.owner.function)
            self._recording.observe("xla_function", function=trace.owner.function, written=self._switched[id(function)])

    def _hook_call(self, original: Hook) -> Hook:
        def call_function(function: Any, /, *args: Any, **kwargs: Any) -> Any:
            try:
                if not self._tensorflow.executing_eagerly():
                    self._leave_to_caller(function)
                    return original(function, *args, **kwargs)
                try:
                    return original(self._uncompiled.get(id(function), function), *args, **kwargs)
                except self._tensorflow.errors.OpError as error:
                    if id(function) not in self._ids or id(function) in self._uncompiled:
                        raise
                    refusal = {"type": type(error).__name__, "message": error.message[:MAX_MESSAGE]}
                # A program that fails changes nothing, so the script can go on without XLA, and its other functions
                # get their verdicts. If this fails too, the fault was not XLA's.
                plain = function._clone(None)
                plain._jit_compile = None
                result = original(plain, *args, **kwargs)
            except BaseException as error:
                hide_frame(error)
                raise
            self._uncompiled.attach(function, plain)
            self._recording.observe("xla_refusal", function=self._ids[id(function)], **refusal)
            return result

        return call_function

    def _leave_to_caller(self, function: Any) -> None:
        """A function that is first used inside another is compiled with that one, and one in a dataset not at all."""
        if self._is_chosen or function._created_variables is not None:
            return
        if function._jit_compile:  # An instance's copy of a method is not found until it is used.
            self.function_found(function, function._python_function, "instance")
        if id(function) in self._switched:
            function._jit_compile = self._switched[id(function)] or None
