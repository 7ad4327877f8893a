"""What the recorder asks of a worker."""

from __future__ import annotations

import json

VARIABLE = "TFSCOPE_WORKER"


class Options:
    script: str  # As the user typed it, or the module's name.
    module: bool
    arguments: list[str]
    backend: str  # "auto" until the worker has chosen.
    device: str  # "cpu", "gpu", or "" when the user named none.
    op_timing: str  # "off", "sampled" or "all".
    eager: bool  # Run the bodies of tf.functions eagerly.
    skip_calls: int
    max_calls: int  # 0 for no bound.
    keep_running: bool
    live_output: bool
    includes: list[str]  # Installed packages that count as the user's.
    features: dict[str, dict]
    version: str
    library: str  # The folder that holds worker/, standin/ and native/.
    engine_python: str  # The interpreter that the engine was built for.
    children: bool
    rings: str  # The folder in which other processes make theirs.
    recorder: int  # Its pid.
    user_roots: list[str] = []  # Those that the script's own process has found.
    attached = False  # The program was running before the recording began.
    channel_fd: int
    command_fd: int
    fault_fd = 0
    stop_signal: int
    passed_over = ""  # The interpreter that was tried first, if it could not load the engine.

    def __init__(self, text: str) -> None:
        vars(self).update(json.loads(text))

    def changed(self, **changes: object) -> str:
        return json.dumps({**vars(self), **changes})
