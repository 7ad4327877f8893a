"""Lets the environment's own IPython run the cells, with each line at its place in the notebook."""

from __future__ import annotations

import difflib
import os
import sys
import warnings
from typing import TYPE_CHECKING, Any

import IPython
from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from ..errors import hide_frames

if TYPE_CHECKING:
    from types import CodeType, ModuleType

    from .cells import Notebook

# `%tensorboard` starts a server. The other shell escapes and installers go through `system` or `getoutput`.
PROGRAM_MAGICS = ("pip", "uv", "conda", "mamba", "micromamba", "tensorboard")
SCRIPT_MAGICS = ("script", "sh", "bash", "perl", "ruby", "python", "python2", "python3", "pypy")
TIMED_FILES = ("<timed exec>", "<timed eval>")


def run_with_ipython(notebook: Notebook, main: ModuleType, runs_shell: bool) -> None:
    config = Config({"HistoryManager": {"enabled": False}})
    classes = {"displayhook_class": SilentResult, "compiler_class": Compiler}
    shell = Shell.instance(notebook, runs_shell, config=config, user_module=main, **classes)
    shell.set_hook("show_in_pager", lambda _, data, *rest, **named: print(data["text/plain"]))
    warnings.filterwarnings("ignore", "To exit: use")
    try:
        for start, cell in zip(notebook.starts, notebook.cells):
            shell.run_notebook_cell(start, cell)
    finally:
        notebook.note_skipped("Shell commands and installs", list(shell.not_run), "Add --shell to run them.")
        notebook.note_skipped("Magics that this IPython lacks", list(shell.unknown), "")


class SilentResult(DisplayHook):
    """A cell's last value becomes `_` and is no part of stdout, as in a kernel."""

    def write_output_prompt(self) -> None:
        pass

    def compute_format_data(self, result: Any) -> tuple[dict, dict]:
        return {}, {}


class Compiler(CachingCompiler):
    notebook: Notebook
    # The last text that was given its place in the notebook, and whether it is the last that was parsed.
    placed = ""
    parsed_placed = False

    def cache(self, transformed_code: str, *rest: Any, **named: Any) -> str:
        if transformed_code == self.placed:
            return self.notebook.path
        return super().cache(transformed_code, *rest, **named)

    def ast_parse(self, source: str, filename: str = "<unknown>", symbol: str = "exec") -> Any:
        self.parsed_placed = source == self.placed
        return super().ast_parse(source, self.notebook.path if self.parsed_placed else filename, symbol)

    def __call__(self, source: Any, filename: str, symbol: str, **named: Any) -> CodeType:
        if filename == self.notebook.path or (filename in TIMED_FILES and self.parsed_placed):
            return self.notebook.compile(source, symbol, self.flags)
        return super().__call__(source, filename, symbol, **named)


