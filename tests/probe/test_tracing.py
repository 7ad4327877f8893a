"""Everything that traces on real TensorFlow is recorded, with its graph and its op times."""

import json

import pytest

MISS, FAILED, NESTED, OPS_TIMED, DIRECT = 1, 2, 4, 16, 32
IMPORT, OPTIMIZE, COMPILE, INPUT_WAIT, SAMPLED = 1, 2, 3, 4, 5
TRACES = "trace t JOIN object o ON o.id = t.object JOIN function f ON f.id = o.function"


@pytest.fixture(scope="module")
def run(record_on, version, fixtures):
    recorded = record_on(version, fixtures / "everything.py", "--op-timing", "all")
    assert recorded.status == 0, recorded.stderr
    return recorded


@pytest.fixture(scope="module")
def line(fixtures):
    lines = (fixtures / "everything.py").read_text().splitlines()
    return lambda mark: next(number for number, text in enumerate(lines, 1) if text.endswith(f"# {mark}"))


def traces(run, name, columns="t.id"):
    return run.rows(f"SELECT {columns} FROM {TRACES} WHERE f.name = ? ORDER BY t.id", name)


def trace(run, name):
    ((found,),) = traces(run, name)
    return found


def graph(run, name, variant=0):
    sql = "SELECT graph_def, details FROM graph WHERE trace = ? AND variant = ?"
    ((blob, details),) = run.rows(sql, traces(run, name)[0][0], variant)
    return blob, json.loads(details)


def lines_of(run, sites):
    known = dict(run.rows("SELECT id, line FROM site"))
    return [known.get(site) for site in sites]


def timed_nodes(run, name):
    rows = run.rows("SELECT nodes FROM op_name n JOIN op_total t ON t.name = n.id WHERE trace = ?", trace(run, name))
    return [[node.rpartition("::")[2] for node in json.loads(nodes)] for (nodes,) in rows]


def calls(run, name, columns="c.flags"):
    return run.rows(
        f"SELECT {columns} FROM call c JOIN object o ON o.id = c.object JOIN function f ON f.id = o.function "
        "WHERE f.name = ? ORDER BY c.id",
        name,
    )


def test_nothing_is_missing(run, version):
    assert run.rows("SELECT text FROM notice") == []
    report = run.report()
    assert (report["complete"], report["dropped_events"]) == (True, 0)
    assert report["backend"]["name"] == "tensorflow" and report["backend"]["version"].startswith(version)


def test_a_nested_function_shares_its_trace_with_direct_calls(run, line):
    assert traces(run, "dense", "t.parent") == [(trace(run, "looping"),)]
    assert run.function("dense")["traces"][0]["call_site"]["line"] == line("nested call")
    assert [flags & ~OPS_TIMED for (flags,) in calls(run, "dense")] == [MISS | NESTED, 0, 0, 0]
    assert set(calls(run, "dense", "c.trace")) == {(trace(run, "dense"),)}


def test_each_instance_traces_twice_for_its_variables(run):
    assert traces(run, "add", "o.origin, t.reason, t.created_variables") == 2 * [
        ("instance", "call", 1),
        ("instance", "variable_creation", 0),
    ]
    assert traces(run, "initialize_variables", "o.role") == 2 * [("initializer",)]


def test_a_gradient_function_is_tied_to_the_tape(run, line):
    ((role, site),) = traces(run, "__backward_differentiated", "o.role, t.site")
    assert (role, lines_of(run, [site])) == ("gradient", [line("gradient")])
    assert ["gradients/Sin_grad/Cos"] in timed_nodes(run, "__backward_differentiated")
    assert ["Sin"] in timed_nodes(run, "differentiated")


def test_a_failed_trace_keeps_its_error_and_partial_graph(run, line):
    errors = [json.loads(error) for (error,) in traces(run, "broken", "t.error")]
    assert [(error["type"], error["line"]) for error in errors] == 2 * [("ValueError", line("fault"))]
    assert b"before_the_fault" in graph(run, "broken")[0]
    assert calls(run, "broken") == 2 * [(MISS | FAILED,)]


