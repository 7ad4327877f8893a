"""Runs the user's script, module or notebook as `python` would, and reports how it ended."""

from __future__ import annotations

import builtins
import contextlib
import faulthandler
import functools
import linecache
import os
import signal
import sys
import types
from importlib.machinery import SourceFileLoader

from .errors import describe_error, hide_frames_in_threads, hide_worker_frames
from .failures.evidence import report_explanation
from .recording import WindowClosed
from .sites import decode_source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from .options import Options
    from .recording import Recording


class Stopped(KeyboardInterrupt):
    """The recorder asked the script to stop."""


def stop_on_signal(options: Options) -> None:
    def stop(number: int, frame: Any) -> None:
        raise Stopped

    signal.signal(options.stop_signal, stop)
    # The dump needs no GIL, so it gives the line even of a script that is stuck in a kernel.
    faulthandler.register(options.stop_signal, options.fault_fd, chain=True)


@contextlib.contextmanager
def running(recording: Recording) -> Iterator[Callable[[], Any]]:
    """Gives what starts the program, and exits once that has ended.

    TensorFlow reads the whole stack for each op, so a script is started with none of our functions under it.
    """
    options = recording.options
    if options.live_output:
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    main = types.ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={})
    sys.modules["__main__"] = main
    sys.argv[:] = [options.script, *options.arguments]
    hide_frames_in_threads()
    enter_folder(os.getcwd() if options.module else os.path.dirname(os.path.realpath(options.script)))
    try:
        if options.module:
            yield load_module(recording, vars(main))
        elif options.script.lower().endswith(".ipynb"):
            from . import notebook

            yield functools.partial(notebook.run, os.path.abspath(options.script), recording, main)
        elif options.script.lower().endswith((".keras", ".h5", ".hdf5")):
            from . import keras_file

            yield functools.partial(keras_file.run, os.path.abspath(options.script), recording, vars(main))
        else:
            yield load_script(recording, vars(main))
    except BaseException as error:
        status = report_ending(recording, error)
    else:
        status = None
    sys.exit(status)


def enter_folder(folder: str) -> None:
    sys.path[0] = folder
    # A sibling named like a module that only we have imported, say json.py, must win as it would without us.
    try:
        siblings = {name[:-3] for name in os.listdir(folder) if name.endswith(".py")}
    except OSError:
        return
    for name in siblings.intersection(sys.modules).difference(sys.builtin_module_names, {"__main__", "os", "site"}):
        del sys.modules[name]


def load_script(recording: Recording, namespace: dict[str, Any]) -> Callable[[], Any]:
    path = os.path.abspath(recording.options.script)
    recording.sites.send_file(path, main=True)
    recording.emit("started")
    namespace.update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
    with open(path, "rb") as stream:
        source = stream.read()
    # AutoGraph reads the source later, and must see what is running even if the file is edited meanwhile.
    lines = [line + "\n" for line in decode_source(source).removesuffix("\n").split("\n")]
    linecache.cache[path] = (len(source), None, lines, path)
    return functools.partial(exec, recording.compile(source, path, "exec", dont_inherit=True), namespace)


def load_module(recording: Recording, namespace: dict[str, Any]) -> Callable[[], Any]:
    import runpy
    from importlib.util import find_spec

    name = recording.options.script
    sys.argv[0] = "-m"
    try:
        top = find_spec(name.partition(".")[0])
        for folder in (top and top.submodule_search_locations) or ():
            recording.sites.add_user_root(folder)
        recording.notify("roots_changed")
        if top:
            recording.emit("started")
        _, spec, code = runpy._get_module_details(name, runpy._Error)  # type: ignore[attr-defined]
    except (runpy._Error, ValueError) as error:  # type: ignore[attr-defined]
        if isinstance(error, ValueError) and name.partition(".")[0]:
            raise
        recording.emit("refusal", text=f"cannot run the module {name!r}: {error}. Check its name and the folder.")
        sys.exit(125)
    sys.argv[0] = spec.origin
    recording.sites.send_file(spec.origin, main=True)
    namespace.update(__file__=spec.origin, __cached__=spec.cached, __loader__=spec.loader)
    namespace.update(__package__=spec.parent, __spec__=spec)
    if recording.compile is not compile:
        code = recording.compile(spec.loader.get_source(spec.name), spec.origin, "exec", dont_inherit=True)
    return functools.partial(exec, code, namespace)


def report_ending(recording: Recording, error: BaseException) -> Any:
    """Does what Python does with an exception that nothing caught. Returns the argument for sys.exit."""
    if recording.is_child:  # A fork that has come back to the script's own code. Its ending is not the run's.
        recording.finish()
    described = describe_error(error, recording.sites)
    place = {"file": described["file"], "line": described["line"]}
    if isinstance(error, WindowClosed):
        return 0
    if isinstance(error, SystemExit):
        recording.emit("exit", **place)
        return error.code
    if isinstance(error, KeyboardInterrupt):
        recording.emit("exit", interrupted=True, **place)
    else:
        recording.error = error
        report_explanation(error, recording)
        recording.emit("exit", error=described, **place)
    if not isinstance(error, Stopped):
        hide_worker_frames(error)
        sys.last_type, sys.last_value, sys.last_traceback = type(error), error, error.__traceback__
        sys.excepthook(type(error), error, error.__traceback__)
    return 128 + signal.SIGINT if isinstance(error, KeyboardInterrupt) else 1
