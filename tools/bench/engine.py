"""The embedded engine, with default recording on, beside plain TensorFlow: `./dev bench engine`.

Each side is one long-lived process. They take turns at each workload, so that a busy moment of the machine hits all of
them alike, and every ratio comes from one round. `--only NAME` and `--rounds N` shorten a run.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TFSCOPE_BUILD", ROOT / "build"))
ENVIRONMENTS = Path(os.environ.get("TFSCOPE_ENVS", Path.home() / ".cache/tfscope/envs"))
TENSORFLOW = str(ENVIRONMENTS / "tensorflow-2.19.1/bin/python")
WORKLOADS = ROOT / "tests/cases/workloads"
QUIET = {"TF_CPP_MIN_LOG_LEVEL": "3"}

# TensorFlow's time over ours, in graph mode and in eager mode.
TARGETS = {
    "tiny_call": (50, 20),
    "retrace_storm": (30, 10),
    "trace_big_graph": (30, 10),
    "scalar_loop": (20, 10),
    "rnn_loop": (3, 10),
    "elementwise_chain": (1.5, 1),
    "mlp_train_step": (1.3, 2),
    "attention_block": (1, 1),
    "conv_step": (1, 1),
    "matmul_1000": (1, 1),
}

SERVER = """
import gc, os, runpy, sys
for line in sys.stdin:
    sys.argv = line.split("\\t")[:-1]
    sys.path[0] = os.path.dirname(sys.argv[0])
    runpy.run_path(sys.argv[0], run_name="__main__")
    gc.collect()
    sys.stdout.flush()
"""

CACHE = """
import json, sys, time
import tensorflow as tf
x = tf.ones([3])
def seconds(count, action):
    start = time.perf_counter()
    for i in range(count):
        action(i)
    return (time.perf_counter() - start) / count
small, large = tf.function(lambda x, n: x + 1), tf.function(lambda x, n: x + 1)
seconds(10, lambda i: small(x, i))
misses = [seconds(1000, lambda i: large(x, 1000 * batch + i)) for batch in range(10)]
hits = [[seconds(20000, lambda i: f(x, i % 10)) for f in (small, large)] for _ in range(7)]
print(json.dumps({"hit": sorted(b / a for a, b in hits), "miss": misses[-1] / misses[1]}))
"""

CALLS = """
import os, sys, time
import tensorflow as tf
f, x = tf.function(lambda x: x + 1), tf.ones([3])
for _ in range(int(sys.argv[1])):
    f(x)
time.sleep(0.5)
for pid in (os.getpid(), os.getppid()):
    print(next(line.split()[1] for line in open(f"/proc/{pid}/status") if line.startswith("VmHWM")))
