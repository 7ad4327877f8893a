"""What the default recording costs a program on real TensorFlow.

Three processes meet the same noise: a plain one, a second plain one as the control, and a recorded one. They take short
turns in a changing order. A trace is too long for a turn, so for those all three run at once on one core, and their
processor time counts. Two processes differ by chance, so it is all done again with new ones, and the interval is that
of the mean over those groups.
"""

from __future__ import annotations

import argparse
import collections
import itertools
import json
import math
import os
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
TFSCOPE = Path(os.environ.get("TFSCOPE_BUILD", ROOT / "build")) / "bin/tfscope"
ENVIRONMENTS = Path(os.environ.get("TFSCOPE_ENVS", Path.home() / ".cache/tfscope/envs"))
TURN_SECONDS = 0.03
# Student's t at 95%, by degrees of freedom.
T_95 = (math.inf, 12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26)


# By the row's name and target, each side's figure.
Rows = dict[tuple[str, float], dict[str, float]]


class Seconds(NamedTuple):
    elapsed: float
    processor: float = 0


class Work(NamedTuple):
    name: str
    target: float
    turns: int


TRACES = [Work("transformer", 1.15, 2), Work("keras_application", 1.15, 2)]
# Each set has processes of its own.
SETS = {
    "calls": (
        "tensorflow-2.19.1",
        [
            Work("tiny_call", 1.03, 78),
            Work("mlp_train_step", 1.02, 102),
            Work("compiled_call", 1.03, 60),
            Work("eager_op", 1.10, 36),
        ],
    ),
    "traces-3.11": ("tensorflow-2.19.1", TRACES),
    "traces-3.13": ("tensorflow-2.21", TRACES),
    "fit": ("tensorflow-2.19.1", [Work("keras_fit", 1.03, 0)]),
}
FIT_SECONDS = 30
# Whether malloc returns a step's buffers to the system is settled by chance in each process, and is worth several per
# cent of a call. A fit runs without this, since its memory is measured.
STEADY_MALLOC = ["env", f"MALLOC_MMAP_THRESHOLD_={32 << 20}", f"MALLOC_TRIM_THRESHOLD_={1 << 30}"]


class Server:
    def __init__(self, command: list[str], seed: int) -> None:
        environment = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3", "PYTHONHASHSEED": str(seed)}
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True, env=environment
        )

    def send(self, work: str, count: int = 1, how: str = "") -> None:
        assert self.process.stdin
        print(work, count, how, file=self.process.stdin, flush=True)

    def receive(self) -> Seconds:
        assert self.process.stdout
        return Seconds(*map(float, self.process.stdout.readline().split()))

    def ask(self, work: str, count: int = 1, how: str = "") -> float:
        self.send(work, count, how)
        return self.receive().elapsed


class Group:
    def __init__(self, python: str, session: Path, seed: int, options: list[str], launcher: list[str]) -> None:
        script = str(Path(__file__).with_name("probe_server.py"))
        recorded = [str(TFSCOPE), "run", script, "-q", "-o", str(session), "--python", python, *options]
        commands = {"plain": [python, script], "control": [python, script], "recorded": recorded}
        self.servers = {side: Server(launcher + command, seed) for side, command in commands.items()}
        self._session = session

    def finish(self) -> dict[str, Any]:
        for server in self.servers.values():
            server.process.communicate()
        report = json.loads(subprocess.check_output([TFSCOPE, "report", self._session, "--format", "json"]))
        if not report["complete"]:
            raise SystemExit("The recording broke off, so its cost was not measured.")
        return report


def take_turns(servers: dict[str, Server], work: Work) -> dict[str, float]:
    """The total seconds of each side. A fit is measured whole, with its first trace; the others once they are warm."""
    for server in servers.values():
        server.ask(work.name, 100 if work.turns else 0)
    count = math.ceil(TURN_SECONDS / servers["plain"].ask(work.name, 50) * 50) if work.turns else 1
    seconds: dict[str, float] = collections.defaultdict(float)
    for turn, order in enumerate(itertools.cycle(itertools.permutations(servers))):
        if turn == work.turns if work.turns else seconds["plain"] >= FIT_SECONDS:
            break
        for side in order:
            seconds[side] += servers[side].ask(work.name, count)
    return seconds


