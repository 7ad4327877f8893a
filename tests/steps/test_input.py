"""Each loop's wait, and the stage behind it."""

from pathlib import Path

import pytest

PROGRAM = Path(__file__).parent / "programs/pipelines.py"
VERSIONS = ["2.19.1", pytest.param("2.21", marks=pytest.mark.full)]


@pytest.fixture(scope="module", params=VERSIONS)
def report(request, tfscope, tmp_path_factory):
    python = tfscope.tensorflow_python(request.param)
    run = tfscope.record(PROGRAM, tmp_path_factory.mktemp("input"), "--python", python, backend="tensorflow")
    assert run.status == 0, run.stderr
    return run.report()


def line(mark):
    return next(number for number, text in enumerate(PROGRAM.read_text().splitlines(), 1) if text.endswith(f"# {mark}"))


def stages_at(report, mark):
    (pipeline,) = (each for each in report["pipelines"] if each["line"] == line(mark))
    return pipeline["stages"]


def test_stages_are_as_written_though_tensorflow_fused_them(report):
    stages = stages_at(report, "first loop")
    assert [stage["name"] for stage in stages] == ["range", "map(double)", "map(load)", "map(double)", "batch"]
    (slow,) = (stage for stage in stages if stage["bottleneck"])
    assert (slow["name"], slow["line"]) == ("map(load)", line("slow map"))
    assert 50 < slow["elements"] <= 100
    assert slow["self_us"] >= 12_000 * (slow["elements"] - 1)


def test_a_generator_behind_a_zip(report):
    stages = stages_at(report, "second loop")
    assert [(stage["name"], stage["line"]) for stage in stages if stage["bottleneck"]] == [
        ("from_generator(readings)", line("generator"))
    ]
    assert (stages[-1]["name"], stages[-1]["buffer_size"]) == ("prefetch", 2)


def test_each_slow_loop_has_its_own_finding_and_advice(report):
    findings = {finding["line"]: finding for finding in report["findings"]}
    assert {at: finding["kind"] for at, finding in findings.items()} == {
        line("first loop"): "input_bound",
        line("second loop"): "input_bound",
    }
    waits = {pipeline["line"]: pipeline["wait_us"] for pipeline in report["pipelines"]}
    assert all(finding["cost_us"] == pytest.approx(waits[at], abs=1) for at, finding in findings.items())
    first, second = findings[line("first loop")]["fix"], findings[line("second loop")]["fix"]
    assert "`fetch`" in first and ".prefetch(" in first and ".cache()" not in first
    assert "`readings`" in second and ".prefetch(" not in second


@pytest.mark.full
def test_without_counters_each_slow_loop_is_still_found_and_no_stage_is_blamed(record, tfscope):
    report = record(PROGRAM, "--python", tfscope.tensorflow_python("2.14"), backend="tensorflow").report()
    stages = [stage for pipeline in report["pipelines"] for stage in pipeline["stages"]]
    assert stages and not any(stage["measured"] or stage["bottleneck"] for stage in stages)
    assert {(each["kind"], each["line"]) for each in report["findings"]} == {
        ("input_bound", line(mark)) for mark in ("first loop", "second loop")
    }
