"""Draws the pictures of the README and the manual from the samples. Run it on an idle machine: they show times."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("TFSCOPE_BUILD", ROOT / "build"))
PYTHON = Path(os.environ.get("TFSCOPE_ENVS", Path.home() / ".cache/tfscope/envs")) / "tensorflow-2.19.1/bin/python"
# By picture: the sample, the page and the theme.
PICTURES = {
    "start": (None, "start", "light"),
    "graph": ("01_first_graph", "graph", "light"),
    "window": ("03_retrace_by_value", "overview", "light"),
    "findings": ("03_retrace_by_value", "findings", "light"),
    "retraces": ("03_retrace_by_value", "retraces", "light"),
    "timeline": ("10_training_step", "timeline", "dark"),
    "compare": ("06_worth_the_decorator", "compare", "light"),
    "overview": ("11_keras_cnn", "overview", "light"),
    "layers": ("11_keras_cnn", "layers", "light"),
    "steps": ("11_keras_cnn", "steps", "light"),
    "result": ("../tests/cases/field/silent/soil_finetune", "findings", "light"),
    "workers": ("../tests/processes/fixtures/two_workers", "timeline", "light"),
    "memory": ("17_growing_memory", "memory", "light"),
}


def record(sample: str, folder: Path) -> Path:
    session = folder / f"{Path(sample).name}.tfscope"
    if not session.exists():
        command = "compare" if sample == "06_worth_the_decorator" else "run"
        needs_tensorflow = "keras" in sample or "tests" in sample
        backend = ["tensorflow", "--python", str(PYTHON)] if needs_tensorflow else ["embedded"]
        arguments = [command, str((ROOT / f"samples/{sample}.py").resolve()), "--backend", *backend, "-o", str(session)]
        subprocess.run([BUILD / "bin/tfscope", *arguments], check=True, capture_output=True)
    return session


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, **{f"XDG_{kind}_HOME": folder for kind in ("CONFIG", "DATA", "CACHE")}}
        for name in names or PICTURES:
            sample, page, theme = PICTURES[name]
            files = [record(sample, Path(folder))] if sample else []
            picture = f"{ROOT}/docs/images/{name}.png"
            options = ["--view", page, "--theme", theme, "--size", "1440x810", "--screenshot", picture]
            subprocess.run([BUILD / "bin/tfscope-gui", *files, *options], env=environment, check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
