"""tf.train.Checkpoint and CheckpointManager."""

from __future__ import annotations

import functools
import glob
import os
from typing import Any

from tensorflow._impl.core.api import Variable, dtypes, init_scope
from tensorflow._impl.exports import export, lacks, unsupported

from .checkpoint_files import CheckpointReader, latest_checkpoint, read_state, write_checkpoint, write_state
from .trackable import AwaitingDict, AwaitingList, Children, ObjectGraph, Trackable, children_of, is_trackable


class RestoreStatus:
    """Matches a program's objects to a checkpoint's, now and as they are made, and assigns the variables."""

    def __init__(self, prefix: str | None, root: Any) -> None:
        self._root = root
        self._matched: dict[int, Any] = {}  # By position in the checkpoint.
        self._saved: list[dict[str, Any]] = []
        self._values: dict[str, Any] = {}
        if prefix is not None:
            reader = CheckpointReader(prefix)
            self._saved = reader.saved_objects()
            keys = [attribute["checkpoint_key"] for node in self._saved for attribute in node["attributes"]]
            self._values = dict(zip(keys, reader.read(keys)))
            self._match(0, root)

    def _match(self, position: int, value: Any) -> Any:
        """Returns what its owner should hold in place of `value`: itself, or a container that awaits more items."""
        if position in self._matched or not is_trackable(value):
            return value
        self._matched[position] = value
        saved = self._saved[position]
        if isinstance(value, Variable):
            for attribute in saved["attributes"]:
                self._assign(value, attribute["checkpoint_key"])
            return value
        awaited = {child["local_name"]: child["node_id"] for child in saved["children"]}
        for name, child in children_of(value).items():
            if name in awaited and (held := self._match(awaited.pop(name), child)) is not child:
                _replace_child(value, name, held)
        if awaited and type(value) in (list, dict):
            value = self._matched[position] = (AwaitingList if type(value) is list else AwaitingDict)(value)
        if isinstance(value, (Trackable, AwaitingList, AwaitingDict)) and (
            awaited or "_pending_restore" in vars(value)
        ):
            vars(value)["_pending_restore"] = functools.partial(self._match_later, awaited)
        return value

    def _match_later(self, awaited: dict[str, int], name: str, value: Any) -> Any:
        return self._match(awaited.pop(name), value) if name in awaited and is_trackable(value) else value

    def _assign(self, variable: Any, key: str) -> None:
        value = self._values.pop(key)
        if value.dtype != variable.dtype or not variable.shape.is_compatible_with(value.shape):
            raise ValueError(
                f"The checkpoint holds {value.dtype.name} {value.shape} for {key}, "
                f"but the variable is {variable.dtype.name} {variable.shape}."
            )
        with init_scope():
            variable.assign(value)

    def assert_existing_objects_matched(self) -> RestoreStatus:
        matched = set(map(id, self._matched.values()))
        missed = [key for key, variable in ObjectGraph(self._root).variables().items() if id(variable) not in matched]
        if missed or not self._saved:
            raise AssertionError(f"The checkpoint has no value for {', '.join(missed) or 'anything'}.")
        return self

    def assert_consumed(self) -> RestoreStatus:
        self.assert_existing_objects_matched()
        if self._values:
            raise AssertionError(f"No variable has taken these values of the checkpoint: {', '.join(self._values)}.")
        return self

    def assert_nontrivial_match(self) -> RestoreStatus:
        if len(self._matched) <= 1:
            raise AssertionError("Nothing in the checkpoint matches an object of the program.")
        return self

    def expect_partial(self) -> RestoreStatus:
        return self


def _replace_child(owner: Any, name: str, child: Any) -> None:
    if isinstance(owner, list):
        owner[int(name)] = child
    elif isinstance(owner, dict):
        owner[name] = child
    elif isinstance(owner, Trackable):
        vars(owner)[name] = child


