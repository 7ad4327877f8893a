"""The report on each program in tests/cases/diagnosis* agrees with its NAME.json, on both backends.

Counts, causes, arguments and call lines were measured on TensorFlow 2.19.1. Findings and their lines are
model-labelled, and exact: `also` lists any others as [kind, line], and `left_after_fix` those of NAME.fixed.py.
"""

import json
from collections import Counter
from pathlib import Path

import pytest

INDEPENDENT = True
TRUTHS = sorted((Path(__file__).parent.parent / "cases").glob("diagnosis*/*.json"))
# Each run on TensorFlow takes seconds, so the default suite has those that differ most from the embedded engine.
QUICK_ON_TENSORFLOW = {
    "arm_kinematics",
    "closure_temperature",
    "keras_annealing",
    "keras_custom_loop",
    "layer_activations",
    "list_in_tensor_loop",
    "python_while",
    "ridge_fit",
    "sharded_scoring",
    "two_phase_training",
}


def cases():
    for path in TRUTHS:
        truth = json.loads(path.read_text())
        script = path.with_suffix(".py")
        if truth["needs"] == "core":
            yield pytest.param(script, truth, "embedded", id=f"{path.stem}-embedded")
        marks = [] if path.stem in QUICK_ON_TENSORFLOW else [pytest.mark.full]
        yield pytest.param(script, truth, "tensorflow", id=f"{path.stem}-tensorflow", marks=marks)


def fixed_cases():
    for case in cases():
        script, truth, backend = case.values
        if script.with_suffix(".fixed.py").exists():
            marks = [pytest.mark.full] if backend == "tensorflow" else []
            yield pytest.param(script.with_suffix(".fixed.py"), truth, backend, id=case.id, marks=marks)


def findings_of(report):
    return sorted((finding["kind"], finding["line"]) for finding in report["findings"])


def commonest(values):
    counts = Counter(values)
    return [value for value, count in counts.items() if count == max(counts.values())]


@pytest.mark.parametrize(("script", "truth", "backend"), list(cases()))
def test_case(script, truth, backend, record):
    report = record(script, backend=backend).report()
    assert (report["exit"]["error"] or {}).get("type") == truth["error"], report["exit"]
    assert report["notices"] == []

    traces = [trace for each in report["functions"] if each["name"] == truth["function"] for trace in each["traces"]]
    retraces = [trace for trace in traces if trace["cause"] != "first_call"]
    assert len(traces) == truth["traces"]
    if truth["cause"]:
        assert truth["cause"] in commonest(trace["cause"] for trace in retraces)
    if truth["line"]:
        assert truth["line"] in commonest(trace["call_site"]["line"] for trace in retraces)
    if argument := truth["argument"]:
        paths = [change["argument"] for trace in retraces for change in trace["changes"]]
        inside = (f"{argument}[", f"{argument}.")
        assert argument in commonest(argument if path.startswith(inside) else path for path in paths)

    expected = [(truth["finding"], truth["finding_line"])] if truth["finding"] else []
    assert findings_of(report) == sorted([*expected, *map(tuple, truth.get("also", []))])
    assert all(finding["message"] and finding["fix"] for finding in report["findings"])


@pytest.mark.parametrize(("script", "truth", "backend"), list(fixed_cases()))
def test_the_fix_ends_the_finding(script, truth, backend, record):
    report = record(script, backend=backend).report()
    assert report["exit"]["error"] is None
    assert report["functions"]
    assert findings_of(report) == sorted(map(tuple, truth.get("left_after_fix", [])))
