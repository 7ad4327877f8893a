"""The program's layers: those of Keras, `tf.Module`s and the user's name scopes, with the lines that made them."""

from __future__ import annotations

import itertools
import math
import sys
import time
from typing import TYPE_CHECKING, Any

from ..observer import Observer
from ..wrapping import Attached, wrap
from .internals import find

if TYPE_CHECKING:
    from types import FrameType

    from ..observer import Trace
    from ..recording import Recording
    from ..wrapping import Hook

OWN_WEIGHTS = ("_trainable_variables", "_non_trainable_variables", "_trainable_weights", "_non_trainable_weights")


class Layer:
    """It gets its id when a trace first uses it."""

    def __init__(self, site: int) -> None:
        self.site = site
        self.id = 0


class NameScope:
    def __init__(self, name: str, site: int) -> None:
        self.name = name
        self.site = site


class Layers(Observer):
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._ids = itertools.count(1)
        self._variable_class = find("python.ops.variables", "Variable")
        self.made = Attached()
        # By the id of each frame that has some open, outermost first.
        self.open_scopes: dict[int, list[NameScope]] = {}
        self._scope_ids: dict[tuple[str, int, int], int] = {}
        self._owners = Attached()
        # A layer makes its variables while it is first called, so it is reported once that trace has ended.
        self._unreported: list[tuple[Any, Layer, int]] = []
        self._indexed = 0
        # By site: how many of Keras's models it has made, and when the first and the last.
        self._models: dict[int, tuple[int, int, int]] = {}

    def tensorflow_imported(self, tensorflow: Any) -> None:
        # Many modules never call `Module.__init__`, but each passes here when it is given a variable or a module.
        wrap(tensorflow.Module, "_maybe_initialize_trackable", self.hook_construction)
        if scope_class := find("python.framework.ops", "name_scope_v2"):
            wrap(scope_class, "__enter__", self._hook_enter)
            wrap(scope_class, "__exit__", self._hook_exit)

    def hook_construction(self, original: Hook) -> Hook:
        def construct(layer: Any, /, *args: Any, **kwargs: Any) -> Any:
            if id(layer) not in self.made and self._recording.active:
                try:
                    site = self._constructing_site(layer, sys._getframe(1))
                    self.made.attach(layer, Layer(site))
                    if hasattr(type(layer), "fit"):
                        count, first_ns, _ = self._models.get(site) or (0, time.monotonic_ns(), 0)
                        self._models[site] = (count + 1, first_ns, time.monotonic_ns())
                except Exception as fault:
                    self._recording.fail(fault)
            return original(layer, *args, **kwargs)

        return construct

    def meet_earlier(self, layer: Any) -> None:
        """One that was made before the recording began has no line."""
        if id(layer) not in self.made:
            self.made.attach(layer, Layer(0))

    def _constructing_site(self, layer: Any, frame: FrameType | None) -> int:
        sites = self._recording.sites
        while frame is not None:
            place, method = sites.locate(frame), frame.f_code.co_name
            holder = frame.f_locals.get("self") if method in ("__init__", "build", "__call__") else None
            if place and not (holder is layer and method == "__init__"):
                return sites.intern(*place)
            if not place and holder is not layer and id(holder) in self.made:
                return self.made[id(holder)].site  # A library's layer makes it, maybe at its first call.
            frame = frame.f_back
        return 0

    def _hook_enter(self, original: Hook) -> Hook:
        def enter(scope: Any) -> Any:
            entered = original(scope)
            frame = sys._getframe(1)
            if self._recording.current_trace() and (place := self._recording.sites.locate(frame)):
                site = self._recording.sites.intern(*place)
                self.open_scopes.setdefault(id(frame), []).append(NameScope(scope.name, site))
            return entered

        return enter

    def _hook_exit(self, original: Hook) -> Hook:
        def leave(scope: Any, *error: Any) -> Any:
            if self.open_scopes and (scopes := self.open_scopes.get(key := id(sys._getframe(1)))):
                scopes.pop()
                if not scopes:
                    del self.open_scopes[key]
            return original(scope, *error)

        return leave

    def innermost(self, nest: list[Any]) -> int:
        """The id of the last of some layers and name scopes, each of which is at work inside the one before it."""
        parent = 0
        for each in nest:
            if type(each) is NameScope:
                # One that ends in a slash is a module's own, entered again.
                parent = parent if each.name.endswith("/") else self._scope_id(each, parent)
                continue
            layer = self.made[id(each)]
            if not layer.id:
                layer.id = next(self._ids)
                self._unreported.append((each, layer, parent))
            parent = layer.id
        return parent

    def _scope_id(self, scope: NameScope, parent: int) -> int:
        key = (scope.name, scope.site, parent)
        if key not in self._scope_ids:
            layer = self._scope_ids[key] = next(self._ids)
            self._recording.observe(
                "layer", site=scope.site, layer=layer, parent=parent, name=scope.name, type="name_scope"
            )
        return self._scope_ids[key]

    def owner_of(self, variable: Any) -> int:
        self._index_variables()
        return self._owners.get(id(variable), 0)

    def _index_variables(self) -> None:
        for holder, layer, _ in self._unreported[self._indexed :]:
            for variable in self._own_variables(holder):
                # Keras 3 wraps TensorFlow's variable, and its optimisers take either.
                for form in (variable, vars(variable).get("_value")):
                    if form is not None:
                        self._owners.attach(form, layer.id)
        self._indexed = len(self._unreported)

    def _own_variables(self, holder: Any) -> list[Any]:
        fields = vars(holder)
        if any(name in fields for name in OWN_WEIGHTS):
            values = [each for name in OWN_WEIGHTS for each in fields.get(name, ())]
        else:
            public = [value for name, value in fields.items() if not name.startswith("_self_")]
            values = [each for value in public for each in _items(value) if isinstance(each, self._variable_class)]
        return list({id(each): each for each in values if hasattr(each, "shape")}.values())

    def trace_finished(self, trace: Trace, error: BaseException | None) -> None:
        if trace.parent is not None:
            return
        self._indexed = 0
        self._index_variables()
        unreported, self._unreported, self._indexed = self._unreported, [], 0
        for holder, layer, parent in unreported:
            kind, fields = type(holder), vars(holder)
            file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
            self._recording.observe(
                "layer",
                site=layer.site,
                layer=layer.id,
                parent=parent,
                name=str(fields.get("name") or fields.get("_name") or kind.__name__),
                type=kind.__name__,
                library=kind.__module__ != "__main__" and not self._recording.sites.is_user_file(file),
                parameters=sum(_size(each.shape) for each in self._own_variables(holder)),
            )

    def script_ended(self, error: BaseException | None) -> None:
        for site, (count, first_ns, last_ns) in self._models.items():
            if count > 1:
                data = {"count": count, "span_ns": last_ns - first_ns}
                self._recording.emit("observation", kind="models_made", site=site, time_ns=last_ns, data=data)


def _items(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return list(value) if isinstance(value, (list, tuple)) else [value]


def _size(shape: Any) -> int:
    return 0 if getattr(shape, "rank", 0) is None else math.prod(size or 0 for size in shape)
