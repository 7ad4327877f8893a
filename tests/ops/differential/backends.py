"""Observing many programs on one backend, and comparing observations."""

import hashlib
import json
import os
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import numpy as np

OBSERVER = Path(__file__).with_name("observe.py")
PROGRAMS_PER_PROCESS = 500
TOLERANCES = {
    "float16": 2e-2,
    "bfloat16": 6e-2,
    "float32": 2e-4,
    "complex64": 2e-4,
    "float64": 1e-6,
    "complex128": 1e-6,
}


def observe(sources, python, environment):
    """Yields an observation for each source. One that kills the process gets {"crash": ...}, and the rest go on."""
    done = 0
    while done < len(sources):
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            batch = sources[done : done + PROGRAMS_PER_PROCESS]
            json.dump(batch, file)
            file.flush()
            process = subprocess.run([python, OBSERVER, file.name], env=environment, capture_output=True, text=True)
        observations = [json.loads(line) for line in process.stdout.splitlines()]
        if len(observations) < len(batch):
            assert process.returncode < 0, process.stderr[-3000:]
            observations.append({"crash": f"signal {-process.returncode}: {process.stderr[-1000:]}"})
        done += len(observations)
        yield from observations


def observe_on_tensorflow(sources, python, cache):
    """TensorFlow's answers take a hundred times longer than ours, so they are kept in the SQLite file `cache`."""
    version = hashlib.sha256(f"{python}{OBSERVER.read_text()}".encode()).hexdigest()
    keys = [hashlib.sha256((version + source).encode()).hexdigest() for source in sources]
    environment = {name: value for name, value in os.environ.items() if name not in ("LD_PRELOAD", "PYTHONPATH")}
    environment.update(TF_ENABLE_ONEDNN_OPTS="0", TF_CPP_MIN_LOG_LEVEL="3", CUDA_VISIBLE_DEVICES="")
    database = sqlite3.connect(cache, timeout=60, isolation_level=None)
    try:
        database.execute("PRAGMA synchronous = OFF")
        database.execute("CREATE TABLE IF NOT EXISTS answer (key TEXT PRIMARY KEY, observation TEXT)")

        def cached(key):
            return database.execute("SELECT observation FROM answer WHERE key = ?", (key,)).fetchone()

        missing = {key: source for key, source in zip(keys, sources) if not cached(key)}
        for key, observation in zip(missing, observe(list(missing.values()), python, environment)):
            database.execute("INSERT OR REPLACE INTO answer VALUES (?, ?)", (key, json.dumps(observation)))
        return [json.loads(cached(key)[0]) for key in keys]
    finally:
        database.close()


def contradicts_itself(observation):
    """Whether a gradient has another shape in the graph than eagerly, which leaves no answer to compare with.

    TensorFlow 2.19 does that for a value of unknown size that one branch of a conditional uses twice.
    """
    modes = [seen["calls"] for name, seen in observation.items() if name != "crash"]
    gradients = (zip(*(call.get("gradients", ()) for call in calls)) for calls in zip(*modes))
    return any(
        len({tuple(each["shape"]) for each in same if "shape" in each}) > 1 for pairs in gradients for same in pairs
    )


def _close(ours, theirs):
    tolerance = TOLERANCES.get(theirs["dtype"])
    if tolerance is None:
        return ours["values"] == theirs["values"]
    expected = np.array(theirs["values"], np.float64)
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=1.0)
    return np.allclose(ours["values"], expected, rtol=tolerance, atol=tolerance * scale, equal_nan=True)


def _summary(observed):
    if isinstance(observed, dict) and "error" in observed:
        return f"{observed['error']} ({observed['note'][-160:]!r})"
    return "a result" if isinstance(observed, dict) and "results" in observed else str(observed)[:600]


def differences(ours, theirs, path=""):
    """Yields a line for each place where two observations disagree. The wording of errors is not compared."""
    if isinstance(theirs, dict) and ours.keys() == theirs.keys() and not {"values", "error"} & theirs.keys():
        for key in theirs:
            yield from differences(ours[key], theirs[key], f"{path}/{key}")
    elif isinstance(theirs, list) and len(ours) == len(theirs) and not path.endswith(("nodes", "traces")):
        for index, pair in enumerate(zip(ours, theirs)):
            yield from differences(*pair, f"{path}/{index}")
    elif not _agree(ours, theirs):
        yield f"{path}: ours {_summary(ours)}, TensorFlow's {_summary(theirs)}"


def _agree(ours, theirs):
    if isinstance(theirs, dict) and ours.keys() == theirs.keys():
        if "error" in theirs:
            return ours["error"] == theirs["error"]
        return (ours["dtype"], ours["shape"]) == (theirs["dtype"], theirs["shape"]) and _close(ours, theirs)
    return ours == theirs
