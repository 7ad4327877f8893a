"""SavedModels, checkpoints and GraphDefs pass between the embedded engine and TensorFlow, in both directions."""

import json
import os
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parent / "fixtures/exchange.py"
PARTS = ["model", "signatures", "checkpoint", "loops", "branches", "second_derivative", "pipeline"]


@pytest.fixture(scope="module")
def reports(tfscope, standin_environment, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exchange")

    def run(python, environment, own, *other):
        done = subprocess.run(
            [python, SCRIPT, own, *other], cwd=folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return json.loads((folder / own / "report.json").read_text())

    run(tfscope.engine_python, standin_environment, "ours")
    tensorflow = run(tfscope.tensorflow_python(), os.environ, "theirs", "ours")
    return {"tensorflow": tensorflow, "engine": run(tfscope.engine_python, standin_environment, "ours", "theirs")}


def assert_alike(actual, expected):
    if isinstance(expected, (dict, list)):
        assert type(actual) is type(expected) and len(actual) == len(expected), actual
        for key in expected if isinstance(expected, dict) else range(len(expected)):
            assert_alike(actual[key], expected[key])
    elif isinstance(expected, str):
        assert actual == expected
    else:
        assert actual == pytest.approx(expected, rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("reader", ["tensorflow", "engine"])
def test_the_other_side_reads_it_and_gets_tensorflows_numbers(reports, reader, part):
    assert_alike(reports[reader]["read"][part], reports["tensorflow"]["written"][part])


@pytest.mark.parametrize("loader", ["session", "tflite"])
def test_our_signatures_serve_without_python_objects(reports, loader):
    assert_alike(reports["tensorflow"]["read"][loader], reports["tensorflow"]["written"]["signatures"])
