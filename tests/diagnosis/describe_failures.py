"""Runs each script named on the command line, and prints how the worker describes the exception that ends it.

It is itself run by `tfscope run`, so that many scripts share one import of TensorFlow.
"""

import gc
import json
import runpy
import sys

from tfscope_worker.errors import describe_error
from tfscope_worker.failures.rules import explain
from tfscope_worker.recording import Recording

(recording,) = (each for each in gc.get_objects() if type(each) is Recording)
for path in sys.argv[1:]:
    try:
        runpy.run_path(path)
    except Exception as error:
        found = explain(error, recording.sites, recording.evidence)
        print("DESCRIBED", json.dumps([path, {**describe_error(error, recording.sites), **found._asdict()}]))
