"""Stands in for TensorFlow, on tfscope's embedded engine. Public names appear as they are first asked for."""

from time import monotonic_ns as _now

_started_ns = _now()

from tensorflow._impl import exports as _exports  # noqa: E402
from tensorflow._impl.core import public as _public  # noqa: E402, F401
from tensorflow._impl.native import engine as _engine  # noqa: E402
from tensorflow._impl.ops import operators as _operators  # noqa: E402, F401

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    __version__: str

    def __getattr__(name: str) -> Any: ...


if _engine.recorder is not None:
    _engine.recorder.imported(_exports.ROOT, _started_ns)