"""


def recorded(script: Path, folder: Path) -> list[str]:
    session = folder / f"{script.stem}.tfscope"
    return [
        str(BUILD / "bin/tfscope"),
        "run",
        str(script),
        "-q",
        "-o",
        str(session),
        "--backend",
        "embedded",
        "--python",
        "/usr/bin/python3",
    ]


def written(folder: Path, name: str, text: str) -> Path:
    (folder / name).write_text(text)
    return folder / name


class Side:
    """A process that runs workloads on request."""

    def __init__(self, command: Sequence[str], **environment: str) -> None:
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            env=os.environ | QUIET | environment,
        )

    def measure(self, workload: str, mode: str, seconds: float) -> tuple[float, float]:
        """Microseconds per iteration, and the checksum."""
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(f"{WORKLOADS / workload}.py\t--mode\t{mode}\t--seconds\t{seconds}\t\n")
        self._process.stdin.flush()
        line = self._process.stdout.readline()
        if not line:
            raise SystemExit(f"{workload} failed in {mode} mode under {self._process.args!r}")
        report = json.loads(line)
        return report["us_per_iter"], report["checksum"]

    def close(self) -> None:
        self._process.communicate()


def spread(values: Sequence[float], digits: int = 2) -> str:
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def compare_workloads(ours: Side, theirs: Sequence[Side], options: argparse.Namespace) -> bool:
    print("| Workload | Mode | Ours, µs | TensorFlow, µs | Ratio | Target | Checksum |\n|---|---|--:|--:|--:|--:|---|")
    all_agree = True
    for workload in options.only or TARGETS:
        for mode, target in zip(("graph", "eager"), TARGETS[workload]):
            rounds = [
                [side.measure(workload, mode, options.seconds) for side in (ours, *theirs)]
                for _ in range(options.rounds)
            ]
            mine = [results[0][0] for results in rounds]
            best = [min(micros for micros, _ in results[1:]) for results in rounds]
            agree = all(math.isclose(results[0][1], results[1][1], rel_tol=1e-3) for results in rounds)
            all_agree &= agree
            ratios = spread([b / a for a, b in zip(mine, best)])
            times = f"{statistics.median(mine):,.1f} | {statistics.median(best):,.0f}"
            print(
                f"| {workload} | {mode} | {times} | {ratios} | {target} | {'same' if agree else 'DIFFERS'} |",
                flush=True,
            )
    return all_agree


def recording_cost(ours: Side, unrecorded: Side, options: argparse.Namespace) -> None:
    def pairs(workload: str) -> list[list[float]]:
        # These differences are smaller than a shared machine's noise, so they take many short rounds.
        return [
            [side.measure(workload, "graph", 0)[0] for side in (ours, unrecorded)] for _ in range(7 * options.rounds)
        ]

    print(f"| Recording, µs more per call | {spread([a - b for a, b in pairs('tiny_call')])} | at most 1 |")
    print(f"| Recording, on mlp_train_step | {spread([a / b for a, b in pairs('mlp_train_step')])} | at most 1.03 |")


def whole_process(command: Sequence[str]) -> tuple[float, int]:
    """Seconds, and the peak memory in KiB of the largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | QUIET)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss


def start_up(folder: Path, rounds: int) -> None:
    sample = sorted((ROOT / "samples").glob("*.py"))[0]
    runs = [(whole_process(recorded(sample, folder)), whole_process([TENSORFLOW, str(sample)])) for _ in range(rounds)]
    print(f"| First sample, TensorFlow's time over ours | {spread([b[0] / a[0] for a, b in runs], 1)} | 15 |")
    print(f"| First sample, TensorFlow's memory over ours | {spread([b[1] / a[1] for a, b in runs], 1)} | 5 |")


def scaling(folder: Path) -> None:
    cache = json.loads(subprocess.check_output(recorded(written(folder, "cache.py", CACHE), folder)))
    print(f"| A hit among 10,000 traces over one among 10 | {spread(cache['hit'])} | at most 1.5 |")
    print(f"| The tenth thousand of misses over the second | {cache['miss']:.2f} | about 1 |")
    command = recorded(written(folder, "calls.py", CALLS), folder)
    few, many = (subprocess.check_output([*command, "--", str(calls)]).split() for calls in (600_000, 6_000_000))
    for name, before, after in zip(("worker", "recorder"), few, many):
        print(f"| Memory of the {name}, with ten times the calls | {int(after) / int(before):.2f} | 1 |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=list(TARGETS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        server = written(folder, "server.py", SERVER)
        ours = Side(recorded(server, folder))
        unrecorded = Side(["/usr/bin/python3", str(server)], PYTHONPATH=str(BUILD / "lib/tfscope/standin"))
        theirs = [Side([TENSORFLOW, str(server)], TF_ENABLE_ONEDNN_OPTS=setting) for setting in "01"]
        agree = compare_workloads(ours, theirs, options)
        print("\n| Measure | Result | Target |\n|---|--:|--:|")
        recording_cost(ours, unrecorded, options)
        for side in (ours, unrecorded, *theirs):
            side.close()
        start_up(folder, options.rounds)
        scaling(folder)
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
