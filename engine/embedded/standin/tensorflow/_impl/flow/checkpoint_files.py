"""The files of a checkpoint, and tf.train's functions for looking into them."""

from __future__ import annotations

import ast
import json
import os
import re
from collections.abc import Sequence
from typing import Any

from tensorflow._impl.core.api import constant, dtypes, errors, op
from tensorflow._impl.exports import export
from tensorflow._impl.native import engine

from .trackable import VALUE_SUFFIX, ObjectGraph

OBJECT_GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"


def describe_objects(graph: ObjectGraph) -> bytes:
    """The serialised TrackableObjectGraph, by which a restore matches objects to values."""
    variables = graph.variables()
    nodes: list[dict[str, Any]] = [{"children": references} for references in graph.references]
    for node, path in zip(nodes, graph.paths):
        if (key := path + VALUE_SUFFIX) in variables:
            full_name = variables[key].name.rpartition(":")[0]
            node["attributes"] = [{"name": "VARIABLE_VALUE", "full_name": full_name, "checkpoint_key": key}]
    return engine.encode_object_graph(json.dumps({"nodes": nodes}))


def save_tensors(prefix: Any, tensors: dict[str, Any]) -> Any:
    return op("SaveV2", prefix, list(tensors), [""] * len(tensors), list(tensors.values()))


def restore_tensors(prefix: Any, types: dict[str, Any]) -> list[Any]:
    return op("RestoreV2", prefix, list(types), [""] * len(types), dtypes=list(types.values())) if types else []


def write_checkpoint(prefix: str, graph: ObjectGraph) -> None:
    os.makedirs(os.path.dirname(prefix) or ".", exist_ok=True)
    save_tensors(prefix, {**graph.variables(), OBJECT_GRAPH_KEY: constant(describe_objects(graph))})


class CheckpointReader:
    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self._entries = {key: (dtypes.as_dtype(dtype), shape) for key, dtype, shape in engine.list_checkpoint(prefix)}

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        return {key: shape for key, (_, shape) in self._entries.items()}

    def get_variable_to_dtype_map(self) -> dict[str, Any]:
        return {key: dtype for key, (dtype, _) in self._entries.items()}

    def has_tensor(self, key: str) -> bool:
        return key in self._entries

    def get_tensor(self, key: str) -> Any:
        return self.read([key])[0].numpy()

    def read(self, keys: Sequence[str]) -> list[Any]:
        for key in keys:
            if key not in self._entries:
                raise errors.NotFoundError(None, None, f"The checkpoint {self.prefix} has no tensor {key!r}.")
        return restore_tensors(self.prefix, {key: self._entries[key][0] for key in keys})

    def saved_objects(self) -> list[dict[str, Any]]:
        return json.loads(engine.decode_object_graph(self.get_tensor(OBJECT_GRAPH_KEY)))["nodes"]


def write_state(directory: str, prefixes: Sequence[str]) -> None:
    """The file `checkpoint`, which lists the checkpoints of a directory, the latest last."""
    names = [json.dumps(os.path.relpath(prefix, directory or "."), ensure_ascii=False) for prefix in prefixes]
    lines = [f"model_checkpoint_path: {names[-1]}\n", *(f"all_model_checkpoint_paths: {name}\n" for name in names)]
    path = os.path.join(directory, "checkpoint")
    with open(f"{path}.partial", "w", encoding="utf-8") as file:
        file.writelines(lines)
    os.replace(f"{path}.partial", path)


def read_state(directory: str, field: str) -> list[str]:
    try:
        with open(os.path.join(directory, "checkpoint"), encoding="latin-1") as file:
            quoted = re.findall(rf'^{field}: (".*")$', file.read(), re.MULTILINE)
    except (FileNotFoundError, NotADirectoryError):
        return []
    # Escapes stand for bytes, and so does each character read as Latin-1.
    return [os.path.join(directory, os.fsdecode(ast.literal_eval(text).encode("latin-1"))) for text in quoted]


@export("train.latest_checkpoint")
def latest_checkpoint(checkpoint_dir: Any, latest_filename: None = None) -> str | None:
    named = read_state(os.fspath(checkpoint_dir), "model_checkpoint_path")
    return named[0] if named and os.path.exists(f"{named[0]}.index") else None


@export("train.load_checkpoint")
def load_checkpoint(ckpt_dir_or_file: Any) -> CheckpointReader:
    path = os.fspath(ckpt_dir_or_file)
    prefix = latest_checkpoint(path) if os.path.isdir(path) else path
    if prefix is None:
        raise ValueError(f"There is no checkpoint in {path}.")
    return CheckpointReader(prefix)


@export("train.list_variables")
def list_variables(ckpt_dir_or_file: Any) -> list[tuple[str, list[int]]]:
    return sorted(load_checkpoint(ckpt_dir_or_file).get_variable_to_shape_map().items())


@export("train.load_variable")
def load_variable(ckpt_dir_or_file: Any, name: str) -> Any:
    return load_checkpoint(ckpt_dir_or_file).get_tensor(name.removesuffix(":0"))
