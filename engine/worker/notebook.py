"""Runs a Jupyter notebook's code cells in order, as one file whose lines are those of the cells, end to end."""

from __future__ import annotations

import ast
import bisect
import builtins
import json
import linecache
import re
import sys
import traceback
import warnings
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .recording import Recording

MAGIC = re.compile(r"(\s*)(?:[%!?]|[\w\s,.]+=\s*[%!]|[\w.]+\?\??\s*$)")
TIMED_STATEMENT = re.compile(r"(\s*(?:[\w\s,.]+=\s*)?)%time\s+(\S.*)")
# Cell magics whose body is Python that the rest of the notebook may depend on.
PYTHON_CELL_MAGICS = ("%%time", "%%capture", "%%prun")
MAX_NOTED = 10


def run(path: str, recording: Recording, namespace: dict[str, Any]) -> None:
    try:
        cells = read_cells(path)
    except (OSError, ValueError) as error:
        recording.emit("refusal", text=f"cannot run {path}: {error}. Open it in Jupyter and save it again.")
        sys.exit(125)
    starts = [1]
    for cell in cells[:-1]:
        starts.append(starts[-1] + len(cell))
    programs = [without_magics(cell) for cell in cells]
    # AutoGraph and tracebacks read source through linecache, which never refreshes an entry with no time.
    lines = [line + "\n" for program in programs for line in program]
    recording.sites.send_text(
        path, "".join(line + "\n" for cell in cells for line in cell), True, starts, "".join(lines)
    )
    _note_skipped(recording, cells, programs)
    linecache.cache[path] = (sum(map(len, lines)), None, lines, path)
    sys.excepthook = lambda kind, error, stack: _print_error(path, starts, error)
    vars(builtins).setdefault("display", print)

    for start, program in zip(starts, programs):
        try:
            code = recording.compile("\n" * (start - 1) + "\n".join(program) + "\n", path, "exec", dont_inherit=True)
        except SyntaxError as error:
            error.text = linecache.getline(path, error.lineno or 0)  # Python quoted the JSON on disk.
            raise
        exec(code, namespace)


def read_cells(path: str) -> list[list[str]]:
    """The lines of each code cell: at least one. Raises ValueError if the file is not a Python notebook."""
    with open(path, encoding="utf-8-sig") as stream:
        try:
            notebook = json.load(stream)
            language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python")
            sources = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
        except json.JSONDecodeError as error:
            raise ValueError(f"it is not a Jupyter notebook, as its JSON breaks at line {error.lineno}") from None
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise ValueError("it is not a Jupyter notebook of format 4") from None
    if not str(language).lower().startswith("python"):
        raise ValueError(f"its language is {language}, not Python")
    return [re.split(r"\r\n?|\n", source.removesuffix("\n")) for source in sources]


def without_magics(cell: list[str]) -> list[str]:
    """The cell as Python, line for line."""
    lines = list(cell)
    first = next((index for index, line in enumerate(lines) if line.strip()), 0)
    if lines[first].startswith("%%"):
        if lines[first].split()[0] not in PYTHON_CELL_MAGICS:
            return [""] * len(lines)
        lines[first] = ""
    # Only a line that Python refuses is a magic: one inside a string or brackets may start with % too.
    while (index := _first_error(lines)) is not None and (magic := MAGIC.match(lines[index])):
        timed = TIMED_STATEMENT.match(lines[index])
        if timed:
            lines[index] = timed[1] + timed[2]
            continue
        end = index + 1
        while end < len(lines) and lines[end - 1].endswith("\\"):
            end += 1
        lines[index:end] = [magic[1] + "pass"] + [""] * (end - index - 1)
    return lines


def _first_error(lines: list[str]) -> int | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse("\n".join(lines))
    except SyntaxError as error:
        return min(error.lineno or 1, len(lines)) - 1
    except ValueError:
        pass  # A null byte, which compiling the cell reports.
    return None


def _note_skipped(recording: Recording, cells: list[list[str]], programs: list[list[str]]) -> None:
    skipped = []
    for number, (cell, program) in enumerate(zip(cells, programs), 1):
        changed = [(index, line.strip()) for index, line in enumerate(cell) if line != program[index]]
        for index, line in changed[:1] if not any(program) else changed:
            if MAGIC.match(line):
                text = "%time (its statement ran)" if TIMED_STATEMENT.match(line) else line[:60]
                skipped.append(f"cell {number}, line {index + 1}: {text}")
    if skipped:
        more = f"; and {len(skipped) - MAX_NOTED} more" if len(skipped) > MAX_NOTED else ""
        recording.notice(f"IPython magics and shell commands were skipped ({'; '.join(skipped[:MAX_NOTED])}{more}).")


def _print_error(path: str, starts: list[int], error: BaseException) -> None:
    def place(match: re.Match[str]) -> str:
        cell = bisect.bisect_right(starts, int(match[1]))
        return f'"{path}", cell {cell}, line {int(match[1]) - starts[cell - 1] + 1}'

    text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    sys.stderr.write(re.sub(rf'"{re.escape(path)}", line (\d+)', place, text))
