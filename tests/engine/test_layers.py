"""The folders of the engine's runtime form layers. They are one library, so the build does not see to that."""

import re
from pathlib import Path

RUNTIME = Path(__file__).parents[2] / "engine/embedded/runtime"
LOWEST_FIRST = ["cpu", "cuda", "core", "graph", "autodiff", "ops", "gpu", "exec", "flow"]


def test_a_folder_includes_only_those_below_it():
    assert {folder.name for folder in RUNTIME.iterdir() if folder.is_dir()} == set(LOWEST_FIRST)
    includes = [
        (str(path.relative_to(RUNTIME)), folder, used)
        for folder in LOWEST_FIRST
        for path in (RUNTIME / folder).rglob("*.*")
        for used in re.findall(r'#include "(?:runtime|\.\.)/(\w+)/', path.read_text())
    ]
    assert includes
    assert [(path, used) for path, own, used in includes if LOWEST_FIRST.index(used) > LOWEST_FIRST.index(own)] == []
