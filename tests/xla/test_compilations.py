"""What is recorded of XLA's compilations, against TensorFlow's own log."""

import csv
import io
import json
import os
import re
from pathlib import Path

import pytest

PROGRAM = Path(__file__).parent / "programs/every_way.py"
VERSIONS = ["2.19.1", *(pytest.param(version, marks=pytest.mark.full) for version in ("2.14", "2.21"))]
COMPILED = 256


@pytest.fixture(scope="module", params=VERSIONS)
def run(request, tfscope, tmp_path_factory):
    settings = {
        "TF_CPP_MIN_LOG_LEVEL": "0",
        "TF_CPP_VMODULE": "device_compilation_profiler=1",
        "TF_XLA_FLAGS": "--tf_xla_cpu_global_jit",
    }
    python, folder = tfscope.tensorflow_python(request.param), tmp_path_factory.mktemp("xla")
    run = tfscope.record(PROGRAM, folder, "--python", python, backend="tensorflow", env=os.environ | settings)
    assert run.status == 0, run.stderr
    run.compilations = run.report()["compilations"]
    return run


def line(mark):
    return next(number for number, text in enumerate(PROGRAM.read_text().splitlines(), 1) if text.endswith(f"# {mark}"))


def of(run, function):
    return [each for each in run.compilations if each["function"] == function]


def changes(compilation):
    return [(each["argument"], each["from"], each["to"]) for each in compilation["changes"]]


def test_names_and_times_are_those_of_the_log(run):
    logged = re.findall(r"Compiled (\S+) \d+ times, compile time: (\d+) us", run.stderr)
    assert len(logged) > 20
    assert sorted((each["program"], each["compile_us"]) for each in run.compilations) == sorted(
        (name, int(microseconds)) for name, microseconds in logged
    )


def test_a_new_shape_under_a_relaxed_trace(run):
    found = of(run, "by_shape")
    assert [(each["trace"], each["cause"], each["calls"]) for each in found] == [
        (1, "first_call", 1),
        (2, "new_trace", 2),
        (2, "shape", 3),
    ]
    assert changes(found[2]) == [("batch['values']", "(2,)", "(3,)")]
    assert {each["call_site"]["line"] for each in found} == {line("by_shape")}


def test_only_a_value_that_sets_a_shape_compiles(run):
    first, second = of(run, "by_value")
    assert (first["calls"], second["cause"]) == (2, "constant_value")
    assert changes(second) == [("sizes", "[1, 1, 1, 1]", "[1, 1, 1, 2]")]


def test_a_shape_that_depends_on_data_inside_a_plain_function(run):
    first, second = of(run, "inner")
    assert changes(second) == [("kept", "(2,)", "(1,)")]
    assert (first["calls"], second["calls"], second["call_site"]["line"]) == (1, 2, line("inner"))
    flags = run.rows(
        "SELECT c.flags FROM call c JOIN object o ON o.id = c.object JOIN function f ON f.id = o.function "
        "WHERE f.name = 'outer' ORDER BY c.id"
    )
    assert [bool(flag & COMPILED) for (flag,) in flags] == [True, True, False]


def test_a_gradient_counts_towards_its_function(run):
    assert [(each["part"], each["cause"]) for each in of(run, "loss")] == [
        ("function", "first_call"),
        ("gradient", "first_call"),
        ("function", "shape"),
        ("gradient", "shape"),
    ]


def test_a_function_in_a_pipeline_compiles_in_no_call(run):
    assert [(each["call"], each["call_site"]["line"]) for each in of(run, "in_pipeline")] == [
        (None, line("in_pipeline"))
    ] * 2


def test_threads_keep_their_compilations_apart(run):
    rows = run.rows(
        "SELECT t.name, json_extract(k.tree, '$.parameters[0].type.shape[0]') FROM compilation c "
        "JOIN track t ON t.id = c.track JOIN cache_key k ON k.id = c.key WHERE c.name LIKE '%threaded%'"
    )
    assert sorted(rows) == [("length 5", 5), ("length 6", 6)]


