"""What recording memory costs on real TensorFlow, and how the reported peak compares with the kernel's.

The watcher holds the interpreter's lock, so all the time that it takes is counted against the script. That share is far
below the noise between two processes, which is why it is timed from inside.
"""

from __future__ import annotations

import argparse
import gc
import importlib
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
# Bytes that are kept for each millisecond of the run.
GROWTH = {"level": 0, "leaking": 50_000}


def work(growth: int, seconds: float) -> None:
    sys.path.insert(0, str(ROOT / "tests/cases/workloads"))
    step = importlib.import_module("mlp_train_step").build(importlib.import_module("tensorflow").function)
    watch = next(each for each in gc.get_objects() if type(each).__name__ == "MemoryWatch")
    ticked, spent = watch.ticked, [0.0]

    def timed(*arguments: Any) -> None:
        start = time.thread_time()
        ticked(*arguments)
        spent[0] += time.thread_time() - start

    watch.ticked = timed
    kept: list[bytes] = []
    start = time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        step()
        while growth and len(kept) < 1000 * elapsed:
            kept.append(b"x" * growth)
    print(spent[0] / elapsed, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--work", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.work is not None:
        work(options.work, options.seconds)
        return
    from compare import PYTHON, TFSCOPE

    for name, growth in GROWTH.items():
        with tempfile.TemporaryDirectory() as folder:
            session = f"{folder}/bench.tfscope"
            run = [str(TFSCOPE), "run", __file__, "-q", "-o", session, "--python", str(PYTHON), "--"]
            output = subprocess.check_output(
                [*run, f"--work={growth}", f"--seconds={options.seconds}"], stderr=subprocess.DEVNULL
            )
            share, kernel_peak = map(float, output.split())
            memory = json.loads(subprocess.check_output([TFSCOPE, "report", session, "--format", "json"]))["memory"]
        print(
            f"{name}: the watcher's share of the run {share:.2%} (target under 1%); "
            f"reported peak over the kernel's {memory['peak_bytes'] / kernel_peak:.3f} (target 0.9 to 1.1)"
        )


if __name__ == "__main__":
    main()
