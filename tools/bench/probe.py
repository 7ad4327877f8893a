"""What the default recording costs a program on real TensorFlow.

A plain and a recorded process take turns at batches of calls, so that both meet the same noise. A batch is long
enough to include the profiler's stretches. The recorded process rests while the other works, so it samples about
twice as often per call as it would alone.
"""

from __future__ import annotations

import argparse
import importlib
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TFSCOPE = Path(os.environ.get("TFSCOPE_BUILD", ROOT / "build")) / "bin/tfscope"
PYTHON = Path(os.environ.get("TFSCOPE_ENVS", Path.home() / ".cache/tfscope/envs")) / "tensorflow-2.19.1/bin/python"
TARGETS = {"tiny_call": 1.10, "mlp_train_step": 1.05, "compiled_call": 1.03}
BATCH_SECONDS = 0.2
WARM_TIMED_CALLS = """
    SELECT start_ns FROM call WHERE flags = 16 AND id IN (SELECT call FROM op) AND start_ns > (
        SELECT min(start_ns) FROM (SELECT start_ns FROM call ORDER BY start_ns LIMIT -1 OFFSET 20))
    ORDER BY start_ns"""


def serve(workload: str) -> None:
    """Makes as many calls as each line of stdin asks for, and prints the seconds per call."""
    sys.path.insert(0, str(ROOT / "tests/cases/workloads"))
    step = importlib.import_module(workload).build(importlib.import_module("tensorflow").function)
    for line in sys.stdin:
        start = time.perf_counter()
        for _ in range(int(line)):
            result = step()
        result.numpy()
        print((time.perf_counter() - start) / int(line), flush=True)


def batch(process: subprocess.Popen[str], calls: int) -> float:
    assert process.stdin and process.stdout
    print(calls, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def measure_pair(workload: str, rounds: int, session: Path) -> list[tuple[float, float]]:
    """Seconds per call, plain and recorded, in each round."""
    script = [__file__, "--serve", workload]
    commands = [
        [str(PYTHON), *script],
        [str(TFSCOPE), "run", script[0], "-q", "-o", str(session), "--python", str(PYTHON), "--", *script[1:]],
    ]
    environment = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "2"}
    plain, recorded = (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)
        for command in commands
    )
    for process in (plain, recorded):
        batch(process, 20)
    calls = int(BATCH_SECONDS / batch(plain, 50)) + 1
    times = []
    for number in range(rounds):
        order = (plain, recorded) if number % 2 else (recorded, plain)
        taken = {process: batch(process, calls) for process in order}
        times.append((taken[plain], taken[recorded]))
    for process in (plain, recorded):
        process.communicate()
    return times


def sampling(session: Path) -> tuple[int, int]:
    """How many warm calls have op times, and in how many tenths of the calls' span they lie."""
    connection = sqlite3.connect(session)
    starts = [start for (start,) in connection.execute(WARM_TIMED_CALLS)]
    first, last = connection.execute("SELECT min(start_ns), max(start_ns) FROM call WHERE flags = 0").fetchone()
    connection.close()
    return len(starts), len({min(9, max(0, 10 * (start - first) // (last - first))) for start in starts})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(TARGETS))
    parser.add_argument("--pairs", type=int, default=3, help="of processes, which differ by a few percent by chance")
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        serve(options.serve)
        return
    for workload in options.workloads:
        times, sampled = [], []
        for _ in range(options.pairs):
            with tempfile.TemporaryDirectory() as folder:
                times += measure_pair(workload, options.rounds, Path(folder, "bench.tfscope"))
                sampled.append(sampling(Path(folder, "bench.tfscope")))
        low, middle, high = statistics.quantiles([recorded / plain for plain, recorded in times], n=4)
        calls, tenths = min(sampled)
        print(
            f"{workload}: recorded / plain {middle:.3f}x (quartiles {low:.2f} to {high:.2f}; "
            f"target {TARGETS.get(workload, 'none')}), plain {statistics.median(t for t, _ in times) * 1e6:.0f} us; "
            f"op times for at least {calls} warm calls a run, in {tenths} of its 10 tenths"
        )


if __name__ == "__main__":
    main()