def test_a_loaded_signature(run):
    found = [each for each in run.compilations if each["call_site"]["line"] == line("loaded")]
    assert [each["cause"] for each in found] == ["first_call", "shape"]
    assert changes(found[1]) == [("rows", "(7,)", "(8,)")]


def test_auto_clustering(run):
    first, second = of(run, "clustered")
    assert (first["part"], first["cause"], second["cause"]) == ("cluster", "first_call", "shape")
    assert changes(second) == [("signal", "(1,)", "(2,)")]
    # TensorFlow compiles a cluster for a new shape only when it meets that shape again.
    assert second["call"] == first["call"] + 2


def test_keras_compiles_again_for_a_short_last_batch(run):
    found = [each for each in run.compilations if each["call_site"]["line"] == line("fit")]
    assert [each["calls"] for each in found] == [4, 2]
    assert found[1]["cause"] in ("shape", "new_trace")  # By how this Keras traces its step.
    assert [finding for finding in run.report()["findings"] if finding["kind"] == "recompiling"] == []


def test_every_report_has_them(run):
    count, report = len(run.compilations), run.report()
    assert f"{count} compilations by XLA" in run.report("text")
    assert "batch['values']: (2,) → (3,)" in run.report("text")
    assert "Why XLA compiled" in run.report("html")
    assert sum(row["kind"] == "compilation" for row in csv.DictReader(io.StringIO(run.report("csv")))) == count
    events = json.loads(run.report("perfetto"))["traceEvents"]
    assert sum(event["name"] == "compilation" and "cause" in event["args"] for event in events) == count
    assert report["breakdown"]["totals_us"]["compiling"] >= report["compile_us"] > 0


def test_a_report_without_source_hides_constants(run, tfscope):
    assert "[1, 1, 1, 2]" in run.report("text")
    assert "[1, 1, 1, 2]" not in tfscope("report", run.session, "--no-source").stdout


def test_the_finding_at_a_log_level_that_hides_everything(record):
    run = record(
        """
        import tensorflow as tf

        @tf.function(jit_compile=True)
        def recent(series, days):
            start = 40 - days
            return tf.reduce_sum(tf.gather(series, tf.range(start, 40)))

        @tf.function(jit_compile=True, input_signature=[tf.TensorSpec([None])])
        def energy(pulse):
            return tf.reduce_sum(pulse * pulse)

        @tf.function(jit_compile=True)
        def scaled(series, days):
            return series * days

        for number in range(33, 39):
            recent(tf.ones(40), tf.constant(number))
            energy(tf.ones(number))
            scaled(tf.ones(40), tf.constant(float(number)))
        """,
        backend="tensorflow",
        env=os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3"},
    )
    assert "device_compilation" not in run.stderr
    findings = {finding["function"]: finding for finding in run.report()["findings"]}
    assert {name: (each["kind"], each["line"]) for name, each in findings.items()} == {
        "recent": ("recompiling", 6),
        "energy": ("recompiling", 18),
    }
    assert "`days` took 6 values at line 17" in findings["recent"]["message"]
    assert "`Range`" in findings["recent"]["message"]
    assert "axis 0 ran from 33 to 38" in findings["energy"]["fix"]
    assert [each["compilations"] for each in run.function("energy")["padding"]] == [1, 1, 1]


def test_a_signature_that_leaves_the_compilations_resolves_nothing(record, tfscope):
    run = record(
        """
        import tensorflow as tf

        @tf.function(jit_compile=True)
        def energy(pulse):
            return tf.reduce_sum(pulse * pulse)

        for length in range(33, 47):
            print(float(energy(tf.ones(length))))
        """,
        backend="tensorflow",
    )
    (finding,) = run.report()["findings"]
    assert finding["kind"] == "retracing"
    assert finding["fix"].startswith("Pad `pulse`")
    tried = " ".join(tfscope("fix", run.session, "--try", 1).stdout.split())
    assert "1 trace and 14 compilations predicted instead of 14 and 14" in tried
    assert "Traces 14 → 1," in tried
    assert "Compilations 14 → 14," in tried
    assert "Still there" in tried
    assert "resolved" not in tried.lower()
