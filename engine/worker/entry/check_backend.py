"""Run by `tfscope doctor` in the interpreter under question: prints, as JSON, whether a backend works there."""

from __future__ import annotations

import importlib
import json
import os
import sys
from typing import Any

LIBRARY = os.path.abspath(os.path.join(__file__, "../../../.."))
sys.path[0] = os.path.join(LIBRARY, "worker")

from tfscope_worker.probe.support import describe_support  # noqa: E402
from tfscope_worker.startup import is_importable  # noqa: E402


def device(name: str, reason: str = "", description: str = "") -> dict[str, Any]:
    return {"name": name, "available": not reason, "reason": reason, "description": description}


def check_embedded() -> dict[str, Any]:
    if not is_importable("numpy"):
        return {"reason": "it has no NumPy"}
    sys.path[1:1] = [os.path.join(LIBRARY, folder) for folder in ("standin", "native")]
    tf = importlib.import_module("tensorflow")
    tf.function(lambda x: x + 1)(tf.constant(1))
    engine = sys.modules["_tfscope_engine"]
    no_gpu = engine.gpu_open().removesuffix(".")
    description = "" if no_gpu else engine.gpu_name()
    no_timing = "" if no_gpu else engine.gpu_start_timing()
    if no_timing:
        description += f", with no GPU times: {no_timing}"
    return {"devices": [device("cpu"), device("gpu", no_gpu, description)]}


def check_tensorflow() -> dict[str, Any]:
    if not is_importable("tensorflow"):
        return {"reason": "TensorFlow is not installed there. Name an interpreter that has it with --python"}
    tf = importlib.import_module("tensorflow")

    gpus = tf.config.list_physical_devices("GPU")
    names = ", ".join(tf.config.experimental.get_device_details(gpu).get("device_name", gpu.name) for gpu in gpus)
    if gpus:
        no_gpu = ""
    elif not tf.test.is_built_with_gpu_support():
        no_gpu = "this TensorFlow was built for the CPU only"
    elif os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        no_gpu = "CUDA_VISIBLE_DEVICES hides every GPU"
    elif not os.path.exists("/dev/nvidiactl"):
        no_gpu = "no NVIDIA driver is loaded"
    else:
        no_gpu = "TensorFlow could not load the CUDA libraries; try `pip install 'tensorflow[and-cuda]'`"
    devices = [device("cpu"), device("gpu", no_gpu, names)]
    return {"version": tf.__version__, "devices": devices, "note": describe_support(tf.__version__)}


def main() -> None:
    # Whatever the imports print must not end up in the answer.
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    facts = {
        "python_version": sys.version.split()[0],
        "installed": sys.argv[1] == "embedded" or is_importable("tensorflow"),
    }
    try:
        result = check_embedded() if sys.argv[1] == "embedded" else check_tensorflow()
    except Exception as error:
        result = {"reason": f"it fails to load there: {type(error).__name__}: {error}".partition("\n")[0]}
    json.dump(facts | result, answer)
    answer.close()


if __name__ == "__main__":
    main()