def profiler_ratio(server: Server, work: Work) -> float:
    """TensorFlow's own profiler at its defaults, without the time that it takes to save a profile."""
    count = math.ceil(TURN_SECONDS / server.ask(work.name, 50) * 50) if work.turns else 1
    times = [(server.ask(work.name, count, "profiled"), server.ask(work.name, count)) for _ in range(8)]
    return sum(on for on, _ in times) / sum(off for _, off in times)


def measure_in_turns(group: Group, works: list[Work]) -> Rows:
    rows = {(work.name, work.target): take_turns(group.servers, work) for work in works}
    if not works[0].turns:
        rows["peak memory", 1.03] = {side: server.ask("peak_memory") for side, server in group.servers.items()}
    for work in works:
        seconds = rows[work.name, work.target]
        seconds["profiler"] = seconds["plain"] * profiler_ratio(group.servers["control"], work)
    group.finish()
    return rows


def trace_at_once(servers: dict[str, Server], work: Work) -> dict[str, Seconds]:
    for side, server in servers.items():
        server.send(work.name, 1, "profiled" if side == "profiler" else "")
    return {side: server.receive() for side, server in servers.items()}


def measure_traces(group: Group, works: list[Work]) -> Rows:
    rows: Rows = {}
    elapsed = {}
    for work in works:
        _, *turns = (trace_at_once(group.servers, work) for _ in range(work.turns + 1))
        seconds = {side: sum(turn[side].processor for turn in turns) for side in group.servers}
        pair = trace_at_once({"plain": group.servers["plain"], "profiler": group.servers["control"]}, work)
        seconds["profiler"] = seconds["plain"] * pair["profiler"].processor / pair["plain"].processor
        rows[work.name, work.target] = seconds
        elapsed[work] = sum(turn["recorded"].elapsed for turn in turns)
    functions = group.finish()["functions"]
    reported = (each["traces"][0]["trace_us"] / 1e6 for each in functions if each["name"] == "train")
    for work in works:
        # The report's time passed on a shared core, so it is scaled as the whole trace's is.
        share = sum(list(itertools.islice(reported, work.turns + 1))[1:]) / elapsed[work]
        seconds = rows[work.name, work.target]
        rows[f"{work.name}, as reported", 1.15] = {"plain": seconds["plain"], "recorded": share * seconds["recorded"]}
    return rows


def measure(name: str, groups: int, options: list[str]) -> None:
    environment, works = SETS[name]
    python = str(ENVIRONMENTS / environment / "bin/python")
    cores = sorted(os.sched_getaffinity(0))[:groups] if works is TRACES else [0]

    def measure_group(seed: int) -> Rows:
        launcher = ["taskset", "-c", str(cores[seed % len(cores)])] if works is TRACES else []
        launcher += STEADY_MALLOC if name == "calls" else []
        with tempfile.TemporaryDirectory() as folder:
            group = Group(python, Path(folder, "bench.tfscope"), seed, options, launcher)
            return (measure_traces if works is TRACES else measure_in_turns)(group, works)

    with ThreadPoolExecutor(len(cores)) as pool:
        batches = (range(first, min(first + len(cores), groups)) for first in range(0, groups, len(cores)))
        results = [rows for seeds in batches for rows in pool.map(measure_group, seeds)]
    for row in results[0]:
        cells = [
            spell([rows[row][side] / rows[row]["plain"] for rows in results if side in rows[row]])
            for side in ("recorded", "control", "profiler")
        ]
        print(f"| {name}: {row[0]} | {cells[0]} | {row[1]:.2f} | {cells[1]} | {cells[2]} |", flush=True)


def spell(ratios: list[float]) -> str:
    if len(ratios) < 2:
        return "".join(f"{ratio:.3f}" for ratio in ratios)
    margin = T_95[min(len(ratios), len(T_95)) - 1] * statistics.stdev(ratios) / math.sqrt(len(ratios))
    return f"{statistics.mean(ratios):.3f} ± {margin:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS), help=", ".join(SETS))
    parser.add_argument("--groups", type=int, help="by default 16 for calls, and otherwise 8")
    parser.add_argument("--run-options", default="", help="more options of `tfscope run`, to see what a part costs")
    options = parser.parse_args()
    print("| Work | Recorded over plain | At most | Plain over plain | TensorFlow's profiler |")
    for name in options.sets:
        measure(name, options.groups or (16 if name == "calls" else 8), options.run_options.split())


if __name__ == "__main__":
    main()
