"""tfscope-gui's command line."""

import os
import struct
import subprocess

import pytest

SCRIPT = """\
import tensorflow as tf

open("ran", "w").close()
double = tf.function(lambda x: x * 2)
for rows in range(1, 7):
    double(tf.ones([rows]))
"""


@pytest.fixture
def gui(build, tmp_path):
    if not (build / "bin/tfscope-gui").exists():
        pytest.skip("this is a server build")
    (tmp_path / "script.py").write_text(SCRIPT)
    environment = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")}
    environment.update({f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "CACHE")})

    def run(*arguments, **variables):
        command = [build / "bin/tfscope-gui", *arguments]
        env = {**environment, **variables}
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=120)

    return run


def size_of(png):
    return struct.unpack(">II", png.read_bytes()[16:24])


def test_each_view_and_theme_gives_its_own_picture(gui, record, tmp_path):
    session = record(SCRIPT).session
    pictures = set()
    views = ("overview", "graph", "cache", "retraces", "compare", "timeline", "steps", "layers", "input", "memory")
    choices = [(view, "light") for view in views] + [("graph", "dark")]
    for view, theme in choices:
        done = gui(session, "--view", view, "--theme", theme, "--size", "1280x720", "--screenshot", "out.png")
        assert (done.returncode, done.stderr) == (0, "")
        assert size_of(tmp_path / "out.png") == (1280, 720)
        pictures.add((tmp_path / "out.png").read_bytes())
    assert len(pictures) == len(choices)


def test_a_script_runs_only_for_a_view_of_results(gui, tmp_path):
    assert gui("script.py", "--size", "800x600", "--screenshot", "out.png", QT_SCALE_FACTOR="2").returncode == 0
    assert size_of(tmp_path / "out.png") == (1600, 1200)
    assert not (tmp_path / "ran").exists()
    assert gui("script.py", "--backend", "embedded", "--view", "timeline", "--screenshot", "out.png").returncode == 0
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--view", "nothing", "--screenshot", "out.png"], 2, "timeline"),
        (["--size", "big", "--screenshot", "out.png"], 2, "WxH"),
        (["--unknown", "--screenshot", "out.png"], 2, "unknown"),
        (["absent.tfscope", "--screenshot", "out.png"], 125, "no such file"),
        (["--screenshot", "absent/out.png"], 125, "absent/out.png"),
        (["script.py"], 125, "no display"),
    ],
)
def test_a_mistake_is_named(gui, tmp_path, arguments, status, cause):
    done = gui(*arguments)
    assert done.returncode == status
    assert cause in done.stderr
    assert not (tmp_path / "out.png").exists()
