"""The GPU path, on the emulated device: the real kernels, run on the CPU, and the real CUPTI decoder."""

import importlib.util
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

INDEPENDENT = True
TESTS = Path(__file__).parent.parent
CASES = sorted(
    case for name in ("ops", "gradients", "programs") for case in TESTS.glob(f"cases/conformance/{name}/*.py")
)

specification = importlib.util.spec_from_file_location("conformance", TESTS / "conformance/test_conformance.py")
conformance = importlib.util.module_from_spec(specification)
specification.loader.exec_module(conformance)

STEP = """\
import tensorflow as tf

@tf.function
def step(x):
    hidden = tf.tanh(x @ x)
    return tf.reduce_sum(tf.math.lgamma(hidden + 2))

x = tf.eye(40)
for _ in range(3):
    print(round(float(step(x)), 1))
"""


@pytest.fixture
def emulated(build):
    return build / "test-bin/libtfscope_emulated_device.so"


@pytest.fixture
def on_gpu(record, emulated):
    def run(script, *arguments, device=("--device", "gpu"), **variables):
        return record(script, *device, *arguments, env={**os.environ, "TFSCOPE_GPU_PLUGIN": str(emulated), **variables})

    return run


@pytest.fixture
def cupti(build):
    if not (build / "test-bin/gpu_activity_test").exists():
        pytest.skip("there is no CUDA toolkit with CUPTI here")


def counters(recorded):
    return dict(recorded.rows("SELECT name, value FROM counter"))


def device_work(recorded):
    return recorded.rows(
        "SELECT op.call, n.node, n.kind, n.type, op.launch_ns, op.start_ns, op.bytes, s.line FROM op "
        "JOIN block b ON b.id = slot / 512 JOIN track t ON t.id = b.track JOIN op_name n ON n.id = op.name "
        "LEFT JOIN site s ON s.id = n.site WHERE t.kind = 'gpu' ORDER BY op.start_ns"
    )


@pytest.mark.asan
@pytest.mark.tsan
def test_the_check_passes_on_the_emulated_device(build, emulated, cupti):
    done = subprocess.run([build / "bin/tfscope-gpu-check", emulated], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "GB/s" not in done.stdout


@pytest.mark.full
def test_the_check_builds_by_itself(root, tmp_path, cupti):
    subprocess.run(
        ["cmake", "-S", root / "engine/embedded/runtime/cuda", "-B", tmp_path], check=True, capture_output=True
    )
    done = subprocess.run(["cmake", "--build", tmp_path, "-j2", "--target", "check"], capture_output=True, text=True)
    assert "checks passed, and 0 failed" in done.stdout or "tfscope-gpu-check: no NVIDIA driver" in done.stderr


@pytest.mark.asan
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.stem}")
def test_conformance(case, on_gpu):
    conformance.assert_prints_as_tensorflow(case, on_gpu(case))


@pytest.mark.parametrize("mode", ["graph", "eager"])
@pytest.mark.parametrize("workload", ["mlp_train_step", "attention_block", "conv_step"])
def test_a_whole_step_stays_on_the_device(workload, mode, on_gpu, record):
    source = f"""
        import sys
        sys.path.insert(0, {str(TESTS / "cases/workloads")!r})
        import numpy as np, tensorflow as tf, {workload}
        step = {workload}.build({"tf.function" if mode == "graph" else "lambda f: f"})
        print(sum(float(np.abs(step().numpy()).sum(dtype=np.float64)) for _ in range(3)))
    """
    expected = float(record(source).stdout)
    recorded = on_gpu(source)
    assert float(recorded.stdout) == pytest.approx(expected, rel=1e-4), recorded.stderr
    assert "cpu_fallbacks" not in counters(recorded), recorded.rows("SELECT text FROM notice")
    if mode == "graph":
        assert [row for row in device_work(recorded) if row[0] == 3 and row[2] == "copy"] == []


def test_records_reach_their_calls_and_nodes(on_gpu, cupti, tfscope, tmp_path):
    recorded = on_gpu(STEP)
    assert recorded.stdout == "19.4\n" * 3
    assert recorded.report()["backend"]["device"] == "emulated gpu"
    work = [row for row in device_work(recorded) if row[0] == 2]
    assert [(node, kind, name, line) for _, node, kind, name, *_, line in work][:4] == [
        ("matmul", "kernel", "gemm", 5),
        ("Tanh", "kernel", "Arithmetic<float>", 5),
        ("add", "kernel", "Arithmetic<float>", 6),
        ("Lgamma", "copy", "Copy to host", 6),
    ]
    assert [(row[3], row[6]) for row in work if row[2] == "copy"] == [("Copy to host", 6400), ("Copy to device", 6400)]
    assert all(0 < launch <= start for *_, launch, start, _, _ in work)
    assert counters(recorded)["cpu_fallbacks"] >= 3
    assert "Lgamma ran on the CPU" in recorded.report("text")
    assert "stream 7" in recorded.report("perfetto") and "gemm" in recorded.report("csv")


