"""Each script in tests/cases/conformance prints on the embedded engine what it printed on TensorFlow 2.19.1."""

import math
import re
from pathlib import Path

import pytest

INDEPENDENT = True
CASES = sorted((Path(__file__).parent.parent / "cases/conformance").rglob("*.py"))
FLOAT = re.compile(r"(-?\d+\.\d*(?:e[-+]?\d+)?|-?\d+e[-+]?\d+)")


def same_line(want, got):
    left, right = FLOAT.split(want), FLOAT.split(got)
    numbers = zip(map(float, left[1::2]), map(float, right[1::2]))
    return left[::2] == right[::2] and all(math.isclose(a, b, rel_tol=1e-4, abs_tol=1e-5) for a, b in numbers)


def assert_prints_as_tensorflow(case, recorded):
    assert recorded.status == 0, recorded.stderr
    want, got = case.with_suffix(".out").read_text().splitlines(), recorded.stdout.splitlines()
    assert [(a, b) for a, b in zip(want, got) if not same_line(a, b)] == []
    assert len(got) == len(want)
    assert recorded.rows("SELECT ending FROM run") == [("exited",)], recorded.rows("SELECT text FROM notice")


@pytest.mark.asan
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.stem}")
def test_case(case, record):
    assert_prints_as_tensorflow(case, record(case))


@pytest.mark.parametrize("case", [case for case in CASES if "numpy" in case.stem], ids=lambda case: case.stem)
def test_the_same_binary_works_under_numpy_2(case, record, tfscope):
    python = tfscope.tensorflow_python()
    recorded = record(case, "--backend", "embedded", "--python", python)
    assert_prints_as_tensorflow(case, recorded)
    assert recorded.rows("SELECT backend, python FROM run") == [("embedded", str(python))]
