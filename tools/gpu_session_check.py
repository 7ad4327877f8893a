"""Records a training step on the CPU and on the GPU, and checks the GPU's session. docs/gpu.md lists the checks."""

from __future__ import annotations

import argparse
import contextlib
import math
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

SCRIPT = """
import numpy as np
import tensorflow as tf

rng = np.random.default_rng(0)
x, y = tf.constant(rng.normal(size=(64, 32)), tf.float32), tf.constant(rng.integers(0, 8, 64), tf.int32)
weights = [tf.Variable(rng.normal(size=shape) / 6, dtype=tf.float32) for shape in ((32, 48), (48, 8))]

@tf.function
def train(x, y):
    with tf.GradientTape() as tape:
        logits = tf.nn.relu(x @ weights[0]) @ weights[1]
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=y, logits=logits))
    for weight, gradient in zip(weights, tape.gradient(loss, weights)):
        weight.assign_sub(0.1 * gradient)
    return loss

print([float(train(x, y)) for _ in range(30)][-1])
"""
KERNELS = "FROM op JOIN op_name ON op_name.id = op.name WHERE op_name.kind = 'kernel' AND op.call"
# Each query gives whether its statement holds.
CHECKS = {
    "the session names a GPU": "SELECT device LIKE '%gpu' FROM run",
    "all 30 calls are there": "SELECT count(*) = 30 FROM call",
    "kernels were timed": f"SELECT count(*) > 0 AND max(op.duration_ns) > 0 {KERNELS}",
    "most kernels have their node": f"SELECT avg(op_name.node != '') > 0.5 {KERNELS}",
    "no kernel ends after its call": f"""SELECT count(*) = 0 {KERNELS} AND op.start_ns + op.duration_ns >
        (SELECT start_ns + duration_ns + 200000 FROM call WHERE call.id = op.call)""",
    "no record was lost": "SELECT count(*) = 0 FROM counter WHERE name LIKE 'dropped_%' AND value > 0",
}


def last_loss(command: list[str], device: str, folder: str) -> float:
    arguments = ["train.py", "-q", "--device", device, "-o", f"{device}.tfscope"]
    return float(subprocess.run([*command, *arguments], cwd=folder, stdout=subprocess.PIPE, check=True).stdout)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tfscope", type=Path)
    parser.add_argument("backend", choices=["embedded", "tensorflow"])
    options = parser.parse_args()
    command = [str(options.tfscope.absolute()), "run", "--backend", options.backend]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "train.py").write_text(SCRIPT)
        on_cpu, on_gpu = (last_loss(command, device, folder) for device in ("cpu", "gpu"))
        results = {"the loss is the CPU's": math.isclose(on_cpu, on_gpu, rel_tol=5e-3)}
        with contextlib.closing(sqlite3.connect(Path(folder, "gpu.tfscope"))) as session:
            results |= {claim: bool(session.execute(query).fetchone()[0]) for claim, query in CHECKS.items()}
    for claim, holds in results.items():
        print("ok    " if holds else "FAILED", f"{options.backend}: {claim}")
    return not all(results.values())


if __name__ == "__main__":
    sys.exit(main())