def test_records_reach_the_graph_overlay_and_the_timeline(on_gpu, cupti, tfscope):
    recorded = on_gpu(STEP)
    drawn = tfscope("graph", recorded.session, "--timing", "--format", "svg").stdout
    assert re.search(r">Total GPU time[^<]* emulated gpu<", drawn)
    nodes = {node for _, node, *_ in device_work(recorded)}
    assert len(re.findall(r">[\d.]+ [nµm]s<", drawn)) >= len(nodes - {""}) >= 4
    assert "Timed ops, GPU" in recorded.report("html")


def test_lost_records_are_counted(on_gpu, cupti):
    recorded = on_gpu(STEP, EMULATED_LOSSES="1")
    lost = [counters(recorded)[f"{kind}_gpu_records"] for kind in ("dropped", "untimed", "unattributed")]
    assert min(lost) > 0 and max(lost) - min(lost) <= 1
    assert recorded.report()["dropped_events"] == lost[0]


def test_with_another_profiler_attached_it_runs_untimed(on_gpu, cupti):
    recorded = on_gpu(STEP, EMULATED_RIVAL_PROFILER="1")
    assert (recorded.stdout, device_work(recorded)) == ("19.4\n" * 3, [])
    assert "no GPU times: another profiler" in recorded.report("text")


def test_tf_device_places_ops_and_seeds_give_the_cpus_numbers(on_gpu):
    source = """
        import numpy as np, tensorflow as tf
        def draw(device):
            with tf.device(device):
                normal = tf.random.stateless_normal([999], [1, 2])
                return [normal, tf.random.stateless_uniform([9], [3, 4], dtype="double")]
        ours, theirs = draw("GPU:0"), draw("CPU:0")
        print([t.device[-5:] for t in ours + theirs], len(tf.config.list_physical_devices("GPU")))
        print([bool(np.allclose(a, b, atol=1e-5)) for a, b in zip(ours, theirs)])
        try:
            with tf.device("GPU:0"):
                tf.fill([2**15, 2**15], 1.0)
        except tf.errors.ResourceExhaustedError:
            print("exhausted")
    """
    recorded = on_gpu(source, device=())
    assert recorded.stdout == "['GPU:0', 'GPU:0', 'CPU:0', 'CPU:0'] 1\n[True, True]\nexhausted\n", recorded.stderr


@pytest.mark.parametrize(
    ("plugin", "reason"), [("/absent.so", "without the CUDA toolkit"), (__file__, "does not load"), ("", "")]
)
def test_with_no_gpu_it_says_why_and_never_runs_on_the_cpu(record, tfscope, plugin, reason):
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": "", **({"TFSCOPE_GPU_PLUGIN": plugin} if plugin else {})}
    recorded = record("print('ran')", "--device", "gpu", env=environment)
    assert (recorded.status, recorded.stdout, recorded.session.exists()) == (125, "", False)

    doctor = tfscope("doctor", "--python", tfscope.engine_python, "--format", "json", env=environment)
    (embedded,) = [backend for backend in json.loads(doctor.stdout)["backends"] if backend["name"] == "embedded"]
    (gpu,) = [device for device in embedded["devices"] if device["name"] == "gpu"]
    assert not gpu["available"] and len(gpu["reason"]) > 20
    assert reason in gpu["reason"] and gpu["reason"] in recorded.stderr


def test_the_check_of_a_session_passes_here_and_fails_with_no_gpu(tfscope, root, emulated, cupti):
    command = [tfscope.engine_python, root / "tools/gpu_session_check.py", tfscope.executable, "embedded"]
    done = subprocess.run(command, env={**os.environ, "TFSCOPE_GPU_PLUGIN": str(emulated)}, capture_output=True)
    assert (done.returncode, done.stdout.count(b"ok ")) == (0, 7), done.stdout + done.stderr
    assert subprocess.run(command, env={**os.environ, "CUDA_VISIBLE_DEVICES": ""}, capture_output=True).returncode