def test_a_key_is_a_tree_spelled_as_in_python(run):
    ((tree,),) = run.rows("SELECT tree FROM cache_key WHERE id = ?", *traces(run, "keyed", "t.key")[0])

    def leaves(node, path):
        if "items" not in node:
            return {path: (node["kind"], node.get("type"), node["shape"] if "shape" in node else node["text"])}
        return {key: leaf for item in node["items"] for key, leaf in leaves(item, path + item["step"]).items()}

    parameters = json.loads(tree)["parameters"]
    assert [p["passing"] for p in parameters] == [
        "positional_or_keyword",
        "var_positional",
        "var_positional",
        "keyword_only",
        "var_keyword",
    ]
    assert {key: leaf for p in parameters for key, leaf in leaves(p["type"], p["name"]).items()} == {
        "first['a']": ("tensor", "ndarray", [3]),
        "first['b'][0]": ("literal", "int", "1"),
        "first['b'][1]": ("literal", "NoneType", "None"),
        "rest[0].left": ("tensor", None, [32, 32]),
        "rest[0].right": ("literal", "str", "'text'"),
        "rest[1]": ("variable", None, [32, 32]),
        "scale": ("literal", "int", "2"),
        "ragged": ("tensor", None, [2, None]),
    }


def test_a_call_that_has_no_key_is_recorded_as_failed(run):
    assert calls(run, "keyed", "c.flags, c.trace")[-1] == (FAILED, 0)


def test_calls_to_a_relaxed_trace_keep_the_keys_they_asked_for(run):
    shapes = {key: json.loads(tree)["parameters"] for key, tree in run.rows("SELECT id, tree FROM cache_key")}
    recorded = calls(run, "relaxed", "c.key, c.elements")
    assert [(key and shapes[key][0]["type"]["shape"], elements) for key, elements in recorded] == [
        (0, 1),
        ([2], 2),
        ([3], 3),
        ([4], 4),
        ([5], 5),
    ]
    assert [shapes[key][0]["type"]["shape"] for (key,) in traces(run, "relaxed", "t.traced_key")] == [[1], [None]]


def test_a_concrete_function_is_asked_for_and_then_called(run):
    assert traces(run, "direct", "t.reason, t.call") == [("concrete", 0)]
    assert calls(run, "direct", "c.flags, c.trace") == [(DIRECT | OPS_TIMED, trace(run, "direct"))]


def test_nodes_know_their_lines_inside_branches_and_callees(run, line):
    blob, details = graph(run, "looping")
    assert b"_output_shapes" in blob and b"_output_dtypes" in blob
    for prefix, mark in (("while_cond_true", "branch"), ("__inference_dense", "product")):
        (sites,) = [sites for name, sites in details["sites"].items() if name.startswith(prefix)]
        assert line(mark) in lines_of(run, sites)
    assert [(c["kind"], c["name"]) for c in graph(run, "dense")[1]["captures"]] == [
        ("variable", "weights:0"),
        ("variable", "bias:0"),
    ]


def test_a_large_constant_is_measured_but_not_stored(run, line):
    blob, details = graph(run, "baked")
    ((constant),) = details["constants"]
    assert (constant["bytes"], lines_of(run, [constant["site"]])) == (2 << 20, [line("constant")])
    assert len(blob) < 10_000 < 2 << 20 < traces(run, "baked", "t.retained_bytes")[0][0]


def test_a_fused_node_stands_for_the_nodes_that_it_absorbed(run):
    blob, details = graph(run, "dense", variant=1)
    assert b"FusedMatMul" in blob
    assert details["origins"]["activated"] == ["product", "shifted", "activated"]
    assert ["product", "shifted", "activated"] in timed_nodes(run, "looping")
    assert ["while/cond/squashed"] in timed_nodes(run, "looping")


def test_every_op_lies_inside_its_call(run):
    rows = run.rows(
        "SELECT op.start_ns - (c.start_ns + c.dispatch_ns), c.start_ns + c.duration_ns - op.start_ns, n.trace, c.trace "
        "FROM op JOIN call c ON c.id = op.call JOIN op_name n ON n.id = op.name"
    )
    assert len(rows) > 100
    assert [row for row in rows if min(row[:2]) < 0 or row[2] != row[3]] == []


