"""Compares random programs on both backends: python -m differential FIRST_SEED COUNT, from tests/ops."""

import os
import sys
from pathlib import Path

from .backends import contradicts_itself, differences, observe, observe_on_tensorflow
from .generator import random_program


def main():
    first, count = map(int, sys.argv[1:])
    build = Path(os.environ.get("TFSCOPE_BUILD", Path(__file__).resolve().parents[3] / "build"))
    environments = Path(os.environ.get("TFSCOPE_ENVS", Path.home() / ".cache/tfscope/envs"))
    folders = os.pathsep.join(str(build / "lib/tfscope" / name) for name in ("standin", "native"))

    seeds = range(first, first + count)
    sources = [random_program(seed) for seed in seeds]
    theirs = observe_on_tensorflow(
        sources, environments / "tensorflow-2.19.1/bin/python", build / "tensorflow-answers.db"
    )
    ours = observe(sources, "/usr/bin/python3", {**os.environ, "PYTHONPATH": folders})
    differing = undecided = 0
    for seed, source, *observations in zip(seeds, sources, ours, theirs):
        if contradicts_itself(observations[1]):
            undecided += 1
        elif found := list(differences(*observations)):
            differing += 1
            print(f"# seed {seed}", source, *found[:3], "", sep="\n")
    print(f"{differing} of {count} programs differ. On {undecided}, TensorFlow's graph contradicts its eager run.")
    return int(differing > 0)


sys.exit(main())
