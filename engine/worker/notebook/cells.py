"""A notebook's code cells, and the one file that they are to tracebacks, AutoGraph and the session."""

from __future__ import annotations
import __future__

import bisect
import itertools
import json
import linecache
import re
import sys
import traceback
from typing import TYPE_CHECKING, Any

from .magics import for_outline, parses, without_magics

if TYPE_CHECKING:
    from types import CodeType

    from ..recording import Recording

FUTURE_FLAGS = __future__.annotations.compiler_flag | __future__.barry_as_FLUFL.compiler_flag
MAX_NOTED = 10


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


class Notebook:
    def __init__(self, path: str, cells: list[list[str]], recording: Recording) -> None:
        self.path = path
        self.cells = cells
        self.recording = recording
        self.starts = list(itertools.accumulate(map(len, cells[:-1]), initial=1))
        self.programs = [without_magics(cell) for cell in cells]
        self._flags = 0
        outlined = (line for cell in cells for line in for_outline(cell))
        text = "".join(line + "\n" for cell in cells for line in cell)
        recording.sites.send_text(path, text, True, self.starts, "".join(line + "\n" for line in outlined))
        # AutoGraph parses the whole file to find a lambda, so a cell that is not Python is blank until it runs.
        self._lines = [
            line + "\n" for program in self.programs for line in (program if parses(program) else [""] * len(program))
        ]
        # linecache never refreshes an entry with no time.
        linecache.cache[path] = (len(text), None, self._lines, path)

    def placed(self, start: int, lines: list[str]) -> str:
        """Makes these the lines that others read from `start` on, and gives a text in which they are there."""
        self._lines[start - 1 : start - 1 + len(lines)] = [line + "\n" for line in lines]
        return "\n" * (start - 1) + "\n".join(lines) + "\n"

    def compile(self, source: Any, mode: str, flags: int) -> CodeType:
        """A `__future__` import holds for the cells after it."""
        code = self.recording.compile(source, self.path, mode, flags=flags | self._flags, dont_inherit=True)
        self._flags |= code.co_flags & FUTURE_FLAGS
        return code

    def quote_cell(self, error: BaseException) -> None:
        """Python quotes the JSON on disk in a syntax error."""
        if isinstance(error, SyntaxError) and error.filename == self.path:
            error.text = linecache.getline(self.path, error.lineno or 0)

    def place(self, line: int) -> str:
        cell = bisect.bisect_right(self.starts, line)
        return f"cell {cell}, line {line - self.starts[cell - 1] + 1}"

    def note_skipped(self, what: str, skipped: list[str], remedy: str) -> None:
        if skipped:
            more = f"; and {len(skipped) - MAX_NOTED} more" if len(skipped) > MAX_NOTED else ""
            self.recording.notice(f"{what} were skipped ({'; '.join(skipped[:MAX_NOTED])}{more}). {remedy}".strip())

    def print_error(self, error: BaseException) -> None:
        text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
        pattern = rf'"{re.escape(self.path)}", line (\d+)'
        sys.stderr.write(re.sub(pattern, lambda match: f'"{self.path}", {self.place(int(match[1]))}', text))
