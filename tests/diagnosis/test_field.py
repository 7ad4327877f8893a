"""Ordinary programs: the healthy ones pass `check`, and the others fail it for their one fault.

Their labels are model-labelled.
"""

import json
from pathlib import Path

import pytest

INDEPENDENT = True
FIELD = Path(__file__).parent.parent / "cases/field"
QUICK_ON_TENSORFLOW = {"fine_tuning", "five_jacobians", "small_table", "harvest_ensemble", "crop_folds"}
QUICK_ON_TENSORFLOW |= {"bakery_demand", "gauge_bins", "loan_balances", "scan_loader", "verse_encoder"}
QUICK_ON_TENSORFLOW |= {"scent_search", "survey_shards", "spread_fit"}


def cases(topic):
    for path in sorted((FIELD / topic).glob("*.json")):
        truth, script = json.loads(path.read_text()), path.with_suffix(".py")
        if truth["needs"] == "core":
            yield pytest.param(script, truth, "embedded", id=f"{path.stem}-embedded")
        marks = [] if path.stem in QUICK_ON_TENSORFLOW else [pytest.mark.full]
        yield pytest.param(script, truth, "tensorflow", id=f"{path.stem}-tensorflow", marks=marks)


def problems(report):
    return [finding for finding in report["findings"] if finding["severity"] != "note"]


@pytest.mark.parametrize(("script", "truth", "backend"), list(cases("healthy")))
def test_a_healthy_program_has_no_problem(script, truth, backend, record, tfscope):
    python = ["--backend", backend, "--python", tfscope.libraries_python()] if truth.get("packages") else []
    report = record(script, *python, backend=backend).report()
    assert (report["exit"]["status"], problems(report), report["not_seen"]) == (0, [], [])


@pytest.mark.parametrize(("script", "truth", "backend"), list(cases("silent")))
def test_a_silent_fault_is_one_finding(script, truth, backend, record):
    found = problems(record(script, backend=backend).report())
    assert len(found) == bool(truth["finding"])
    for finding in found:
        assert finding["kind"] in truth["finding"].split("|") and finding["severity"] == "wrong_result"
        assert finding["line"] in truth["lines"]
        assert all(word in finding["message"] + finding["fix"] for word in truth["mentions"])
        assert "as an argument" not in finding["fix"]
    if (cured := script.with_suffix(".fixed.py")).exists() and backend == "embedded":
        assert problems(record(cured, backend=backend).report()) == []


def dearest(rows, *fields):
    return max(rows, key=lambda row: sum(row[field] for field in fields))


FACTS = {
    "compilations": lambda report: len(report["compilations"]),
    "top_layer_line": lambda report: dearest(report["layers"], "forward_us", "backward_us")["line"],
    "top_layer_flops": lambda report: dearest(report["layers"], "forward_us", "backward_us")["flops"],
    "slow_stage_line": lambda report: dearest(report["pipelines"][0]["stages"], "self_us")["line"],
}


@pytest.mark.parametrize(("script", "truth", "backend"), [*cases("steps"), *cases("xla"), *cases("memory")])
def test_a_slow_program_is_one_finding_and_its_cure_none(script, truth, backend, record):
    report = record(script, backend=backend).report()
    assert [finding["kind"] for finding in problems(report)] == ([truth["finding"]] if truth["finding"] else [])
    for finding in problems(report):
        assert finding["line"] in truth["lines"]
        assert all(word in finding["message"] + finding["fix"] for word in truth["mentions"])
    assert {fact: FACTS[fact](report) for fact in truth.get("facts", {})} == truth.get("facts", {})
    if (cured := script.with_suffix(".fixed.py")).exists():
        assert problems(record(cured, backend=backend).report()) == []
