"""The wheel, the .deb and ./dev, each on a Debian that has nothing else."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

INDEPENDENT = True
PNG = b"\x89PNG"


def share_tensorflow(debian, tfscope):
    environment = tfscope.tensorflow_python().parent.parent
    debian.shared[str(environment)] = environment
    return environment / "bin/python"


def assert_records_and_reports(debian, command, samples, tensorflow_python):
    for backend, extra in (("embedded", ""), ("tensorflow", f"--python {tensorflow_python}")):
        debian.run(f"{command} run {samples}/01_*.py -q -o first.tfscope {extra}")
        report = json.loads(debian.run(f"{command} report first.tfscope --format json").stdout)
        assert (report["backend"]["name"], report["complete"]) == (backend, True)
        assert report["functions"][0]["traces"][0]["cause"] == "first_call"
    assert "<svg" in debian.run(f"{command} report first.tfscope --format html").stdout
    drawn = debian.run(f"{command} graph first.tfscope --format svg -o graph.svg; cat graph.svg")
    assert ("<svg" in drawn.stdout, "Graphviz" in drawn.stderr) == (True, False)


def assert_draws_the_window(debian, command):
    debian.run(f"QT_QPA_PLATFORM=offscreen {command} first.tfscope --view graph --screenshot window.png")
    assert debian.path("/root/window.png").read_bytes().startswith(PNG)


@pytest.mark.full
def test_the_deb(debian, tfscope, build, tmp_path):
    subprocess.run(["cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path], check=True, capture_output=True)
    (package,) = tmp_path.glob("*.deb")
    shutil.copy(package, debian.path("/tmp/tfscope.deb"))
    debian.install("/tmp/tfscope.deb")
    assert_records_and_reports(debian, "tfscope", "/usr/share/tfscope/samples", share_tensorflow(debian, tfscope))
    assert_draws_the_window(debian, "tfscope-gui")
    files = debian.run("dpkg -L tfscope").stdout
    for name in ("tfscope.desktop", "apps/tfscope.svg", "packages/tfscope.xml", "tfscope.1", "completions/tfscope"):
        assert name in files
    notices = debian.path("/usr/share/doc/tfscope/NOTICES").read_text()
    assert "libeigen3-dev" in notices and "was not found" not in notices


@pytest.mark.full
def test_the_wheel(debian, tfscope, root, tmp_path):
    command = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", debian.path("/tmp"), root]
    built = subprocess.run(command, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr[-6000:]
    debian.install("python3-venv")
    debian.run("python3 -m venv mine; mine/bin/pip install -q /tmp/tfscope-*.whl")
    assert debian.run("mine/bin/python -c 'import tensorflow'", check=False).returncode != 0

    notices = debian.run("cat mine/lib/python3*/site-packages/tfscope/share/doc/tfscope/NOTICES").stdout
    assert all(name in notices for name in ("libgvc6", "libprotobuf", "pybind11")) and "was not found" not in notices

    samples = "mine/lib/python3*/site-packages/tfscope/share/tfscope/samples"
    assert_records_and_reports(debian, "mine/bin/tfscope", samples, share_tensorflow(debian, tfscope))
    advice = debian.run("DISPLAY=:0 mine/bin/tfscope first.tfscope", check=False)
    assert advice.returncode == 125
    debian.install(*advice.stderr.partition("apt install ")[2].partition(". ")[0].split())
    assert_draws_the_window(debian, "mine/bin/tfscope-gui")


def copy_checkout(root, debian):
    listed = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=root, text=True)
    for name in listed.splitlines():
        debian.path(f"/root/tfscope/{name}").parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(root / name, debian.path(f"/root/tfscope/{name}"))
    # Only saves time: the caches hold results, and no programs.
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    debian.shared.update({f"/root/.cache/{name}": cache / name for name in ("ccache", "tfscope/tidy", "pip")})
    for folder in debian.shared.values():
        folder.mkdir(parents=True, exist_ok=True)


@pytest.mark.full
def test_a_server_build_needs_no_qt(debian, root, tfscope):
    copy_checkout(root, debian)
    debian.run("cd tfscope; CI=1 ./dev build --server; build/bin/tfscope run samples/01_*.py -o /root/first.tfscope")
    assert "libqt" not in debian.run("dpkg -l").stdout
    refused = debian.run("tfscope/build/bin/tfscope report first.tfscope --format pdf -o first.pdf", check=False)
    assert refused.returncode == 125 and "server build" in refused.stderr
    assert tfscope("report", debian.path("/root/first.tfscope")).returncode == 0


@pytest.mark.full
def test_dev_needs_nothing_else(debian, root):
    copy_checkout(root, debian)
    assert "trace" in debian.run("cd tfscope; CI=1 ./dev run").stdout
    assert " passed" in debian.run("cd tfscope; CI=1 ./dev test").stdout


def test_another_distribution_is_told_what_it_lacks(root, tmp_path):
    (tmp_path / "os-release").write_text("ID=fedora\n")
    (tmp_path / "bin").mkdir()
    for name in ("bash", "dirname", "readlink", "grep"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    environment = {"PATH": tmp_path / "bin", "HOME": tmp_path, "TFSCOPE_OS_RELEASE": tmp_path / "os-release"}
    done = subprocess.run([root / "dev", "build"], env=environment, capture_output=True, text=True)
    assert done.returncode == 125
    assert {"cmake", "ninja-build", "protobuf-compiler"} <= set(done.stderr.split())
    assert "libsqlite3-dev" not in done.stderr


@pytest.mark.parametrize(
    ("words", "expected"),
    [(["rep"], ["report"]), (["run", "--backend", "e"], ["embedded"]), (["run", "x.py", "--max"], ["--max-calls"])],
)
def test_completion(root, tfscope, words, expected):
    script = '. "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _tfscope "$1"; echo "${COMPREPLY[@]}"'
    arguments = [root / "resources/desktop/completion.bash", tfscope.executable, *words]
    assert subprocess.check_output(["bash", "-c", script, "bash", *arguments], text=True).split() == expected


def test_the_man_page_has_every_option_of_run(build, tfscope):
    page = (build / "tfscope.1").read_text().replace("\\-", "-")
    options = [line.split()[0] for line in tfscope("run", "--help").stdout.splitlines() if line.startswith("  -")]
    assert len(options) > 10
    assert [option for option in options if option not in page] == ["-h,--help"]
