"""Finds the user's names and attributes that keep much memory alive. It keeps nothing alive itself."""

from __future__ import annotations

import collections
import inspect
import sys
import types
import weakref
from typing import TYPE_CHECKING, Any

from ..source.keepers import Keeper, keepers_of
from ..watch import peek
from .sizes import CONTAINERS, Size, Sizer

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from ..sites import Sites

SMALLEST_BYTES = 1_000_000
FEWEST_UNSIZED = 3
MOST_REPORTED = 12
MAX_DEPTH = 3
# A dict with up to this many names for keys is a record, and each of its values a holder.
MAX_FIELDS = 16
KERAS_LOOPS = ("fit", "evaluate", "predict")


class Root:
    """A name of the user's. The script runs on during a search, so its value is held weakly if it can be."""

    def __init__(self, name: str, value: Any, file: str = "", function: str = "") -> None:
        self.name, self.kind, self.file, self.function = name, type(value), file, function
        try:
            self.value: Callable[[], Any] = weakref.ref(value)
        except TypeError:
            self.value = lambda: value


class HolderSearch:
    def __init__(self, sites: Sites) -> None:
        self._sites = sites
        self._keepers: dict[str, dict[str, list[Keeper]]] = {}
        self._files: list[str] = []
        self._libraries: set[str] = set()
        self._tapes: dict[str, weakref.ref] = {}

    def find(self, frames: list[types.FrameType]) -> list[dict[str, Any]]:
        """`frames` has the innermost of each stack."""
        modules = self._users_modules()
        self._files = [self._file_of(each) for each in modules]
        # Placing reads source files, which lets the script run. So nothing of the script's is held by then.
        found = []
        for holder, (leaf, file, function), is_idle_tape in list(self._measure(self._roots(modules, frames))):
            place = self._place(leaf, file, function)
            if not is_idle_tape or self._is_entered_again(leaf):
                found.append(holder | place)
        found.sort(key=lambda holder: (holder["sort"] == "tapes", holder["bytes"]), reverse=True)
        return found[:MOST_REPORTED]

    def _measure(self, roots: list[Root]) -> Iterator[tuple[dict[str, Any], tuple[str, str, str], bool]]:
        sizer = Sizer(self._is_users)
        named: set[int] = set()
        for root in roots:
            for name, leaf, held in self._holders_in(root.name, root.name, root.value(), MAX_DEPTH, named):
                size, origin = sizer.measure(held), (leaf, root.file, root.function)
                is_many = size.counts[size.sort] >= FEWEST_UNSIZED and _is_unsized(size)
                if size.total >= SMALLEST_BYTES or is_many:
                    yield self._describe(name, held, size), origin, False
                elif size.sort == "tapes" and self._is_same_tape(name, held):
                    yield self._describe(name, held, size), origin, _fields(held).get("_recording") is not True
                del held

    def _users_modules(self) -> list[Any]:
        loaded = sys.modules.copy()
        names = loaded.keys() - self._libraries
        self._libraries.update(name for name in names if not self._file_of(loaded[name]))
        return [loaded[name] for name in sorted(names - self._libraries)]

    def _is_same_tape(self, name: str, tape: Any) -> bool:
        """Whether it is one tape, which had this name in the last search too."""
        if "_persistent" not in _fields(tape):
            return False
        before, self._tapes[name] = self._tapes.get(name), weakref.ref(tape)
        return before is not None and before() is tape

    def _is_entered_again(self, leaf: str) -> bool:
        return any(keeper.adds for keepers in self._keepers.values() for keeper in keepers.get(leaf, ()))

    def _file_of(self, module: Any) -> str:
        """Empty unless it is the user's."""
        if type(module) is not types.ModuleType:
            return ""
        file = vars(module).get("__file__")
        if vars(module).get("__name__") == "__main__":
            return file or self._sites.main_file
        return file if type(file) is str and self._sites.is_user_file(file) else ""

    def _is_users(self, kind: type) -> bool:
        return bool(self._file_of(sys.modules.get(type.__getattribute__(kind, "__module__"))))

    def _roots(self, modules: list[Any], frames: list[types.FrameType]) -> list[Root]:
        """Containers come first, so that a name for one of their items takes nothing from them."""
        roots = []
        for module in modules:
            file = self._file_of(module)
            roots += [Root(name, value, file) for name, value in vars(module).copy().items()]
        for frame in {id(each): each for innermost in frames for each in _stack(innermost)}.values():
            code = frame.f_code
            if not code.co_flags & inspect.CO_OPTIMIZED:
                continue
            if self._sites.is_user_file(code.co_filename):
                roots += [Root(name, value, code.co_filename, code.co_name) for name, value in _locals(frame).items()]
            elif code.co_name in KERAS_LOOPS and "keras/" in code.co_filename:
                callbacks = _fields(_locals(frame).get("callbacks")).get("callbacks", [])[:]
                roots += [Root(type(each).__name__, each) for each in callbacks if self._is_users(type(each))]
        roots.sort(key=lambda root: not (issubclass(root.kind, CONTAINERS) or self._is_users(root.kind)))
        return [root for root in roots if not root.name.startswith("__")]

    def _holders_in(self, name: str, leaf: str, value: Any, depth: int, named: set[int]) -> Iterator[tuple]:
        if id(value) in named:
            return
        named.add(id(value))
        parts = self._parts(value) if depth else []
        for step, part_leaf, part in parts:
            yield from self._holders_in(name + step, part_leaf or leaf, part, depth - 1, named)
        if not parts:
            yield name, leaf, value

    def _parts(self, value: Any) -> list[tuple[str, str, Any]]:
        """Of an object or a record whose fields the user would name one by one: each step, last name and value."""
        kind = type(value)
        if issubclass(kind, type):
            fields = dict(vars(value)) if self._is_users(value) else {}
        elif kind in (dict, collections.defaultdict) and len(value) <= MAX_FIELDS:
            items = list(value.items())
            is_record = all(type(key) is str for key, _ in items) and any(type(v) in CONTAINERS for _, v in items)
            return [(f"[{key!r}]", "", part) for key, part in items] if is_record else []
        elif kind is list and len(value) <= MAX_FIELDS // 4 and all(self._is_users(type(each)) for each in value[:]):
            return [(f"[{index}]", "", part) for index, part in enumerate(value[:])]
        else:
            fields = _fields(value) if kind is types.SimpleNamespace or self._is_users(kind) else {}
        # What begins with an underscore in a library's base class is that library's.
        is_plain = all(self._is_users(base) or base is object for base in kind.__mro__) or issubclass(kind, type)
        return [
            (f".{name}", name, part)
            for name, part in fields.items()
            if type(name) is str and not name.startswith("__" if is_plain else "_")
        ]

    @staticmethod
    def _describe(name: str, held: Any, size: Size) -> dict[str, Any]:
        base = next((each for each in CONTAINERS if issubclass(type(held), each)), None)
        is_proxy = base is None and peek.sort_of(held) in peek.CONTAINERS
        return {
            "name": name,
            "sort": size.sort,
            "bytes": size.total,
            "items": base.__len__(held) if base else len(held) if is_proxy else 0,
            "sampled": size.sampled,
            "bounded": base is collections.deque and collections.deque.maxlen.__get__(held) is not None,
        }

    def _place(self, leaf: str, file: str, function: str) -> dict[str, Any]:
        """The statement that is likeliest to add to it."""
        candidates = []
        for each in dict.fromkeys(filter(None, [file, *self._files])):
            if each not in self._keepers:
                self._keepers[each] = keepers_of(self._sites.outline(each))
            for keeper in self._keepers[each].get(leaf, ()):
                rank = (
                    not keeper.adds,
                    each != file,
                    bool(function) and keeper.function != function,
                    not keeper.repeats,
                )
                candidates.append((rank, each, keeper))
        if not candidates:
            return {}
        _, file, keeper = min(candidates, key=lambda candidate: candidate[0])
        return {"site": self._sites.intern(file, keeper.line, keeper.function), "adds": keeper.adds or keeper.repeats}


def _is_unsized(size: Size) -> bool:
    return size.sort in ("tapes", "functions", "datasets")


def _stack(frame: types.FrameType | None) -> list[types.FrameType]:
    frames = []
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    return frames[::-1]


def _fields(value: Any) -> dict[str, Any]:
    found = next((vars(base)["__dict__"] for base in type(value).__mro__ if "__dict__" in vars(base)), None)
    return dict(found.__get__(value)) if type(found) is types.GetSetDescriptorType else {}


def _locals(frame: types.FrameType) -> dict[str, Any]:
    """Before Python 3.13 the frame keeps the copy that it makes, and with it every value, unless that is emptied."""
    variables = frame.f_locals
    found = dict(variables)
    if type(variables) is dict and sys.getrefcount(variables) <= 3:  # Else the script holds `locals()` itself.
        code = frame.f_code
        for name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
            variables.pop(name, None)
    return found