def test_concurrent_threads_keep_their_ops_apart(run):
    for name in ("left", "right"):
        sql = "SELECT node, count(DISTINCT call) FROM op JOIN op_name n ON n.id = op.name WHERE trace = ? GROUP BY 1"
        counts = dict(run.rows(sql, trace(run, name)))
        assert set(counts) - {"Identity"} == {f"only_{name}"} and counts[f"only_{name}"] >= 10
    assert {("left",), ("right",)} <= set(run.rows("SELECT name FROM track WHERE kind = 'python'"))


def test_xla_instructions_map_to_nodes(run, version):
    if version == "2.14":  # It reports no instructions on the CPU, so the launch stands for them all.
        assert run.rows("SELECT type FROM op_name WHERE trace = ?", trace(run, "compiled")) == [("XlaLaunch",)]
        return
    assert {"xla_product", "xla_tanh"} <= {node for nodes in timed_nodes(run, "compiled") for node in nodes}
    assert ["inner_product"] in timed_nodes(run, "around_xla")


def test_compiling_and_optimising_are_apart_from_tracing(run):
    phases = [("looping", OPTIMIZE), ("compiled", COMPILE), ("around_xla", COMPILE)]
    for name, kind in phases:
        ((start, length),) = run.rows(
            "SELECT start_ns, duration_ns FROM phase WHERE kind = ? AND trace = ?", kind, trace(run, name)
        )
        call_start, dispatch, duration = calls(run, name, "c.start_ns, c.dispatch_ns, c.duration_ns")[0]
        assert traces(run, name, "t.end_ns")[0][0] <= start < start + length <= call_start + duration


def test_a_dataset_function_is_the_users_code(run, line):
    ((role, library, site),) = traces(run, "scale_row", "o.role, f.library, t.site")
    assert (role, library, lines_of(run, [site])) == ("dataset", 0, [line("map")])
    assert ["scaled_row"] in timed_nodes(run, "scale_row")


def test_waits_for_input_are_measured_in_and_outside_graphs(run, line):
    ((site, count, total),) = run.rows("SELECT site, count, total_ns FROM phase_total WHERE kind = ?", INPUT_WAIT)
    assert (lines_of(run, [site]), count) == ([line("wait")], 3) and total > 0
    sql = (
        "SELECT max(duration_ns) FROM op JOIN op_name n ON n.id = op.name WHERE type = 'IteratorGetNext' AND trace = ?"
    )
    assert run.rows(sql, trace(run, "consume"))[0][0] > 5e6


def test_eager_ops_are_counted_and_timed_by_line(run, line):
    at_line = "JOIN site s ON s.id = site WHERE s.line = ?"
    assert run.rows(f"SELECT count, elements FROM eager_total {at_line}", line("eager")) == [(500, 500 * 32 * 32)]
    ((kind, count, size),) = run.rows(
        f"SELECT type, count, bytes FROM op_name n JOIN op_total t ON t.name = n.id {at_line}", line("eager")
    )
    assert kind == "AddV2" and count > 100 and size == count * 32 * 32 * 4


def test_an_eager_op_on_the_slow_path_counts_once(run, line):
    assert run.rows("SELECT count FROM eager_total JOIN site s ON s.id = site WHERE s.line = ?", line("slow")) == [(3,)]


def test_the_import_is_a_phase(run):
    assert run.rows("SELECT count FROM phase_total WHERE kind = ?", IMPORT) == [(1,)]


def test_saving_is_internal_and_loaded_functions_keep_their_names(run, line):
    assert traces(run, "_traced_save", "o.role") == [("saving",)]
    (_, restored) = traces(run, "halve", "f.library, t.site")
    assert (restored[0], lines_of(run, restored[1:])) == (1, [line("restored")])
    assert calls(run, "signature_wrapper_halve")[-1] == (DIRECT | OPS_TIMED,)


def test_a_strategy_retraces_for_each_device(run):
    assert [t["cause"] for t in run.function("per_replica")["traces"]] == ["first_call", "context"]
    assert ["replica_max"] in timed_nodes(run, "distributed")
    assert ["replica_1/replica_max"] in timed_nodes(run, "distributed")
