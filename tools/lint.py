"""Runs clang-format, clang-tidy, ruff and mypy over the project. Use it through `./dev lint`."""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "tfscope/tidy"
SOURCE_FOLDERS = ("app", "engine", "views", "tests", "tools")
GENERATED = re.compile(r"\.pb\.cc$|_autogen/|/qrc_[^/]*$|\.cu$")


def cpp_files() -> list[Path]:
    files = (path for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*"))
    return sorted(path for path in files if path.suffix in (".cpp", ".h", ".cu", ".cuh"))


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT).returncode == 0


def fingerprint(entry: dict[str, str]) -> str:
    """Of all that clang-tidy would see of a unit, so that one which has passed is not checked again."""
    words = shlex.split(entry["command"])
    del words[words.index("-o") : words.index("-o") + 2]
    text = subprocess.run([*words, "-E", "-C"], cwd=entry["directory"], capture_output=True).stdout
    text += shlex.join(words).encode() + (ROOT / ".clang-tidy").read_bytes()
    return hashlib.sha256(text.replace(bytes(ROOT), b"")).hexdigest()


def tidy_unit(entry: dict[str, str]) -> bool:
    stamp = PASSED / fingerprint(entry)
    if stamp.exists():
        return True
    ours = f"^{re.escape(str(ROOT))}/({'|'.join(SOURCE_FOLDERS)}|build/include)/"
    # The compiler's warnings are the build's business, and some of GCC's are unknown to clang.
    command = ["clang-tidy", "--quiet", f"-p={BUILD}", f"--header-filter={ours}", "--extra-arg=-w", entry["file"]]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        print(done.stdout or done.stderr, flush=True)
    else:
        stamp.touch()
    return done.returncode == 0


def tidy(patterns: list[str]) -> bool:
    """Checks the units that the build compiles. In a unity build these are batches, which is several times faster."""
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    units = {entry["file"]: entry for entry in entries if not GENERATED.search(entry["file"])}
    chosen = [entry for file, entry in units.items() if not patterns or any(pattern in file for pattern in patterns)]
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(tidy_unit, chosen))
    print(f"clang-tidy: {sum(results)} of {len(results)} units are clean")
    return bool(results) and all(results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", action="store_true", help="format the code instead")
    parser.add_argument("--tidy", nargs="+", metavar="TEXT", help="only clang-tidy, on units whose path has TEXT")
    options = parser.parse_args()
    python = (sys.executable, "-m")
    if options.format:
        results = [succeeds("clang-format", "-i", *cpp_files()), succeeds(*python, "ruff", "format")]
    elif options.tidy:
        results = [tidy(options.tidy)]
    else:
        results = [
            succeeds("clang-format", "--dry-run", "--Werror", *cpp_files()),
            succeeds(*python, "ruff", "check"),
            succeeds(*python, "ruff", "format", "--check"),
            succeeds(*python, "mypy"),
            tidy([]),
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
