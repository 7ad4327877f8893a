"""Finds the C++ extension, which is installed beside the stand-in package."""

from __future__ import annotations

import os
import sys

try:
    import _tfscope_engine as engine
except ModuleNotFoundError:
    # The path is not resolved, because in a build tree the package is a link into the sources.
    sys.path.append(os.path.normpath(os.path.join(__file__, "../../../../native")))
    import _tfscope_engine as engine

__all__ = ["engine"]
