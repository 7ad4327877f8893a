"""A cell as plain Python, line for line, without IPython's help."""

from __future__ import annotations

import ast
import re
import warnings

MAGIC = re.compile(r"(\s*)(?:[%!?]|[\w\s,.]+=\s*[%!]|[\w.]+\?\??\s*$)")
TIMED_STATEMENT = re.compile(r"(\s*)((?:[\w\s,.]+=\s*)?)(%time\s+)(\S.*)")
# Cell magics whose body is Python that the rest of the notebook may depend on.
PYTHON_CELL_MAGICS = ("%%time", "%%capture", "%%prun")


def without_magics(cell: list[str], keep_columns: bool = False) -> list[str]:
    lines = list(cell)
    first = _first_with_text(lines)
    if lines[first].lstrip().startswith("%%"):
        if lines[first].split()[0] not in PYTHON_CELL_MAGICS:
            return [""] * len(lines)
        lines[first] = ""
        first = _first_with_text(lines)
    indent = lines[first][: len(lines[first]) - len(lines[first].lstrip(" \t"))]
    if indent and not parses(lines):
        # Python counts indentation from a form feed.
        stand_in = indent[:-1] + "\f" if keep_columns else ""
        lines = [stand_in + line[len(indent) :] if line.startswith(indent) else line for line in lines]
    # Only a line that Python refuses is a magic: one inside a string or brackets may start with % too.
    while (index := _first_error(lines)) is not None and (magic := MAGIC.match(lines[index])):
        if timed := TIMED_STATEMENT.match(lines[index]):
            filler = ("" if timed[2] else "0;").ljust(len(timed[3])) if keep_columns else ""
            lines[index] = timed[1] + timed[2] + filler + timed[4]
            continue
        end = index + 1
        while end < len(lines) and lines[end - 1].endswith("\\"):
            end += 1
        lines[index:end] = [magic[1] + ("0" if keep_columns else "pass")] + [""] * (end - index - 1)
    return lines


def for_outline(cell: list[str]) -> list[str]:
    """Python that has every byte of the cell's code at its own offset, so that a fix edits the right one."""
    lines = without_magics(cell, keep_columns=True)
    if not parses(lines):
        lines = [""] * len(lines)
    return [line + " " * (_size(original) - _size(line)) for line, original in zip(lines, cell)]


def parses(lines: list[str]) -> bool:
    return _first_error(lines) is None


def _size(line: str) -> int:
    return len(line.encode(errors="replace"))


def _first_with_text(lines: list[str]) -> int:
    return next((index for index, line in enumerate(lines) if line.strip()), 0)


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
