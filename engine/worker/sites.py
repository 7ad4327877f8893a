"""Places in the user's own code, and the text of the files that they are in."""

from __future__ import annotations

import bisect
import contextlib
import functools
import io
import itertools
import linecache
import os
import sys
import tokenize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import CodeType, FrameType

    from .source.outline import Outline

    Place = tuple[str, int, str]

MAX_SOURCE_BYTES = 16 << 20
# A bigger file is data or generated code, and outlining it would hold up the script's exit.
MAX_OUTLINED_CHARACTERS = 1 << 20
MAX_STACK = 64
FAR_INSTRUCTION = 4096
PACKAGE_FOLDERS = ("/site-packages/", "/dist-packages/")
GO_BETWEENS = ("/autograph/", "/tfscope_worker/", "/util/traceback_utils.py", "/util/deprecation.py")

_line_tables: dict[int, tuple[CodeType, list[int], list[int]]] = {}  # Each keeps the code that its key is of.


class Sites:
    def __init__(self, emit: Callable[..., None], own_folders: Iterable[str]) -> None:
        self._emit = emit
        self._ids: dict[tuple[str, int, str, int], int] = {}
        self._next_id = itertools.count(1)
        self._library_roots = tuple(os.path.join(folder, "") for folder in (*own_folders, os.path.dirname(os.__file__)))
        self.user_roots: tuple[str, ...] = ()
        self._is_user: dict[str, bool] = {}
        self._sent: set[str] = set()
        self.main_file = ""
        self._code: dict[str, str] = {}
        self._outlines: dict[str, Outline] = {}
        self._generated: dict[str, dict[int, Place]] = {}

    def add_user_root(self, path: str) -> None:
        """Counts a folder or file as the user's even if it is among installed packages, as one run with -m may be."""
        self.user_roots += (path if os.path.isfile(path) else os.path.join(path, ""),)
        self._is_user.clear()

    def add_generated(self, file: str, lines: dict[int, Place]) -> None:
        """Maps the lines of a file that AutoGraph wrote to the (file, line, function) that each came from."""
        self._generated[file] = lines

    def is_user_file(self, file: str) -> bool:
        known = self._is_user.get(file)
        if known is None:
            library = (
                file.startswith(("<", *self._library_roots))
                or any(folder in file for folder in PACKAGE_FOLDERS)
                or os.path.basename(file).startswith("__autograph_generated")
                or not (os.path.isabs(file) or os.path.exists(file))
                or _is_installed(file)
            )
            library &= not file.startswith("<ipython-input-")
            known = self._is_user[file] = file in self._sent or file.startswith(self.user_roots) or not library
        return known

    def may_be_users(self, file: str) -> bool:
        """Whether it is the user's, or AutoGraph wrote it, perhaps from theirs."""
        return self.is_user_file(file) or os.path.basename(file).startswith("__autograph_generated")

    def locate(self, frame: FrameType, line: int | None = None) -> Place | None:
        """The (file, line, function) of a frame, if it is in the user's code or was generated from it."""
        code = frame.f_code
        file = code.co_filename
        if self.is_user_file(file):
            return file, line or line_of(frame) or code.co_firstlineno, code.co_name
        lines = self._generated.get(file)
        place = lines.get(line or frame.f_lineno) if lines else None
        return place if place and self.is_user_file(place[0]) else None

    def is_direct_call(self, frame: FrameType | None) -> bool:
        """Whether the frame is the user's, or only AutoGraph and our own hooks lie between it and theirs."""
        while frame is not None and not self.locate(frame):
            if not any(part in frame.f_code.co_filename for part in GO_BETWEENS):
                return False
            frame = frame.f_back
        return frame is not None

    def intern(self, file: str, line: int, function: str, caller: int = 0) -> int:
        key = (file, line, function, caller)
        site = self._ids.get(key)
        if site is None:
            self.send_file(file)
            site = next(self._next_id)
            self._emit("site", id=site, file=file, line=line, function=function, caller=caller)
            self._ids[key] = site
        return site

    def innermost(self, frame: FrameType | None = None) -> int:
        """The site, without callers, of the innermost user frame from `frame` (default: the caller's) outwards."""
        frame = frame or sys._getframe(1)
        while frame is not None:
            place = self.locate(frame)
            if place:
                return self.intern(*place)
            frame = frame.f_back
        return 0

    def stack(self, frame: FrameType | None = None) -> int:
        """As `innermost`, with the user's frames further out as its callers."""
        return self.chain(self.callers(frame or sys._getframe(1)))

    def callers(self, frame: FrameType | None = None) -> list[Place]:
        """The user's frames from `frame` (default: the caller's) outwards, outermost first."""
        frame = frame or sys._getframe(1)
        places: list[Place] = []
        while frame is not None and len(places) < MAX_STACK:
            place = self.locate(frame)
            if place:
                places.append(place)
            frame = frame.f_back
        return places[::-1]

    def chain(self, places: Iterable[Place]) -> int:
        """The site of the last place, called from those before it."""
        site = 0
        for file, line, function in places:
            site = self.intern(file, line, function, site)
        return site

    def places_of(self, site: int) -> list[Place]:
        """The inverse of `chain`. It is slow."""
        keys = {number: key for key, number in list(self._ids.items())}
        places: list[Place] = []
        while site:
            file, line, function, site = keys[site]
            places.insert(0, (file, line, function))
        return places

    def send_text(self, file: str, text: str, main: bool = False, cells: Iterable[int] = (), code: str = "") -> None:
        """`code` is the text as Python, line for line, if the text itself is not."""
        self._sent.add(file)
        self.main_file = file if main else self.main_file
        self._code[file] = code or text
        self._is_user.pop(file, None)
        self._emit("source", file=file, text=text, main=main, cells=list(cells))

    def send_file(self, file: str, main: bool = False) -> None:
        if file in self._sent or not (main or self.is_user_file(file)):
            return
        self._sent.add(file)
        try:
            with open(file, "rb") as stream:
                data = stream.read(MAX_SOURCE_BYTES)
        except OSError:
            # Code that was compiled under a made-up name, as a cell is, may have left its text for tracebacks.
            if text := "".join(linecache.getlines(file)):
                self.send_text(file, text, main)
            return
        self.send_text(file, decode_source(data), main)

    def outline(self, file: str) -> Outline:
        if file not in self._outlines:
            from .source.outline import Outline

            self.send_file(file)
            self._outlines[file] = Outline(file, self._code.get(file, ""))
        return self._outlines[file]

    def send_outlines(self) -> None:
        """Call it at the end, where its time is no part of a trace or a call."""
        from .source.summary import summarize

        for file, code in list(self._code.items()):
            if len(code) <= MAX_OUTLINED_CHARACTERS:
                self._emit("outline", file=file, outline=summarize(self.outline(file)))


