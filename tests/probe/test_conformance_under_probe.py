"""Each script in tests/cases/conformance prints under the probe what it printed without it."""

import importlib.util
from pathlib import Path
from types import SimpleNamespace

import pytest

INDEPENDENT = True

_spec = importlib.util.spec_from_file_location("cases", Path(__file__).parents[1] / "conformance/test_conformance.py")
conformance = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(conformance)


@pytest.mark.parametrize("half", [0, 1])
def test_cases_sharing_a_process(half, record_many):
    cases = conformance.CASES[half::2]
    run, outputs = record_many("2.19.1", cases)
    assert run.rows("SELECT text FROM notice") == []
    assert run.report()["dropped_events"] == 0
    for case, output in zip(cases, outputs):
        conformance.assert_prints_as_tensorflow(case, SimpleNamespace(**vars(run) | {"stdout": output}, rows=run.rows))


@pytest.mark.full
@pytest.mark.parametrize("case", conformance.CASES, ids=lambda case: f"{case.parent.name}/{case.stem}")
def test_case_in_a_process_of_its_own(case, record):
    conformance.assert_prints_as_tensorflow(case, record(case, backend="tensorflow"))


@pytest.mark.full
@pytest.mark.parametrize("other", ["2.14", "2.21"])
def test_no_case_faults_the_probe_on_the_oldest_and_newest_tensorflow(other, record_many):
    run, _ = record_many(other, conformance.CASES)
    assert run.rows("SELECT text FROM notice") == []
    assert run.report()["complete"]
