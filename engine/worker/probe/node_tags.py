"""Tells, from the stack that makes a node, which layer it belongs to and which part of a step.

Names would not do: modules need not open a name scope, and an optimiser's nodes bear no trace of their layer.
"""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from ..native import native
from ..wrapping import Attached

if TYPE_CHECKING:
    from types import FrameType

    from ..recording import Recording
    from .layers import Layers

# The parts, as a graph's details spell them.
FORWARD, BACKWARD, OPTIMIZER, LOSS, METRICS, OTHER = "fbolm-"
UNTAGGED = (0, OTHER)

# What a frame can be, besides a part.
METHOD, USER_METHOD, TAPE_OP, GRAPH_OP = "method", "user method", "tape op", "graph op"
GRADIENT_CODE = {"_gradient_function": TAPE_OP, "_GradientsHelper": GRAPH_OP, "imperative_grad": BACKWARD}
MODEL_METHODS = {"compute_loss": LOSS, "compute_metrics": METRICS}
LIBRARY_METHODS = frozenset(
    ["__call__", "update_state", "result", "apply", "apply_gradients", "update_step", "_resource_apply_dense"]
)
FRAMEWORKS = ("keras", "tf_keras", "tensorflow", "sonnet")


@functools.lru_cache(maxsize=1024)
def _part_of_class(kind: type) -> str:
    names = [each.__name__ for each in kind.__mro__ if each.__module__.partition(".")[0] in FRAMEWORKS]
    for word, part in (("Metric", METRICS), ("Loss", LOSS), ("Optimizer", OPTIMIZER)):
        if any(word in name for name in names):
            return part
    return FORWARD if "Layer" in names else OTHER


class GraphTags(dict):
    """The layer and part of each node, by its name."""

    def __init__(self) -> None:
        super().__init__()
        # The layer of the forward nodes of a name scope and type. 0 if they are of several.
        self.by_scope: dict[tuple[str, str], int] = {}


class NodeTags:
    def __init__(self, recording: Recording, layers: Layers) -> None:
        self._recording = recording
        self._sites = recording.sites
        self._layers = layers
        self._is_attached = recording.options.attached
        self._frames = native.Frames(self._learn)
        self._kinds: dict[int, str] = {}  # By the id of each code, which `_frames` keeps.
        self._last: tuple[list[FrameType] | None, tuple[int, str]] = (None, UNTAGGED)
        self.graphs = Attached()

    def add(self, graph: Any, name: str, operation: Any, frame: FrameType) -> None:
        tags = self.graphs.get(id(graph))
        if tags is None:
            if not (self._layers.made or self._layers.open_scopes or self.graphs or self._is_attached):
                return
            if not self._recording.current_trace():
                return  # Keras 2 calls each layer in a scratch graph, before its model exists.
            self.graphs.attach(graph, tags := GraphTags())
        frames, (last_frames, tag) = self._frames.walk(frame), self._last
        if frames != last_frames or self._layers.open_scopes:
            tag = self._read_stack(frames, tags)
            self._last = (frames if self._is_settled(frames, tag[1]) else None, tag)
        layer, part = tags[name] = tag
        if part != BACKWARD:
            op_type = operation.type
            for key in ((name, op_type), (name.rpartition("/")[0], op_type)):
                tags.by_scope[key] = layer if tags.by_scope.get(key, layer) == layer else 0

    def forget_stack(self) -> None:
        """At the end of a trace, since frames hold the user's objects."""
        self._last = (None, UNTAGGED)

    def _is_settled(self, frames: list[FrameType], part: str) -> bool:
        """Whether further nodes of these very frames get the same tag. An optimiser or `gradients` loops in one."""
        if part == OPTIMIZER or self._layers.open_scopes or not self._recording.current_trace():
            return False
        return part != BACKWARD or all(self._kinds[id(frame.f_code)] != GRAPH_OP for frame in frames)

    def _read_stack(self, frames: list[FrameType], tags: GraphTags) -> tuple[int, str]:
        nest: list[Any] = []  # Innermost first.
        part, updated = OTHER, 0
        for frame in frames:
            kind = self._kinds[id(frame.f_code)]
            if part == OTHER and id(frame) in self._layers.open_scopes:
                nest += reversed(self._layers.open_scopes[id(frame)])
            if kind in (METHOD, USER_METHOD):
                variables = frame.f_locals
                holder = variables.get("self")
                kind = _part_of_class(type(holder)) if kind == METHOD else self._user_part(holder)  # type: ignore[arg-type]
                if self._is_attached and kind == FORWARD:
                    self._layers.meet_earlier(holder)
                if kind == OPTIMIZER:
                    updated = updated or self._layers.owner_of(variables.get("variable", variables.get("var")))
                elif kind in (FORWARD, OTHER) and part == OTHER and id(holder) in self._layers.made:
                    nest.append(holder)
            if kind in (TAPE_OP, GRAPH_OP):
                part = BACKWARD
                if layer := self._differentiated(kind, frame.f_locals, tags):
                    return layer, BACKWARD
            elif part != BACKWARD and (kind in (BACKWARD, OPTIMIZER) or (kind in (LOSS, METRICS) and not nest)):
                part = OPTIMIZER if part == OPTIMIZER and kind != BACKWARD else kind
        if part != OTHER:
            return (updated if part == OPTIMIZER else 0), part
        layer = self._layers.innermost(nest[::-1])
        return (layer, FORWARD) if layer else UNTAGGED

    @staticmethod
    def _user_part(holder: Any) -> str:
        """A layer of Keras is at work only inside its `__call__`, and not in a `train_step`, say."""
        part = _part_of_class(type(holder))  # type: ignore[arg-type]
        return "" if part == FORWARD else part

    def _learn(self, frame: FrameType) -> bool:
        """Whether frames of this code can tell anything."""
        code = frame.f_code
        file, name = code.co_filename, code.co_name
        if "/tensorflow/python/" in file:
            kind = GRADIENT_CODE.get(name, "")
        elif code.co_varnames[:1] != ("self",):
            kind = ""
        elif name in MODEL_METHODS:
            kind = MODEL_METHODS[name]
        elif self._sites.locate(frame):
            kind = USER_METHOD
        else:
            kind = METHOD if name.removeprefix("tf__") in LIBRARY_METHODS else ""
        self._kinds[id(code)] = kind
        return bool(kind) or self._sites.may_be_users(file)

    def _layer_of(self, operation: Any) -> int:
        tags = self.graphs.get(id(getattr(operation, "graph", None)))
        return tags.get(operation.name, UNTAGGED)[0] if tags else 0

    def _differentiated(self, kind: str, variables: Any, tags: GraphTags) -> int:
        """The layer of the forward op. A tape keeps only those of its inputs and outputs that the gradient needs."""
        if kind == GRAPH_OP:
            return self._layer_of(variables.get("op"))
        for output in _symbolic(variables.get("outputs")):
            return self._layer_of(output.op)
        op_type = variables.get("op_name")
        if layer := tags.by_scope.get((variables.get("forward_pass_name_scope") or "", op_type)):
            return layer
        users = [
            {self._layer_of(user) for user in tensor.consumers() if user.type == op_type}
            for tensor in _symbolic(variables.get("inputs"))
        ]
        common = set.intersection(*users) if users else set()
        return common.pop() if len(common) == 1 else 0


def _symbolic(tensors: Any) -> list[Any]:
    return [each for each in tensors or () if type(each).__name__ in ("SymbolicTensor", "Tensor")]