@export("train.Checkpoint")
class Checkpoint(Trackable):
    def __init__(self, root: Any = None, **kwargs: Any) -> None:
        for name, value in sorted({**kwargs, **({} if root is None else {"root": root})}.items()):
            if hasattr(value, "_staging_kind"):
                raise unsupported(f"saving a {type(value).__name__} in a checkpoint")
            if not is_trackable(value) and not hasattr(value, "get_concrete_function"):
                raise ValueError(f"`{name}` must be a tf.Variable, a tf.Module or a container of them, not {value!r}.")
            setattr(self, name, value)
        self._attached_root = root
        self._counter: Any = None

    def _trackable_children(self) -> Children:
        """With a root, the checkpoint stands in for it."""
        own = {name: value for name, value in vars(self).items() if name not in ("_attached_root", "_counter")}
        inherited = {} if self._attached_root is None else children_of(self._attached_root)
        return {**inherited, **own, "save_counter": self._counter}

    @property
    def save_counter(self) -> Any:
        if self._counter is None:
            with init_scope():
                self._counter = Variable(0, dtype=dtypes.int64, trainable=False, name="save_counter")
            if pending := vars(self).get("_pending_restore"):
                pending("save_counter", self._counter)
        return self._counter

    def write(self, file_prefix: Any, options: None = None) -> str:
        write_checkpoint(os.fspath(file_prefix), ObjectGraph(self))
        return os.fspath(file_prefix)

    def save(self, file_prefix: Any, options: None = None) -> str:
        prefix = self.write(f"{os.fspath(file_prefix)}-{int(self.save_counter.assign_add(1))}")
        write_state(os.path.dirname(prefix), [prefix])
        return prefix

    def read(self, save_path: Any, options: None = None) -> RestoreStatus:
        status = RestoreStatus(None if save_path is None else os.fspath(save_path), self)
        if isinstance(self._attached_root, Trackable) and "_pending_restore" in vars(self):
            vars(self._attached_root)["_pending_restore"] = self._pending_restore  # type: ignore[attr-defined]
        return status

    def restore(self, save_path: Any, options: None = None) -> RestoreStatus:
        if save_path is not None and os.path.isfile(os.path.join(save_path, "saved_model.pb")):
            save_path = os.path.join(save_path, "variables", "variables")
        status = self.read(save_path)
        if save_path is not None:
            _ = self.save_counter
        return status


@export("train.CheckpointManager")
class CheckpointManager:
    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: Any,
        max_to_keep: int | None,
        keep_checkpoint_every_n_hours: Any = None,
        checkpoint_name: str = "ckpt",
        step_counter: Any = None,
        checkpoint_interval: int | None = None,
        init_fn: Any = None,
    ) -> None:
        if max_to_keep is not None and max_to_keep <= 0:
            raise ValueError("max_to_keep must be positive, or None to keep all.")
        if checkpoint_interval is not None and step_counter is None:
            raise ValueError("A checkpoint_interval needs a step_counter.")
        if keep_checkpoint_every_n_hours is not None:
            raise unsupported("tf.train.CheckpointManager(keep_checkpoint_every_n_hours=)")
        self.checkpoint = checkpoint
        self.directory = os.fspath(directory)
        self.checkpoint_interval = checkpoint_interval
        self.latest_checkpoint = latest_checkpoint(directory)
        self._kept = read_state(self.directory, "all_model_checkpoint_paths")
        self._max_to_keep = max_to_keep
        self._name = checkpoint_name
        self._step_counter = step_counter
        self._last_step: int | None = None
        self._init_fn = init_fn

    @property
    def checkpoints(self) -> list[str]:
        return list(self._kept)

    def save(self, checkpoint_number: Any = None, check_interval: bool = True, options: None = None) -> str | None:
        if self.checkpoint_interval is not None:
            step, interval = int(self._step_counter), self.checkpoint_interval if check_interval else 1
            if self._last_step is not None and step < self._last_step + interval:
                return None
            self._last_step = step
        count = self.checkpoint.save_counter.assign_add(1)
        number = int(count if checkpoint_number is None else checkpoint_number)
        prefix = self.latest_checkpoint = self.checkpoint.write(os.path.join(self.directory, f"{self._name}-{number}"))
        prefixes = [*(kept for kept in self._kept if kept != prefix), prefix]
        self._kept = prefixes[-(self._max_to_keep or 0) :]
        write_state(self.directory, self._kept)
        for dropped in set(prefixes) - set(self._kept):
            for suffix in (".index", ".data-?????-of-?????"):
                for path in glob.glob(glob.escape(dropped) + suffix):
                    os.remove(path)
        return prefix

    def restore_or_initialize(self) -> str | None:
        if self.latest_checkpoint is not None:
            self.checkpoint.restore(self.latest_checkpoint)
            self._last_step = None if self._step_counter is None else int(self._step_counter)
        elif self._init_fn is not None:
            self._init_fn()
        return self.latest_checkpoint


lacks(Checkpoint, "tf.train.Checkpoint", "sync")
