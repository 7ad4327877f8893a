"""How the pages cope with a million steps and with 2,000 layers, at 1920x1080 and drawn offscreen.

"Ready" is from turning to the page until it is filled; the first page's includes opening the session. A frame is a
scroll and the repaint of the whole page.
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TFSCOPE_BUILD", ROOT / "build"))
PYTHON = Path(os.environ.get("TFSCOPE_ENVS", Path.home() / ".cache/tfscope/envs")) / "tensorflow-2.19.1/bin/python"
PAGES = ("overview", "functions", "steps", "layers", "memory", "ops")
DEEP = """
import tensorflow as tf

@tf.function
def step(x):
    for number in range(2000):
        with tf.name_scope(f"layer_{number}"):
            x = tf.tanh(x)
    return x

for _ in range(12):
    step(tf.ones([64, 64]))
"""


def main() -> None:
    program = BUILD / "test-bin/timeline_bench"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen", "XDG_RUNTIME_DIR": name}
        long, deep = folder / "long.tfscope", folder / "deep.tfscope"
        subprocess.run([program, "write", long, "1000000", "0", "1"], env=environment, check=True)
        (folder / "deep.py").write_text(DEEP)
        record = ["run", f"{folder}/deep.py", "--backend", "tensorflow", "--python", str(PYTHON), "--op-timing", "all"]
        subprocess.run([BUILD / "bin/tfscope", *record, "-o", deep], check=True, capture_output=True)
        report = json.loads(subprocess.check_output([BUILD / "bin/tfscope", "report", deep, "--format", "json"]))
        assert len(report["layers"]) == 2000
        for title, session in (("a million steps", long), ("2,000 layers", deep)):
            print(f"{title:16}{'ready':>10}{'longest stall':>16}{'95% of frames':>16}")
            for line in subprocess.check_output([program, "pages", session, *PAGES], env=environment).splitlines():
                page = json.loads(line)
                frames = statistics.quantiles(page["frames_ms"], n=20)[-1]
                print(f"  {page['page']:14}{page['ready_ms']:7.0f} ms{page['stall_ms']:13.0f} ms{frames:13.1f} ms")


if __name__ == "__main__":
    main()
