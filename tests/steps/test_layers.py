"""A step by layer, under Keras 3 and Keras 2, with and without XLA."""

import json
import re
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
PROGRAM = PROGRAMS / "many_layers.py"
SETUPS = [("2.19.1", "keras")] + [
    pytest.param(setup, marks=pytest.mark.full)
    for setup in (("libraries", "tf_keras"), ("2.14", "keras"), ("2.21", "keras"))
]


@pytest.fixture(scope="module", params=SETUPS, ids="-".join)
def run(request, tfscope, tmp_path_factory):
    version, package = request.param
    python = tfscope.libraries_python() if version == "libraries" else tfscope.tensorflow_python(version)
    folder = tmp_path_factory.mktemp("layers")
    run = tfscope.record(PROGRAM, folder, "--python", python, "--measure-peak", "--", package, backend="tensorflow")
    assert run.status == 0, run.stderr
    run.json = run.report()
    run.layers = {layer["name"]: layer for layer in run.json["layers"]}
    run.has_open_batch = version in ("libraries", "2.14")
    run.times_xla = version != "2.14"
    return run


def line(mark):
    return next(number for number, text in enumerate(PROGRAM.read_text().splitlines(), 1) if text.endswith(f"# {mark}"))


@pytest.mark.parametrize("prefix", ["", "xla_"])
def test_the_dearest_layer_has_its_line_and_figures(run, prefix):
    wide = run.layers[prefix + "wide"]
    assert (wide["type"], wide["parent"], wide["line"]) == ("Conv2D", prefix + "net", line("wide"))
    assert wide["parameters"] == 7 * 7 * 32 * 48 + 48
    assert wide["output_shape"].endswith(", 9, 9, 48)")
    if prefix and not run.times_xla:
        assert wide["forward_us"] == 0
        return
    assert min(wide["forward_us"], wide["backward_us"], wide["optimizer_us"]) > 0
    # Under XLA most of this is in the thread pool, after the instruction's own event has ended.
    assert wide["forward_us"] > 5 * run.layers[prefix + "shared"]["forward_us"]


@pytest.mark.parametrize("prefix", ["", "xla_"])
def test_flops_of_each_kind_of_convolution_and_of_a_shared_layer(run, prefix):
    expected = {
        "stem": 2 * 16 * 24 * 24 * 3 * 3 * 3 * 32,
        "wide": 2 * 16 * 9 * 9 * 7 * 7 * 32 * 48,
        "depthwise": 2 * 16 * 7 * 7 * 3 * 3 * 48,
        "up": 2 * 16 * 7 * 7 * 2 * 2 * 48 * 16,
        "shared": 2 * 2 * 16 * 16 * 16,
    }
    if prefix and run.has_open_batch:
        expected = dict.fromkeys(expected)
    assert {name: run.layers[prefix + name]["flops"] for name in expected} == expected


def test_open_sizes_and_loops_are_counted_as_they_ran(run):
    assert run.layers["query"]["flops"] == 2 * 64 * 10 * 6 * 16
    assert run.layers["attend"]["flops"] == 2 * 2 * 64 * 2 * 10 * 10 * 8
    assert run.layers["simple_rnn_cell"]["flops"] == 10 * 2 * 64 * (6 + 12) * 12
    assert (run.layers["query"]["parent"], run.layers["query"]["line"]) == ("attend", line("attend"))


def test_modules_with_no_scope_and_a_scope_with_no_module(run):
    small, large = (layer for layer in run.json["layers"] if layer["type"] == "Affine")
    assert (small["line"], small["flops"], small["parameters"]) == (line("small"), 2 * 64 * 400, 800)
    assert (large["line"], large["flops"]) == (line("large"), 2 * 64 * 400 * 900)
    assert min(large["backward_us"], large["optimizer_us"]) > 0
    gram = run.layers["gram"]
    assert (gram["type"], gram["line"], gram["flops"]) == ("name_scope", line("scope"), 2 * 64 * 64 * 900)


def test_layers_and_the_rest_add_up_to_the_step(run):
    assert len(run.json["layer_steps"]) == 3
    for index, step in enumerate(run.json["layer_steps"]):
        own = [layer for layer in run.json["layers"] if layer["step"] == index]
        times = [layer[part] for layer in own for part in ("forward_us", "backward_us", "optimizer_us")]
        assert sum(times) + sum(row["time_us"] for row in step["rest"]) == pytest.approx(step["step_us"], rel=1e-3)


def test_keras_goes_by_its_own_names(run):
    (fit,) = (function for function in run.json["functions"] if function["label"] == "fit: training step")
    assert fit["models"] == ["net", "xla_net"]
    assert re.search(r"\(x=TensorSpec\(.*, y=TensorSpec", fit["traces"][0]["signature"])
    assert "Dozing" in [part["callback"] for part in fit["steps"]["split"]]


def test_the_first_call_is_split_and_adds_up(run):
    steps = run.function("step")["steps"]
    parts = {part["part"]: part["time_us"] for part in steps["first_split"]}
    assert {"autograph", "python", "gradients"} <= set(parts)
    assert sum(parts.values()) == pytest.approx(steps["first_us"], rel=1e-3)
    assert steps["median_us"] <= steps["p99_us"] <= steps["slowest"][0]["time_us"] < steps["first_us"]


def test_a_training_step_opens_by_its_parts(run, tfscope):
    (name,) = (function["name"] for function in run.json["functions"] if function["label"] == "fit: training step")
    picture = tfscope("graph", run.session, "--function", name, "--trace", 2, "--format", "svg").stdout
    titles = set(re.findall(r">([^<>]+)</text>", picture))
    assert {"loss", "gradients", "optimiser", "metrics", "wide"} <= titles
    assert any(title.startswith("Conv2D") for title in titles)


def test_the_reports_have_layers_and_a_roofline(run):
    assert min(run.json["peak"].values()) > 0
    assert "Top layers: " in run.report("text")
    html = run.report("html")
    assert all(words in html for words in ("Unattributed, between ops", "FLOPs for each byte", "Callback Dozing"))


@pytest.mark.full
@pytest.mark.parametrize("model", ["resnet", "transformer"])
def test_flops_agree_with_a_count_from_the_layers_settings(model, record):
    run = record(PROGRAMS / "counted_models.py", "--", model, backend="tensorflow")
    assert run.status == 0, run.stderr
    counted = json.loads(run.stdout)["flops"]
    assert sum(layer["flops"] for layer in run.report()["layers"]) == pytest.approx(counted, rel=0.01)
