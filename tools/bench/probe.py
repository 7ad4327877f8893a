"""What the default recording costs a program on real TensorFlow.

Three processes take short turns in a changing order, so that all meet the same noise: a plain one, a second plain one
as the control, and a recorded one. Two processes differ by chance, so it is all done again with new ones, and the
interval is that of the mean over those groups.
"""

from __future__ import annotations

import argparse
import collections
import contextlib
import itertools
import json
import math
import os
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
TFSCOPE = Path(os.environ.get("TFSCOPE_BUILD", ROOT / "build")) / "bin/tfscope"
ENVIRONMENTS = Path(os.environ.get("TFSCOPE_ENVS", Path.home() / ".cache/tfscope/envs"))
TURN_SECONDS = 0.03
# Student's t at 95%, by degrees of freedom.
T_95 = (math.inf, 12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26)


class Work(NamedTuple):
    name: str
    target: float
    turns: int
    is_trace: bool = False


TRACES = [Work("transformer", 1.15, 3, True), Work("keras_application", 1.15, 3, True)]
# Each set has processes of its own.
SETS = {
    "calls": (
        "tensorflow-2.19.1",
        [
            Work("tiny_call", 1.03, 120),
            Work("mlp_train_step", 1.02, 120),
            Work("compiled_call", 1.03, 60),
            Work("eager_op", 1.10, 60),
        ],
    ),
    "traces-3.11": ("tensorflow-2.19.1", TRACES),
    "traces-3.13": ("tensorflow-2.21", TRACES),
    "fit": ("tensorflow-2.19.1", [Work("keras_fit", 1.03, 0)]),
}
FIT_SECONDS = 30


class Server:
    def __init__(self, command: list[str], seed: int) -> None:
        environment = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3", "PYTHONHASHSEED": str(seed)}
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True, env=environment
        )

    def ask(self, work: str, count: int = 1, how: str = "") -> float:
        assert self.process.stdin and self.process.stdout
        print(work, count, how, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())


@contextlib.contextmanager
def group(python: str, session: Path, seed: int, options: list[str]) -> Iterator[dict[str, Server]]:
    script = str(Path(__file__).with_name("probe_server.py"))
    recorded = [str(TFSCOPE), "run", script, "-q", "-o", str(session), "--python", python, *options]
    commands = {"plain": [python, script], "control": [python, script], "recorded": recorded}
    servers = {side: Server(command, seed) for side, command in commands.items()}
    try:
        yield servers
    finally:
        for server in servers.values():
            server.process.communicate()


def take_turns(servers: dict[str, Server], work: Work) -> dict[str, float]:
    """The total seconds of each side. A fit is measured whole, with its first trace; the others once they are warm."""
    count = 1
    for server in servers.values():
        server.ask(work.name, 0 if not work.turns else 1 if work.is_trace else 100)
    if work.turns and not work.is_trace:
        count = math.ceil(TURN_SECONDS / servers["plain"].ask(work.name, 50) * 50)
    seconds: dict[str, float] = collections.defaultdict(float)
    for turn, order in enumerate(itertools.cycle(itertools.permutations(servers))):
        if turn == work.turns if work.turns else seconds["plain"] >= FIT_SECONDS:
            break
        for side in order:
            seconds[side] += servers[side].ask(work.name, count)
    return seconds


def profiler_ratio(server: Server, work: Work) -> float:
    """TensorFlow's own profiler at its defaults, without the time that it takes to save a profile."""
    count = 1 if work.is_trace or not work.turns else math.ceil(TURN_SECONDS / server.ask(work.name, 50) * 50)
    turns = range(1 if work.is_trace else 8)
    times = [(server.ask(work.name, count, "profiled"), server.ask(work.name, count)) for _ in turns]
    return sum(on for on, _ in times) / sum(off for _, off in times)


def reported_trace_seconds(session: Path, works: list[Work]) -> dict[str, float]:
    report = json.loads(subprocess.check_output([TFSCOPE, "report", session, "--format", "json"]))
    times = [each["traces"][0]["trace_us"] / 1e6 for each in report["functions"] if each["name"] == "train"]
    rest = iter(times)
    return {work.name: sum(list(itertools.islice(rest, work.turns + 1))[1:]) for work in works if work.is_trace}


def measure(name: str, groups: int, options: list[str]) -> None:
    environment, works = SETS[name]
    python = str(ENVIRONMENTS / environment / "bin/python")
    ratios: dict[tuple[str, float], dict[str, list[float]]] = collections.defaultdict(
        lambda: collections.defaultdict(list)
    )

    def add(row: tuple[str, float], figures: dict[str, float]) -> None:
        for side, figure in figures.items():
            ratios[row][side].append(figure / figures["plain"])

    for seed in range(groups):
        with tempfile.TemporaryDirectory() as folder:
            session = Path(folder, "bench.tfscope")
            with group(python, session, seed, options) as servers:
                taken = {work: take_turns(servers, work) for work in works}
                peaks = {side: server.ask("peak_memory") for side, server in servers.items()}
                for work, seconds in taken.items():
                    profiled = seconds["plain"] * profiler_ratio(servers["control"], work)
                    add((work.name, work.target), {**seconds, "profiler": profiled})
            if name == "fit":
                add(("peak memory", 1.03), peaks)
            reported = reported_trace_seconds(session, works) if works is TRACES else {}
            for work in works if reported else ():
                add(
                    (f"{work.name}, as reported", 1.15),
                    {"plain": taken[work]["plain"], "recorded": reported[work.name]},
                )
    for (row, target), sides in ratios.items():
        cells = [spell(sides[side]) for side in ("recorded", "control", "profiler")]
        print(f"| {name}: {row} | {cells[0]} | {target:.2f} | {cells[1]} | {cells[2]} |", flush=True)


def spell(ratios: list[float]) -> str:
    if len(ratios) < 2:
        return "".join(f"{ratio:.3f}" for ratio in ratios)
    margin = T_95[min(len(ratios), len(T_95)) - 1] * statistics.stdev(ratios) / math.sqrt(len(ratios))
    return f"{statistics.mean(ratios):.3f} ± {margin:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS), help=", ".join(SETS))
    parser.add_argument("--groups", type=int, default=6)
    parser.add_argument("--run-options", default="", help="more options of `tfscope run`, to see what a part costs")
    parser.add_argument("--cpu-time", action="store_true", help="in place of the time elapsed, on a busy machine")
    options = parser.parse_args()
    os.environ["BENCH_CPU_TIME"] = "1" * options.cpu_time
    print("| Work | Recorded over plain | At most | Plain over plain | TensorFlow's profiler |")
    for name in options.sets:
        measure(name, options.groups, options.run_options.split())


if __name__ == "__main__":
    main()