class Shell(InteractiveShell):
    def __init__(self, notebook: Notebook, runs_shell: bool, **named: Any) -> None:
        # Before IPython 9, setting up runs a magic already.
        self.notebook, self.runs_shell = notebook, runs_shell
        self.not_run: dict[str, None] = {}
        self.unknown: dict[str, None] = {}
        self._start, self._cell = 1, [""]
        self._failure: BaseException | None = None
        super().__init__(**named)
        self.compile.notebook = notebook

    def run_notebook_cell(self, start: int, cell: list[str]) -> None:
        """Raises what ends a kernel's "Run All"."""
        self._start, self._cell, self._failure = start, cell, None
        result = self.run_cell("\n".join(cell), store_history=True)
        error = result.error_before_exec or result.error_in_exec or self._failure
        if error is not None:
            self.notebook.quote_cell(error)
            hide_frames(error, (os.path.dirname(IPython.__file__),))
            raise error

    def transform_cell(self, raw_cell: str) -> str:
        """The cell itself comes through here, and then the body of a magic such as `%%time`."""
        python = super().transform_cell(raw_cell)
        lines = raw_cell.rstrip().split("\n")
        whole = "\n".join(self._cell).rstrip().split("\n")
        if not raw_cell.strip() or _stripped(whole[-len(lines) :]) != _stripped(lines):
            return python
        start = self._start + len(whole) - len(lines)
        self.compile.placed = self.notebook.placed(start, _aligned(python.rstrip().split("\n"), lines))
        return self.compile.placed

    def showtraceback(self, exc_tuple: Any = None, *rest: Any, **named: Any) -> None:
        self._failure = (exc_tuple or sys.exc_info())[1] or self._failure

    def showsyntaxerror(self, *rest: Any, **named: Any) -> None:
        self.showtraceback()

    def showindentationerror(self) -> None:
        self.showtraceback()

    def system(self, cmd: str) -> None:
        if self._may_run("!" + cmd):
            self.system_piped(cmd)

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        if self._may_run("!" + cmd):
            return super().getoutput(cmd, split, depth + 1)
        return SList() if split else ""

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        text = f"%{magic_name} {line}"
        if magic_name in PROGRAM_MAGICS and not self._may_run(text):
            return None
        if not self._knows(self.find_line_magic(magic_name), magic_name, text):
            return None
        return super().run_line_magic(magic_name, line, _stack_depth + 1)

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        text = f"%%{magic_name} {line}"
        if magic_name in SCRIPT_MAGICS and not self._may_run(text):
            return None
        if not self._knows(self.find_cell_magic(magic_name), magic_name, text):
            return None
        return super().run_cell_magic(magic_name, line, cell)

    def var_expand(self, cmd: str, depth: int = 0, *rest: Any, **named: Any) -> str:
        """`$name` is looked up in the notebook's own frame, however many of ours lie between."""
        frame, steps = sys._getframe(), 0
        while frame.f_back and frame.f_code.co_filename != self.notebook.path:
            frame, steps = frame.f_back, steps + 1
        return super().var_expand(cmd, steps, *rest, **named)

    def enable_gui(self, gui: Any = None) -> None:
        """There is no window to keep alive, but `%matplotlib` asks."""

    def init_virtualenv(self) -> None:
        """The interpreter's own packages count, and not those of the terminal's environment."""

    def ask_exit(self) -> None:
        sys.exit(0)

    def _may_run(self, text: str) -> bool:
        if not self.runs_shell:
            self.not_run[self._listed(text)] = None
        return self.runs_shell

    def _knows(self, magic: Any, name: str, text: str) -> bool:
        """A notebook from Colab has magics of its own, such as `%tensorflow_version`."""
        known = magic is not None or name in getattr(self.magics_manager, "lazy_magics", ())
        if not known:
            self.unknown[self._listed(text)] = None
        return known

    def _listed(self, text: str) -> str:
        frame = sys._getframe()
        while frame.f_back and frame.f_code.co_filename != self.notebook.path:
            frame = frame.f_back
        line = frame.f_lineno if frame.f_back else self._start
        return f"{self.notebook.place(line)}: {text.strip()[:60]}"


def _stripped(lines: list[str]) -> list[str]:
    return [line.strip() for line in lines]


def _aligned(python: list[str], original: list[str]) -> list[str]:
    """IPython drops blank lines at the top, and joins a magic that goes on over several."""
    blank = next(index for index, line in enumerate(original) if line.strip())
    first = next((index for index, line in enumerate(python) if line.strip()), 0)
    lines, python, original = [""] * blank, python[first:], original[blank:]
    if len(python) >= len(original):
        return lines + python
    matcher = difflib.SequenceMatcher(None, _stripped(original), _stripped(python), autojunk=False)
    for _, start, end, start_of_python, end_of_python in matcher.get_opcodes():
        pending = python[start_of_python:end_of_python]
        for index in range(start, end):
            was_joined = index > start and original[index - 1].endswith("\\") and len(pending) < end - index
            lines.append(pending.pop(0) if pending and not was_joined else "")
        lines += pending
    return lines
