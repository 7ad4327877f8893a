"""`tfscope run SCRIPT` is `python SCRIPT` as far as the script and its pipes can tell."""

import os
import pty
import subprocess

import pytest

INDEPENDENT = True
INTROSPECTION = """\
import os, sys, __main__
import json, helper
print(sys.argv, sys.path[0], __name__, __file__, __package__, vars(__main__) is globals(), sorted(globals()))
print(json.MINE, helper.__file__, sys.stdin.read(), [name for name in os.environ if name == "TFSCOPE_WORKER"])
def f(x: 1 + 1): pass
print(f.__annotations__)
sys.stdout.flush()
sys.stdout.buffer.write(bytes(range(256)))
def fail():
    raise ValueError("chained") from KeyError("cause")
fail()
"""


def run_both(tfscope, folder, python_arguments, our_arguments, **options):
    plain = subprocess.run([tfscope.engine_python, *python_arguments], cwd=folder, capture_output=True, **options)
    chosen = tfscope.backend_arguments("embedded")
    return plain, tfscope("run", "-q", *chosen, *our_arguments, cwd=folder, text=False, **options)


def test_a_script_sees_what_python_would_show_it(tfscope, tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "real/main.py").write_text(INTROSPECTION)
    (tmp_path / "real/helper.py").write_text("")
    (tmp_path / "real/json.py").write_text("MINE = 'a sibling shadows the standard library'")
    (tmp_path / "a link.py").symlink_to("real/main.py")
    arguments = ["--timeout", "two words", "", "--", os.fsdecode(b"\xff")]
    plain, ours = run_both(tfscope, tmp_path, ["a link.py", *arguments], ["a link.py", "--", *arguments], input=b"in")
    assert plain.returncode == 1 and b"ValueError: chained" in plain.stderr
    assert (ours.returncode, ours.stdout, ours.stderr) == (plain.returncode, plain.stdout, plain.stderr)


def test_a_module_runs_as_with_dash_m(tfscope, tmp_path):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/__init__.py").write_text("print('package')")
    (tmp_path / "lab/rate.py").write_text("RATE = 3")
    (tmp_path / "lab/train.py").write_text(
        "import sys\nfrom .rate import RATE\nprint(RATE, sys.argv, sys.path[0], __name__, __spec__.name, __package__)"
    )
    plain, ours = run_both(tfscope, tmp_path, ["-m", "lab.train", "x"], ["-m", "lab.train", "--", "x"])
    assert (ours.returncode, ours.stdout, ours.stderr) == (0, plain.stdout, b"")
    assert (tmp_path / "lab.train.tfscope").exists()

    missing = tfscope("run", "-m", "nowhere", cwd=tmp_path)
    assert missing.returncode == 125 and "No module named nowhere" in missing.stderr
    assert not (tmp_path / "nowhere.tfscope").exists()


def test_writes_to_one_destination_keep_their_order(tfscope, tmp_path):
    (tmp_path / "both.py").write_text("import os\nfor n in range(500):\n    os.write(1 + n % 2, b'%d ' % n)\n")
    command = [tfscope.executable, "run", "-q", "both.py"]
    done = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.stdout.split() == [str(number) for number in range(500)]


def test_a_terminal_stays_a_terminal(tfscope, tmp_path):
    (tmp_path / "tty.py").write_text("import sys\nprint(sys.stdout.isatty(), sys.stderr.isatty())\n")
    master, slave = pty.openpty()
    subprocess.run([tfscope.executable, "run", "-q", "tty.py"], cwd=tmp_path, stdout=slave, stderr=slave, check=True)
    assert os.read(master, 100) == b"True True\r\n"


def test_a_closed_pipe_reaches_the_script(tfscope, tmp_path):
    (tmp_path / "yes.py").write_text("while True:\n    print('y' * 99)\n")
    command = [tfscope.executable, "run", "-q", "yes.py"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert b"BrokenPipeError" in process.stderr.read()


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_children_work_on_the_embedded_engine(record, method):
    recorded = record(f"""
        import multiprocessing
        import tensorflow as tf

        @tf.function
        def product(x):
            return tf.reduce_sum(x @ x)

        def work(size):
            return float(product(tf.ones([size, size])))

        if __name__ == "__main__":
            print(work(300))
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                print(pool.map(work, [200, 256]))
    """)
    assert (recorded.status, recorded.stdout.split("\n")[-2]) == (0, "[8000000.0, 16777216.0]")
    assert recorded.function("product")["calls"] == 3


def test_an_interpreter_without_numpy_gives_way_to_the_engines_own(tfscope, tmp_path):
    subprocess.run([tfscope.engine_python, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    (tmp_path / "which.py").write_text("import sys, tensorflow\nprint(sys.executable)")
    done = tfscope("run", "which.py", "--python", "bare", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, tfscope.engine_python + "\n")
    assert tfscope.engine_python in done.stderr

    refused = tfscope("run", "which.py", "--python", "bare", "--backend", "tensorflow", cwd=tmp_path)
    assert refused.returncode == 125 and "has no TensorFlow" in refused.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["run"], 2, "name one script"),
        (["run", "absent.py"], 2, "No such file"),
        (["run", "."], 2, "is a folder"),
        (["run", "ok.py", "--backend", "jax"], 2, "auto|embedded|tensorflow"),
        (["run", "ok.py", "--max-calls", "-3"], 2, "whole number"),
        (["run", "ok.py", "--timeout", "soon"], 2, "seconds"),
        (["rn", "ok.py"], 2, "--help"),
        (["absent.py"], 2, "neither a command nor a file"),
        (["run", "ok.py", "--python", "/absent/python"], 125, "not a Python interpreter"),
        (["run", "ok.py", "--python", "/bin/false"], 125, "before the script could start"),
        (["run", "ok.py", "-o", "ok.py"], 125, "not a tfscope session"),
        (["run", "ok.py", "-o", "absent/ok.tfscope"], 125, "No such file"),
        (["report", "ok.py"], 125, "not a tfscope session"),
    ],
)
def test_bad_usage_names_its_cause_and_changes_nothing(tfscope, tmp_path, arguments, status, message):
    (tmp_path / "ok.py").write_text("print('ran')")
    done = tfscope(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"ok.py": "print('ran')"}


CLEAN = """\
# café
import tensorflow as tf

@tf.function
def größe(x, n):
    if x > 0:
        x = x * n
    return x

for n in range(2):
    print(größe(tf.constant(3), n).numpy())
"""


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("# café", "# -*- coding: latin-1 -*- café").encode("latin-1"),
        CLEAN.replace("    ", "\t").rstrip().encode(),
        CLEAN.replace("tf\n\n", "tf\n\f\n").encode(),
    ],
    ids=["clean", "crlf", "cr", "bom", "coding", "tabs", "form feed"],
)
def test_a_script_reads_the_same_however_it_was_saved(record, tmp_path, data):
    script = tmp_path / "mon modèle.py"
    script.write_bytes(data)
    recorded = record(script)
    assert (recorded.status, recorded.stdout) == (0, "0\n3\n"), recorded.stderr
    function = recorded.function("größe")
    assert [(trace["cause"], trace["call_site"]["line"]) for trace in function["traces"]] == [
        ("first_call", 11),
        ("python_value", 11),
    ]
    ((text,),) = recorded.rows("SELECT text FROM source")
    assert text.split("\n")[4] == "def größe(x, n):" and text.split("\n")[0].endswith("café")
