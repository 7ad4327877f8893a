"""Every predicted number of traces is what running the fixed script really gives."""

import json
import re

import pytest

INDEPENDENT = True

MIXED = """
    import tensorflow as flow

    @flow.function(autograph=False)
    def step(batch, rate, name="step"):
        return flow.reduce_sum(batch) * flow.cast(rate, flow.float32)

    for shape, rate in [((2, 3), 1), ((4, 3), 1), ((5, 3), 1), ((5, 4), 2), ((6, 3), 0.5), ((7,), 1), ((8,), 1)] * 2:
        step(
            flow.ones(shape),  # a comment, with (brackets
            rate=rate,
        )
"""
# The case, and the traces that each of its fixes is to leave.
CASES = {
    "diagnosis/warmup_regression": [1, 1],
    "diagnosis/genome_scan": [1, 2],
    "diagnosis/review_sentiment": [1, 2],
    "diagnosis/cart_controller": [1, 1],
    "diagnosis/demand_forecast": [1, 1],
    "diagnosis/box_coverage": [1, 2],
    "diagnosis_styles/keyword_schedule": [1],
    "diagnosis_styles/growing_state": [1, 2],
    "mixed": [1, 5],
}
PARAMETERS = [
    *(pytest.param(case, "embedded") for case in CASES),
    *(pytest.param(case, "tensorflow", marks=[] if case == "mixed" else [pytest.mark.full]) for case in CASES),
]


@pytest.mark.parametrize(("case", "backend"), PARAMETERS)
def test_the_rerun_has_the_predicted_traces(case, backend, tfscope, root, tmp_path):
    before = tfscope.record(MIXED if case == "mixed" else root / f"tests/cases/{case}.py", tmp_path, backend=backend)
    listing = tfscope("fix", before.session).stdout
    predicted = [int(count) for count in re.findall(r"(\d+)\s+traces?\s+predicted", listing)]
    assert predicted == CASES[case], listing
    for number, traces in enumerate(predicted, 1):
        trial = tfscope("fix", before.session, "--try", number, "-q", "-o", tmp_path / "after.tfscope")
        assert trial.returncode == 0, trial.stderr
        diff = json.loads(tfscope("diff", before.session, tmp_path / "after.tfscope", "--format", "json").stdout)
        assert (diff["after"]["error"], diff["after"]["traces"]) == (None, traces), listing
