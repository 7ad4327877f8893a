"""Runs the cells where there is no IPython."""

from __future__ import annotations

import ast
import builtins
import inspect
import sys
from typing import TYPE_CHECKING

from .magics import MAGIC, TIMED_STATEMENT

if TYPE_CHECKING:
    from types import ModuleType

    from .cells import Notebook

REMEDY = f"To run the cells as Jupyter does, install IPython: `{sys.executable} -m pip install ipython`."


def run_plainly(notebook: Notebook, main: ModuleType) -> None:
    notebook.note_skipped("IPython magics and shell commands", _skipped(notebook), REMEDY)
    vars(builtins).setdefault("display", print)
    loop = None
    for start, program in zip(notebook.starts, notebook.programs):
        try:
            code = notebook.compile(notebook.placed(start, program), "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            pending = eval(code, vars(main))
            if code.co_flags & inspect.CO_COROUTINE:
                import asyncio

                loop = loop or asyncio.new_event_loop()
                loop.run_until_complete(pending)
        except (SyntaxError, NameError) as error:
            notebook.quote_cell(error)
            notebook.recording.notice(f"The cells ran as plain Python, with no magics and no `get_ipython`. {REMEDY}")
            raise


def _skipped(notebook: Notebook) -> list[str]:
    skipped = []
    for start, cell, program in zip(notebook.starts, notebook.cells, notebook.programs):
        changed = [(index, line.strip()) for index, line in enumerate(cell) if line.strip() != program[index].strip()]
        for index, line in changed[:1] if not any(program) else changed:
            if MAGIC.match(line):
                text = "%time (its statement ran)" if TIMED_STATEMENT.match(line) else line[:60]
                skipped.append(f"{notebook.place(start + index)}: {text}")
    return skipped
