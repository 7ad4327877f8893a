"""How near the embedded engine's float32 matmul comes to the CPU's peak, on all the cores that it may use.

The peak is a loop of bare multiply-adds on as many threads. The two take turns, so that both meet the same noise.
"""

from __future__ import annotations

import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STANDIN = Path(os.environ.get("TFSCOPE_BUILD", ROOT / "build")) / "lib/tfscope/standin"
ENGINE_PYTHON = "/usr/bin/python3"
THREADS = int(os.environ.get("TFSCOPE_THREADS", len(os.sched_getaffinity(0))))
ROUNDS = 15
# Rows, inner size, columns, and whether each factor is transposed.
PRODUCTS = [
    (1000, 1000, 1000, False, False),
    (997, 1013, 1009, True, True),
    (128, 784, 256, False, False),
    (784, 128, 256, True, False),
    (131, 257, 67, False, True),
]


def peak_rate(library: ctypes.CDLL, pool: ThreadPoolExecutor) -> float:
    start = time.perf_counter()
    operations = sum(pool.map(lambda _: library.multiplyAdd(ctypes.c_long(10**7), ctypes.c_float(0.5)), range(THREADS)))
    return operations / (time.perf_counter() - start)


def measure(peak_library: str) -> None:
    import tensorflow as tf

    library = ctypes.CDLL(peak_library)
    library.multiplyAdd.restype = ctypes.c_double
    print(f"{'product':28}{'GFLOP/s':>9}{'peak':>7}   share of peak on {THREADS} threads: median (quartiles)")
    with ThreadPoolExecutor(THREADS) as pool:
        for rows, inner, columns, flip_a, flip_b in PRODUCTS:
            a = tf.random.normal([inner, rows] if flip_a else [rows, inner])
            b = tf.random.normal([columns, inner] if flip_b else [inner, columns])
            operations = 2 * rows * inner * columns
            repeats = max(2, 4 * 10**9 // operations)
            rates, peaks = [], []
            for _ in range(ROUNDS):
                start = time.perf_counter()
                for _ in range(repeats):
                    tf.matmul(a, b, flip_a, flip_b)
                rates.append(operations * repeats / (time.perf_counter() - start))
                peaks.append(peak_rate(library, pool))
            low, middle, high = statistics.quantiles([rate / peak for rate, peak in zip(rates, peaks)])
            label = f"{rows} x {inner} x {columns} {'NT'[flip_a]}{'NT'[flip_b]}"
            ours, peak = statistics.median(rates) / 1e9, statistics.median(peaks) / 1e9
            print(f"{label:28}{ours:9.0f}{peak:7.0f}   {middle:.0%} ({low:.0%} to {high:.0%})")


def main() -> None:
    if len(sys.argv) > 1:
        return measure(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/peak.so"
        flags = ["-O3", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"]
        subprocess.run(["c++", *flags, str(Path(__file__).with_name("peak.cpp")), "-o", library], check=True)
        environment = {**os.environ, "PYTHONPATH": str(STANDIN), "TFSCOPE_THREADS": str(THREADS)}
        subprocess.run([ENGINE_PYTHON, __file__, library], env=environment, check=True)


if __name__ == "__main__":
    main()
