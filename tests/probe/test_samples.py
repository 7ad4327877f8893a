"""The samples run on both backends, and both tell the same story of them."""

from pathlib import Path

import pytest

SAMPLES = sorted((Path(__file__).parents[2] / "samples").glob("*.py"))
(KERAS,) = [sample for sample in SAMPLES if "keras" in sample.name]
(XLA,) = [sample for sample in SAMPLES if "xla" in sample.name]
(MEMORY,) = [sample for sample in SAMPLES if "memory" in sample.name]
PLAIN = [sample for sample in SAMPLES if sample not in (KERAS, XLA, MEMORY)]


@pytest.fixture(scope="module")
def on_tensorflow(record_many):
    run, outputs = record_many("2.19.1", PLAIN)
    return run.report(), dict(zip(PLAIN, outputs))


def story(report, sample):
    functions = {
        (function["name"], function["line"]): [
            (
                trace["cause"],
                trace["failed"],
                trace["call_site"]["line"],
                [(change["argument"], change["cause"]) for change in trace["changes"]],
            )
            for trace in function["traces"]
        ]
        + [function["calls"], function["objects"]]
        for function in report["functions"]
        if function["file"].endswith(sample.name)
    }
    return functions, sorted((f["kind"], f["line"]) for f in report["findings"] if f["file"].endswith(sample.name))


@pytest.mark.parametrize("sample", PLAIN, ids=lambda sample: sample.stem)
def test_both_backends_report_the_same(sample, record, on_tensorflow):
    report, outputs = on_tensorflow
    embedded = record(sample)
    assert embedded.status == 0, embedded.stderr
    assert embedded.stdout == outputs[sample]
    assert story(report, sample)[0]
    assert story(embedded.report(), sample) == story(report, sample)


@pytest.mark.full
@pytest.mark.parametrize("other", ["2.14", "2.21"])
def test_the_oldest_and_newest_tensorflow_report_the_same(other, record_many, on_tensorflow):
    run, outputs = record_many(other, PLAIN)
    assert not any("Traceback" in output for output in outputs)
    report = run.report()
    for sample in PLAIN:
        if (other, sample.stem) != ("2.14", "07_dataclass_arguments"):  # It has no __tf_flatten__.
            assert story(report, sample) == story(on_tensorflow[0], sample)


def test_keras_shows_its_training_graph_with_op_times(record_on, version):
    run = record_on(version, KERAS)
    assert run.status == 0, run.stderr
    assert run.rows("SELECT text FROM notice") == []
    fit = next(number for number, text in enumerate(KERAS.read_text().splitlines(), 1) if "model.fit" in text)
    ((trace, calls, line),) = run.rows(
        "SELECT trace, sum(count), s.line FROM call_total JOIN site s ON s.id = site GROUP BY 1 ORDER BY 2 DESC LIMIT 1"
    )
    assert (calls, line) == (3 * 28, fit)
    assert run.rows("SELECT variant FROM graph WHERE trace = ?", trace) == [(0,), (1,)]
    timed = run.rows(
        "SELECT type, nodes != '[]', total_ns FROM op_total t JOIN op_name n ON n.id = t.name WHERE trace = ?", trace
    )
    assert run.rows("SELECT 1 FROM op JOIN op_name n ON n.id = op.name WHERE trace = ? AND bytes > 0", trace)
    assert any("Conv2DBackpropFilter" in kind and mapped for kind, mapped, _ in timed)
    assert sum(total for _, mapped, total in timed if mapped) > 0.8 * sum(total for _, _, total in timed)
    assert [finding for finding in run.report()["findings"] if finding["severity"] != "note"] == []


def test_the_xla_sample_recompiles_until_it_pads(record_on):
    report = record_on("2.19.1", XLA).report()
    assert [each["function"] for each in report["compilations"]] == ["loudness"] * 12 + ["padded_loudness"] * 2
    assert [(each["kind"], each["function"]) for each in report["findings"]] == [("recompiling", "loudness")]


@pytest.mark.parametrize("backend", ["embedded", "tensorflow"])
def test_the_memory_sample_keeps_its_predictions(backend, record):
    (finding,) = record(MEMORY, backend=backend).report()["findings"]
    assert (finding["kind"], finding["severity"]) == ("memory_growth", "slow")
    assert "predictions.append" in MEMORY.read_text().splitlines()[finding["line"] - 1]
