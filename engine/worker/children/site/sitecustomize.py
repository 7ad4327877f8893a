"""Python imports this as a child starts, since its folder is first on PYTHONPATH. Any Python can parse it."""

import os
import sys

HERE = os.path.dirname(__file__)
sys.path[:] = [folder for folder in sys.path if folder != HERE]
if sys.version_info >= (3, 9):  # noqa: UP036
    import _frozen_importlib_external

    inheritance = type(sys)("_tfscope_inheritance")
    inheritance.__file__ = os.path.join(os.path.dirname(HERE), "inheritance.py")
    _frozen_importlib_external.SourceFileLoader(inheritance.__name__, inheritance.__file__).exec_module(inheritance)
    sys.modules[inheritance.__name__] = inheritance
    inheritance.receive()

# The child's own, if it has one. If not, `site` expects the error.
del sys.modules[__name__]
__import__(__name__)
