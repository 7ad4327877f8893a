"""How the window copes with very large sessions, at 1920x1080 and drawn offscreen.

A frame is a key press and the repaint that follows, at every zoom from the whole run down to 20 µs. It shows the
spans in hand at once; "detail" is the time until those of the new zoom have been read and drawn as well.
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TFSCOPE_BUILD", ROOT / "build")) / "test-bin/timeline_bench"
# Calls, ops in each call, and traces.
SESSIONS = {"10 million spans": (250_000, 39, 1), "a million calls, 10,000 traces": (1_000_000, 0, 10_000)}


def p95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20)[-1]


def show(name: str, value: float, unit: str, target: float | None = None) -> None:
    against = f"  {value / target:5.2f}x the limit of {target:g} {unit}" if target else ""
    print(f"  {name:24}{value:8.1f} {unit}{against}")


def main() -> None:
    for name, shape in SESSIONS.items():
        with tempfile.TemporaryDirectory() as folder:
            environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen", "XDG_RUNTIME_DIR": folder}
            session = Path(folder) / "large.tfscope"
            subprocess.run([str(PROGRAM), "write", str(session), *map(str, shape)], env=environment, check=True)
            result = json.loads(subprocess.check_output([PROGRAM, "view", session], env=environment))
            print(f"{name} ({session.stat().st_size / 1e6:.0f} MB, {len(result['frames_ms'])} frames)")
        show("opening", result["open_ms"], "ms", 1000)
        show("all pages ready", result["idle_ms"], "ms")
        show("longest stall in that", result["stall_ms"], "ms")
        show("peak memory", result["peak_mb"], "MB", 500)
        show("95% of frames", p95(result["frames_ms"]), "ms", 16)
        show("95% of detail", p95(result["details_ms"]), "ms")


if __name__ == "__main__":
    main()
