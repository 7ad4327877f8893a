"""Chooses the interpreter and backend, and installs them."""

from __future__ import annotations

import atexit
import faulthandler
import importlib
import os
import sys

from . import program
from .blind_spots import BlindSpots
from .children.family import FEATURES, Family
from .options import VARIABLE, Options
from .recording import Recording, Refusal

ENGINE_MODULE = "_tfscope_engine"
NEVER_INCLUDED = ("tensorflow", "keras", "tf_keras", "numpy")


def start() -> Recording:
    options = Options(os.environ.pop(VARIABLE))
    options.script, *options.arguments = sys.argv[1:]
    recording = Recording(options)
    try:
        choose_backend(options)
        if options.backend == "embedded":
            prepare_engine(options)
        include_packages(recording)
        install(recording)
    except Refusal as refusal:
        recording.emit("refusal", text=str(refusal))
        sys.exit(125)
    return recording


def is_importable(name: str) -> bool:
    specs = (finder.find_spec(name, None) for finder in sys.meta_path if hasattr(finder, "find_spec"))
    # A spec with no origin is a bare folder of that name, such as an uninstall leaves behind.
    return any(spec is not None and spec.origin for spec in specs)


def choose_backend(options: Options) -> None:
    if options.backend == "auto":
        options.backend = "tensorflow" if is_importable("tensorflow") else "embedded"
    elif options.backend == "tensorflow" and not is_importable("tensorflow"):
        raise Refusal(
            f"{sys.executable} has no TensorFlow. Name an interpreter that has it with --python "
            "(`tfscope doctor` lists them), or use --backend embedded."
        )


def include_packages(recording: Recording) -> None:
    """Without importing them, which is for the script to do."""
    for name in recording.options.includes:
        from importlib.util import find_spec

        top, *parts = name.replace("-", "_").split(".")
        if top in NEVER_INCLUDED:
            raise Refusal(f"--include {name}: {top} is explained in terms of your code. Name a package that uses it.")
        spec = find_spec(top) if top.isidentifier() else None
        roots = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
        paths = [os.path.join(root, *parts) for root in roots]
        paths += [f"{path}.py" for path in paths]
        if not any(map(os.path.exists, paths)):
            raise Refusal(f"--include {name}: {sys.executable} has no such package. Give the name that `import` takes.")
        for path in filter(os.path.exists, paths):
            recording.sites.add_user_root(path)


def load_engine(options: Options) -> str:
    """Puts the stand-in on the path. Returns why the engine cannot be loaded, if so."""
    try:
        # NumPy is only looked for: importing it now would fix its thread count before the script can set it.
        if not is_importable("numpy"):
            return "it has no NumPy"
        sys.path.insert(1, os.path.join(options.library, "native"))
        importlib.import_module(ENGINE_MODULE)
    except ImportError as error:
        del sys.path[1]
        return str(error)
    sys.path.insert(1, os.path.join(options.library, "standin"))
    return ""


def prepare_engine(options: Options) -> None:
    """Starts again in the interpreter that the engine was built for, if this one will not do."""
    if error := load_engine(options):
        fallback = options.engine_python
        if options.passed_over or not os.access(fallback, os.X_OK):
            raise Refusal(
                f"the embedded engine does not load in {sys.executable}: {error}. "
                "Install NumPy there or reinstall tfscope, or use --backend tensorflow."
            )
        environment = {**os.environ, VARIABLE: options.changed(backend="embedded", passed_over=sys.executable)}
        os.execve(fallback, [fallback, *sys.argv], environment)


def install(recording: Recording) -> None:
    options = recording.options
    for descriptor in (options.channel_fd, options.command_fd, options.fault_fd):
        os.set_inheritable(descriptor, False)
    faulthandler.enable(options.fault_fd)
    program.stop_on_signal(options)
    # Registered first, so that it runs after the script's own handlers, which may still call functions.
    atexit.register(recording.finish)
    install_observers(recording)


def install_observers(recording: Recording, name: str = "") -> None:
    options = recording.options
    environment = {"Python": sys.version.split()[0]}
    if options.passed_over:
        environment["Interpreter"] = f"{sys.executable}, since {options.passed_over} cannot load the engine and NumPy"
    hello = {"backend": options.backend, "device": options.device or "cpu", "python": sys.executable}
    recording.emit("hello", **hello, environment=environment)
    recording.emit("process", pid=os.getpid(), host=os.uname().nodename, **({"name": name} if name else {}))
    recording.observers += [BlindSpots(recording), Family(recording)]

    if "watch" not in options.features and not options.eager:
        recording.not_seen("watchers", "What traced code read and did, gradients and random draws: `--no-watch` is on.")

    backend = "embedded" if options.backend == "embedded" else "probe"
    for feature, settings in [(backend, None), *options.features.items()]:
        known = len(recording.observers)
        module = importlib.import_module(f"{__package__}.{feature}")
        module.install(recording) if settings is None else module.install(recording, settings)
        if feature not in (backend, *FEATURES):
            recording.own_observers += recording.observers[known:]
    recording.notify("installed")