def line_of(frame: FrameType) -> int:
    """Python finds `f_lineno` by reading from the start of the code, which is too slow far into a long module."""
    if (instruction := frame.f_lasti) < FAR_INSTRUCTION:
        return frame.f_lineno
    code = frame.f_code
    if id(code) not in _line_tables:
        import dis

        starts = [(offset, line) for offset, line in dis.findlinestarts(code) if line]
        _line_tables[id(code)] = code, [offset for offset, _ in starts], [line for _, line in starts]
    _, offsets, lines = _line_tables[id(code)]
    return lines[bisect.bisect_right(offsets, instruction) - 1]


def _is_installed(file: str) -> bool:
    """Whether an installer put it into a folder of the path, as `pip install --target` does."""
    folders = (os.path.join(folder, "") for folder in sys.path if isinstance(folder, str) and os.path.isabs(folder))
    return any(file[len(folder) :] in _installed_files(folder) for folder in folders if file.startswith(folder))


@functools.cache
def _installed_files(folder: str) -> frozenset[str]:
    files: set[str] = set()
    with contextlib.suppress(OSError):
        for name in os.listdir(folder):
            if name.endswith(".dist-info"):
                with contextlib.suppress(OSError), open(f"{folder}{name}/RECORD", "rb") as record:
                    files.update(os.fsdecode(line.partition(b",")[0]) for line in record if b".py," in line)
    return frozenset(files)


def decode_source(data: bytes) -> str:
    """A script's text with \\n line ends, in the encoding that Python finds for it."""
    try:
        # Python accepts any bytes beside the declaration, and `tokenize` only UTF-8.
        encoding = tokenize.detect_encoding(io.BytesIO(data.decode(errors="ignore").encode()).readline)[0]
    except SyntaxError:  # Python reports it when it compiles the script, which is shown all the same.
        encoding = "utf-8"
    return io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace").read()
