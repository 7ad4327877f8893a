"""The worker's entry point. Any Python can parse this file, so that an old one gets a clear answer."""

import json
import os
import sys

if sys.version_info >= (3, 9):  # noqa: UP036
    sys.path[0] = os.path.abspath(os.path.join(__file__, "../../.."))
    from tfscope_worker import program, startup

    with program.running(startup.start()) as run:
        run()
else:
    options = json.loads(os.environ["TFSCOPE_WORKER"])
    if options["backend"] != "tensorflow":
        options.update(backend="embedded", passed_over=sys.executable)
        os.environ["TFSCOPE_WORKER"] = json.dumps(options)
        os.execv(options["engine_python"], [options["engine_python"]] + sys.argv)
    sys.stderr.write("tfscope: " + sys.executable + " is older than Python 3.9. Choose another with --python.\n")
    sys.exit(125)
