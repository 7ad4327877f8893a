"""The program that probe.py measures. For each line `WORK COUNT [profiled]` of stdin, it prints the seconds taken."""

from __future__ import annotations

import functools
import gc
import importlib
import resource
import runpy
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/cases/workloads"))
tf: Any = importlib.import_module("tensorflow")
MODELS = ("transformer", "keras_application")


def eager_op() -> Callable[[], Any]:
    x, y = tf.constant([1.0, 2.0, 3.0]), tf.constant([0.5, 0.25, 0.125])
    return lambda: tf.tanh(x * y + x)


def keras_fit() -> Callable[[], Any]:
    """One call is a `fit` of 100 steps."""
    layers = tf.keras.layers
    model = tf.keras.Sequential(
        [tf.keras.Input((28, 28, 1)), layers.Conv2D(16, 3, 2, activation="relu"), layers.Flatten(), layers.Dense(10)]
    )
    model.compile("adam", tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True), metrics=["accuracy"])
    data = tf.data.Dataset.from_tensor_slices((tf.random.normal((6400, 28, 28, 1)), tf.range(6400) % 10)).batch(64)
    return lambda: model.fit(data, verbose=0)


@functools.cache
def step_of(work: str) -> Callable[[], Any]:
    return globals()[work]() if work in globals() else importlib.import_module(work).build(tf.function)


def first_trace(work: str, folder: str) -> Callable[[], Any]:
    """From a new copy of the file, so that neither AutoGraph nor the watchers have seen its code."""
    copy = shutil.copy(Path(__file__).with_name("probe_models.py"), f"{folder}/models_{time.monotonic_ns()}.py")
    step = runpy.run_path(copy)[work]()
    gc.collect()
    return step


def serve(folder: str) -> None:
    for line in sys.stdin:
        work, count, *profiled = line.split()
        if work == "peak_memory":
            print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, flush=True)
            continue
        step = first_trace(work, folder) if work in MODELS else step_of(work)
        if profiled:
            tf.profiler.experimental.start(folder)
        start, start_of_processor = time.perf_counter(), time.process_time()
        for _ in range(int(count)):
            step()
        seconds = time.perf_counter() - start, time.process_time() - start_of_processor
        if profiled:
            tf.profiler.experimental.stop(save=False)
        print(*seconds, flush=True)


with tempfile.TemporaryDirectory() as scratch:
    serve(scratch)
