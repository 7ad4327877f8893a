"""How quickly the Graph view shows large graphs, and how smoothly it pans and zooms them at 1600 x 1000."""

from __future__ import annotations

import importlib
import json
import os
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TFSCOPE_BUILD", ROOT / "build"))
PYTHON = Path(os.environ.get("TFSCOPE_ENVS", Path.home() / ".cache/tfscope/envs")) / "tensorflow-2.19.1/bin/python"
FRAME_TARGET_MS = 16
# The graph, whether every group is opened, and the target in seconds.
CASES = [
    ("resnet", False, 1),
    ("unrolled_100k", False, 3),
    ("irregular_100k", False, 3),
    ("resnet", True, 2),
    ("unrolled_10k", True, 2),
    ("irregular_10k", True, 2),
]


def make_graphs(folder: Path) -> None:
    tf: Any = importlib.import_module("tensorflow")

    def save(name: str, graph_def: Any) -> None:
        (folder / f"{name}.pb").write_bytes(graph_def.SerializeToString())

    def traced(function: object, *arguments: object) -> Any:
        return (
            tf.function(function, autograph=False).get_concrete_function(*arguments).graph.as_graph_def(add_shapes=True)
        )

    weights = tf.Variable(tf.ones([8, 8]))

    def unrolled(x: Any, steps: int) -> Any:
        state = x
        for _ in range(steps):
            state = tf.tanh(state @ weights + x * 0.5)
        return state

    def irregular(count: int) -> Any:
        """No scope and no repeat to fold, and one edge in twenty is long."""
        chance = random.Random(0)
        graph_def = tf.compat.v1.GraphDef()
        for index in range(count):
            op = chance.choice(["AddV2", "Mul", "MatMul", "Sub", "Relu", "Tanh", "Exp"]) if index else "Placeholder"
            node = graph_def.node.add(name=f"node_{index}", op=op)
            for _ in range(0 if not index else 2 if op in ("AddV2", "Mul", "MatMul", "Sub") else 1):
                back = chance.randint(1, index if chance.random() < 0.05 else min(index, 8))
                node.input.append(f"node_{index - back}")
            node.attr["T"].type = tf.float32.as_datatype_enum
            node.attr["_output_shapes"].list.shape.append(tf.TensorShape([32, 128]).as_proto())
        return graph_def

    for name, count in (("10k", 10_200), ("100k", 100_200)):
        save(f"unrolled_{name}", traced(unrolled, tf.TensorSpec([1, 8]), count // 6))
        save(f"irregular_{name}", irregular(count))

    model = tf.keras.applications.ResNet50(weights=None)
    optimizer = tf.keras.optimizers.SGD(0.1, momentum=0.9)
    optimizer.build(model.trainable_variables)

    def train_step(images: Any, labels: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.keras.losses.sparse_categorical_crossentropy(labels, model(images, training=True)))
        optimizer.apply_gradients(zip(tape.gradient(loss, model.trainable_variables), model.trainable_variables))
        return loss

    save("resnet", traced(train_step, tf.TensorSpec([8, 224, 224, 3]), tf.TensorSpec([8], tf.int32)))


def main() -> None:
    folder = BUILD / "bench-graphs"
    if not (folder / "resnet.pb").exists():
        folder.mkdir(exist_ok=True)
        subprocess.run([PYTHON, __file__, folder], check=True, env={**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3"})
    print("graph                      nodes  boxes  seconds  of target  frame ms    p95  of target")
    for name, unfold, target in CASES:
        command = [str(BUILD / "test-bin/graph_bench"), str(folder / f"{name}.pb"), *["--unfold"] * unfold]
        result = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        seconds = result["first_s"] + result["open_s"]
        print(
            f"{name + ', all open' * unfold:<24}{result['nodes']:>8}{result['boxes']:>7}{seconds:>9.2f}"
            f"{seconds / target:>11.2f}{result['median_ms']:>10.1f}{result['p95_ms']:>7.1f}"
            f"{result['p95_ms'] / FRAME_TARGET_MS:>11.2f}"
        )


if __name__ == "__main__":
    make_graphs(Path(sys.argv[1])) if len(sys.argv) > 1 else main()
