"""How close the times per call of `tfscope compare` are to those that a workload measures with no tfscope."""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TFSCOPE = ROOT / "build/bin/tfscope"
ENVIRONMENTS = Path(os.environ.get("TFSCOPE_ENVS", Path.home() / ".cache/tfscope/envs"))
PYTHON = ENVIRONMENTS / "tensorflow-2.19.1/bin/python"
MODES = ("graph", "eager")


def output_of(*command: str | Path) -> Any:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def one_round(script: Path, session: Path) -> tuple[dict[str, float], dict[str, Any]]:
    alone = {"graph": json.loads(output_of(PYTHON, script))["us_per_iter"]}
    output_of(TFSCOPE, "compare", script, "-q", "-o", session, "--python", PYTHON)
    alone["eager"] = json.loads(output_of(PYTHON, script, "--mode", "eager"))["us_per_iter"]
    (function,) = json.loads(output_of(TFSCOPE, "report", session, "--format", "json"))["functions"]
    return alone, function["comparison"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=["tiny_call", "rnn_loop", "mlp_train_step"])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print("Reported time over that measured alone, on TensorFlow: the median, then each round")
    for name in options.workloads:
        with tempfile.TemporaryDirectory() as folder:
            script = ROOT / f"tests/cases/workloads/{name}.py"
            rounds = [one_round(script, Path(folder, "bench.tfscope")) for _ in range(options.rounds)]
        print(f"{name}: {', '.join(compared['verdict'] for _, compared in rounds)}")
        for mode in MODES:
            ratios = [compared[f"{mode}_us"] / alone[mode] for alone, compared in rounds]
            print(f"  {mode}  {statistics.median(ratios):.2f}  ({', '.join(f'{ratio:.2f}' for ratio in ratios)})")


if __name__ == "__main__":
    main()
