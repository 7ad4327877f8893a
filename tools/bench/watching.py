"""What the watchers add to a trace and to a cached call, and how explaining misses grows with their number."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TFSCOPE = ROOT / "build/bin/tfscope"
ENVIRONMENTS = Path(os.environ.get("TFSCOPE_ENVS", Path.home() / ".cache/tfscope/envs"))
BACKENDS = {"embedded": "/usr/bin/python3", "tensorflow": str(ENVIRONMENTS / "tensorflow-2.19.1/bin/python")}
ROUNDS = 3

TIMED = """
import json, statistics, time
import tensorflow as tf

class Settings:
    rate, offsets = 0.5, [1.0, 2.0]

settings = Settings()

@tf.function
def step(x, n):
    for _ in range(6):
        x = tf.tanh(x * settings.rate + settings.offsets[1]) * x + n
    return x

def seconds(n, calls=1):
    start = time.perf_counter()
    for _ in range(calls):
        step(x, n)
    return (time.perf_counter() - start) / calls

x = tf.ones([16])
traces = [seconds(n) for n in range(60)]
calls = [seconds(0, 200) for _ in range(30)]
middle = statistics.median
print(json.dumps({"followed retrace": middle(traces[1:8]), "later retrace": middle(traces[8:]), "call": middle(calls)}))
"""
STORM = """
import sys
import tensorflow as tf
pair = tf.function(lambda a, b: a, autograph=False)
for n in range(int(sys.argv[1])):
    pair(n, -n)
"""


def run(folder: str, source: str, backend: str, *arguments: str) -> str:
    Path(folder, "bench.py").write_text(source)
    command = [str(TFSCOPE), "run", "bench.py", "-q", "--backend", backend, "--python", BACKENDS[backend], *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


def diagnosis_seconds(folder: str, traces: int) -> float:
    run(folder, STORM, "embedded", "--", str(traces))
    start = time.perf_counter()
    subprocess.run([TFSCOPE, "check", "bench.tfscope"], cwd=folder, capture_output=True, check=False)
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print(f"Time with the watchers over time without, for a 30-op function: the median of {ROUNDS} rounds")
        for backend in BACKENDS:
            rounds = [
                [json.loads(run(folder, TIMED, backend, "--feature", feature)) for feature in ("watch={}", "watch=off")]
                for _ in range(ROUNDS)
            ]
            ratios = {name: statistics.median(on[name] / off[name] for on, off in rounds) for name in rounds[0][0]}
            print(f"  {backend}: " + ", ".join(f"{name} {ratio:.2f}" for name, ratio in ratios.items()))
        few, many = diagnosis_seconds(folder, 1_000), diagnosis_seconds(folder, 10_000)
        print(f"Diagnosing 10,000 traces takes {many:.2f} s, {many / few:.1f} times as long as 1,000")


if __name__ == "__main__":
    main()
