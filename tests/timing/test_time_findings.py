"""Programs that must raise input_bound or eager_hot_loop on the line with that comment, and healthy ones."""

from pathlib import Path

import pytest

KINDS = ("input_bound", "eager_hot_loop")
# Importing TensorFlow takes seconds, so by default it runs one program for each way of measuring.
ALWAYS_ON_TENSORFLOW = ("keras_generator", "eager_training")


def cases():
    for program in sorted((Path(__file__).parent / "programs").glob("*.py")):
        if "keras" not in program.stem:
            yield pytest.param(program, "embedded", id=f"{program.stem}-embedded")
        marks = () if program.stem in ALWAYS_ON_TENSORFLOW else pytest.mark.full
        yield pytest.param(program, "tensorflow", id=f"{program.stem}-tensorflow", marks=marks)


@pytest.mark.parametrize(("program", "backend"), list(cases()))
def test_findings_are_those_marked(record, program, backend):
    lines = enumerate(program.read_text().splitlines(), 1)
    expected = [(kind, number) for number, line in lines for kind in KINDS if line.endswith(f"# {kind}")]
    assert bool(expected) != program.stem.startswith("healthy")

    run = record(program, backend=backend)
    assert run.status == 0, run.stderr
    report = run.report()
    assert [(found["kind"], found["line"]) for found in report["findings"] if found["kind"] in KINDS] == expected

    totals = report["breakdown"]["totals_us"]
    assert sum(totals.values()) == pytest.approx(report["breakdown"]["wall_us"], rel=0.05)
    if expected and expected[0][0] == "input_bound":
        assert totals["input_wait"] > totals["graph"]


def test_other_python_is_split_by_line(record):
    run = record("""
        import time

        def prepare():
            time.sleep(0.5)

        prepare()
    """)
    longest = next(entry for entry in run.report()["breakdown"]["entries"] if entry["sampled"])
    assert (longest["activity"], longest["function"], longest["line"]) == ("python", "prepare", 4)
    assert longest["time_us"] > 300_000
