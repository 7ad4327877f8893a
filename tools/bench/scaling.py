"""That ten times the input takes about ten times as long, and what recording many children costs the recorder."""

from __future__ import annotations

import os
import subprocess
import tempfile
import time
from pathlib import Path

from probe import TFSCOPE

LONG_LIST = """
import tensorflow as tf
count = tf.function(lambda ids: tf.constant(1.0))
for start in range(6):
    count(list(range(start, start + %d)))
"""
FUNCTION = "@tf.function\ndef f{0}(x):\n    return x + {0} if x > 0 else x\nf{0}(one)\n"
STORM = """
import tensorflow as tf
pair = tf.function(lambda a, b: a, autograph=False)
for n in range(%d):
    pair(n, -n)
"""
CHILDREN = """
import multiprocessing, time

def work(_):
    import tensorflow as tf
    step, x = tf.function(lambda x: tf.tanh(x @ x)), tf.ones([32, 32])
    end = time.monotonic() + 15
    while time.monotonic() < end:
        step(x)
        time.sleep(0.005)

if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(16) as pool:
        pool.map(work, range(16), 1)
"""
RUN = [str(TFSCOPE), "run", "bench.py", "-q", "--backend", "embedded", "--python", "/usr/bin/python3"]


def many_functions(count: int) -> str:
    return "import tensorflow as tf\none = tf.constant(1)\n" + "".join(map(FUNCTION.format, range(count)))


def seconds_of_each_command(folder: str, source: str) -> tuple[list[float], int]:
    Path(folder, "bench.py").write_text(source)
    seconds = []
    for command in (RUN, [TFSCOPE, "fix", "bench.tfscope"], [TFSCOPE, "report", "bench.tfscope", "--format", "json"]):
        start = time.perf_counter()
        output = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
        seconds.append(time.perf_counter() - start)
    return seconds, len(output)


def recorder_with_children(folder: str) -> None:
    Path(folder, "bench.py").write_text(CHILDREN)
    start, recorder = time.perf_counter(), subprocess.Popen(RUN, cwd=folder)
    ticks = peak_kb = 0
    while os.waitid(os.P_PID, recorder.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
        ticks = sum(map(int, Path(f"/proc/{recorder.pid}/stat").read_text().split()[13:15]))
        status = Path(f"/proc/{recorder.pid}/status").read_text()
        peak_kb = int(status.partition("VmHWM:")[2].split()[0]) if "VmHWM" in status else peak_kb
        time.sleep(0.1)
    recorder.wait()
    share = ticks / os.sysconf("SC_CLK_TCK") / (time.perf_counter() - start)
    print(
        f"16 children, each with a call every 5 ms: the recorder takes {share:.1%} of a core and {peak_kb // 1000} MB"
    )


def main() -> None:
    cases = {
        "A list of 100,000 numbers as an argument": (LONG_LIST % 100_000, LONG_LIST % 1_000_000),
        "1,000 functions in a file": (many_functions(1000), many_functions(10_000)),
        "1,000 traces of a function": (STORM % 1000, STORM % 10_000),
    }
    with tempfile.TemporaryDirectory() as folder:
        recorder_with_children(folder)
        print("| At ten times the size, over | run | fix | report | Its JSON |")
        for name, (small, big) in cases.items():
            (few, _), (many, size) = seconds_of_each_command(folder, small), seconds_of_each_command(folder, big)
            cells = " | ".join(f"{b / a:.1f} ({b:.2f} s)" for a, b in zip(few, many, strict=True))
            print(f"| {name} | {cells} | {size / 1e6:.2f} MB |", flush=True)


if __name__ == "__main__":
    main()
