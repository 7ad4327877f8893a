"""The ring of a process that joins a run: a file in the recorder's folder, which removes it once it has mapped it."""

from __future__ import annotations

import contextlib
import os
import struct
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..options import Options

CAPACITY = 1 << 20
# As in engine/protocol/channel.h.
HEADER_SIZE, READER_OFFSET = 128, 72


def make_ring(options: Options, parent: int, is_fork: bool) -> int:
    """Returns its descriptor. Raises OSError, as it does if the recorder has gone."""
    os.kill(options.recorder, 0)
    with contextlib.suppress(FileExistsError):
        os.mkdir(options.rings, 0o700)
    if os.lstat(options.rings).st_uid != os.geteuid():
        raise PermissionError(f"{options.rings} is another user's")
    path = os.path.join(options.rings, f"{time.monotonic_ns():020}-{os.getpid()}-{parent}-{'f' if is_fork else 'n'}")
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
    os.posix_fallocate(descriptor, 0, HEADER_SIZE + CAPACITY)  # A full disk must not become a bus error later.
    os.pwrite(descriptor, struct.pack("q", options.recorder), READER_OFFSET)
    os.rename(path, f"{path}.ring")
    return descriptor
