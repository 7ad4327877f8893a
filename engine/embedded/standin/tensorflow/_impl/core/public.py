"""Loads the core, and exports the names that are native or plain values."""

from __future__ import annotations

import sys

from tensorflow._impl.exports import ROOT, export
from tensorflow._impl.native import engine

from . import api, tapes  # noqa: F401

# The release whose behaviour the engine follows.
export("__version__", "version.VERSION")("2.19.1")
export("constant")(engine.constant)
export("convert_to_tensor")(engine.convert_to_tensor)
export("executing_eagerly")(engine.executing_eagerly)
export("compat.v2")(ROOT)
sys.modules["tensorflow.compat.v2"] = ROOT
