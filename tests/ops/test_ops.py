"""The engine's ops against TensorFlow, against finite differences, against NumPy, and against bad arguments."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from .differential.backends import contradicts_itself, differences, observe, observe_on_tensorflow
from .differential.catalogue import Entry, entries
from .differential.generator import random_program

HERE = Path(__file__).parent
INDEPENDENT = True


@pytest.fixture
def script(tfscope, standin_environment):
    def run(name, *arguments, python=tfscope.engine_python, environment=standin_environment, **variables):
        path = os.pathsep.join(filter(None, [environment.get("PYTHONPATH"), str(HERE)]))
        done = subprocess.run(
            [python, HERE / "scripts" / name, *map(str, arguments)],
            env={**environment, **variables, "PYTHONPATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"status {done.returncode}\n{done.stdout[-500:]}\n{done.stderr[-3000:]}"
        return done.stdout

    return run


@pytest.fixture
def disagreements(tfscope, standin_environment, build):
    def compare(programs, part=lambda label, observation: observation):
        sources = list(programs.values())
        theirs = observe_on_tensorflow(sources, tfscope.tensorflow_python(), build / "tensorflow-answers.db")
        ours = observe(sources, tfscope.engine_python, standin_environment)
        found = {
            label: list(differences(part(label, a), part(label, b)))
            for label, a, b in zip(programs, ours, theirs)
            if not contradicts_itself(b)
        }
        return {label: lines for label, lines in found.items() if lines}

    return compare


def test_expressions_behave_as_on_tensorflow(disagreements):
    programs = {entry: entry.program(differentiate="d" in entry.marks) for entry in entries()}
    assert disagreements(programs, Entry.compared_part) == {}


# The two late seeds have a mistake of shape beside an unknown dimension, in tensordot and in ==.
@pytest.mark.parametrize(
    "seeds", [[*range(100), 11530, 18134], pytest.param(range(100, 2000), marks=pytest.mark.full)], ids=len
)
def test_random_programs_behave_as_on_tensorflow(disagreements, seeds):
    assert disagreements({seed: random_program(seed) for seed in seeds}) == {}


@pytest.mark.asan
def test_every_gradient_matches_finite_differences(script):
    report = json.loads(script("finite_differences.py"))
    assert report["failures"] == []
    assert report["unchecked"] == []


@pytest.mark.asan
@pytest.mark.tsan
@pytest.mark.parametrize(("instruction_set", "threads"), [("baseline", 1), ("avx2", 5), ("widest", 2)])
def test_large_tensors_match_numpy(script, instruction_set, threads):
    checks = script(
        "large_tensors.py", OPENBLAS_NUM_THREADS="1", TFSCOPE_ISA=instruction_set, TFSCOPE_THREADS=str(threads)
    ).split()
    assert checks[-1] == "check_pool_from_threads_and_forks"


@pytest.mark.asan
@pytest.mark.parametrize("rounds", [4, pytest.param(40, marks=pytest.mark.full)])
def test_bad_arguments_raise_and_never_crash(script, rounds):
    raised, finished = map(int, script("bad_arguments.py", rounds).split()[-2:])
    assert min(raised, finished) > 100 * rounds


def test_graphs_of_expressions_and_gradients_run_on_tensorflow(script, tfscope, tmp_path):
    script("exchange_graphs.py", "export", tmp_path / "graphs")
    environment = {**os.environ, "PYTHONPATH": "", "TF_ENABLE_ONEDNN_OPTS": "0"}
    output = script(
        "exchange_graphs.py", "import", tmp_path / "graphs", python=tfscope.tensorflow_python(), environment=environment
    )
    report = json.loads(output)
    assert report["failures"] == []
    assert report["graphs"] > 150


def test_a_member_that_the_engine_lacks_points_to_tensorflow(script, tfscope):
    members = script("members.py", "list", python=tfscope.tensorflow_python(), environment=os.environ)
    assert ["dataset", "list_files"] in json.loads(members)
    assert json.loads(script("members.py", "explain", members)) == []


def test_page_of_supported_names_is_current(tfscope, root):
    done = subprocess.run(
        [tfscope.engine_python, root / "tools/supported_page.py", "--check"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
