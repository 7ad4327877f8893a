"""Traces a saved Keras model, through a short script that stands in the session as the file's source."""

from __future__ import annotations

import argparse
import linecache
import os
import re
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .recording import Recording

SCRIPT = """\
import tensorflow as tf

model = tf.keras.models.load_model(__file__, compile=False)
inputs = example_inputs(model)


@tf.function
def predict(inputs):
    return model(inputs, training=False)


for _ in range(20):
    predict(inputs)
"""
MISSING_CLASS = re.compile(r"(?:Could not locate (?:class|function)|Unknown [\w ]+:) '(?:[^'>]*>)?([^']+)'")


def run(path: str, recording: Recording, namespace: dict[str, Any]) -> None:
    parser = argparse.ArgumentParser(prog="tfscope run MODEL --", description="Calls the model on zeros.")
    parser.add_argument("--batch", type=int, default=1, metavar="N", help="the first dimension, where it is open")
    parser.add_argument("--input", type=_spec, action="append", metavar="SHAPE[:DTYPE]", help="such as 8,128:int32")
    parser.add_argument("--import", action="append", default=[], dest="modules", metavar="MODULE", help="with layers")
    options = parser.parse_args(recording.options.arguments)
    recording.sites.send_text(path, SCRIPT, main=True)
    recording.emit("started")
    linecache.cache[path] = (len(SCRIPT), None, SCRIPT.splitlines(keepends=True), path)
    sys.path.insert(1, os.getcwd())
    for module in options.modules:
        __import__(module)
    namespace.update(__file__=path, example_inputs=lambda model: _example_inputs(model, options))
    try:
        exec(recording.compile(SCRIPT, path, "exec", dont_inherit=True), namespace)
    except (TypeError, ValueError) as error:
        if missing := MISSING_CLASS.search(str(error)):
            raise ImportError(
                f"the model uses `{missing[1]}`, whose code is not in the file. Name the module that defines and "
                "registers it after --, as in `-- --import my_layers`, or run the script that builds the model."
            ) from None
        raise


def _spec(text: str) -> tuple[list[int], str]:
    shape, _, dtype = text.partition(":")
    try:
        return [int(size) for size in shape.split(",")], dtype
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a shape such as 8,128 or 8,128:int32, not {text!r}") from None


def _example_inputs(model: Any, options: argparse.Namespace) -> Any:
    tf: Any = __import__("tensorflow")
    declared = getattr(model, "inputs", None) or []
    if options.input:
        dtypes = [each.dtype for each in declared] + ["float32"] * len(options.input)
        specs = [(shape, dtype or usual) for (shape, dtype), usual in zip(options.input, dtypes)]
    else:
        specs = [([each.shape[0] or options.batch, *each.shape[1:]], each.dtype) for each in declared]
    if not specs or any(None in shape for shape, _ in specs) or len(specs) != len(declared or specs):
        known = " and ".join(str(tuple(each.shape)) for each in declared)
        raise ValueError(
            f"the model {f'takes {known}' if declared else 'does not say what it takes'}. "
            "Give each input's whole shape after --, as in `-- --input 1,224,224,3` or `-- --input 8,128:int32`."
        )
    zeros = [tf.zeros(shape, dtype) for shape, dtype in specs]
    structure = getattr(model, "input", None) if declared else None
    if len(tf.nest.flatten(structure)) == len(zeros):
        return tf.nest.pack_sequence_as(structure, zeros)
    return zeros
