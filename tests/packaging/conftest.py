import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest


class Debian:
    """A minimal Debian 12 in a folder. It sees nothing of this machine but the folders that are shared with it."""

    def __init__(self, folder):
        self.folder = folder
        self.shared = {}

    def path(self, inside):
        return self.folder / inside.lstrip("/")

    def run(self, script, check=True):
        mounts = {"/dev": "/dev", **self.shared}
        binds = []
        for inside, outside in mounts.items():
            self.path(inside).mkdir(parents=True, exist_ok=True)
            binds += [str(outside), str(self.path(inside))]
        # The mounts live in a namespace of their own, so they are gone before the folder is ever removed.
        enter = (
            'root=$1 script=$2; shift 2; while [ $# != 0 ]; do mount --rbind "$1" "$2"; shift 2; done; '
            'mount -t proc proc "$root/proc"; exec chroot "$root" /bin/bash -euc "cd /root; $script"'
        )
        passed = {name: value for name, value in os.environ.items() if name.lower().endswith(("_proxy", "_index_url"))}
        environment = {**passed, "PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root", "LANG": "C.UTF-8"}
        environment.update(DEBIAN_FRONTEND="noninteractive", PIP_CERT="/etc/host-certificates.crt")
        command = ["unshare", "--mount", "bash", "-euc", enter, "enter", self.folder, script, *binds]
        done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stdout[-6000:] + done.stderr[-6000:]
        return done

    def install(self, *packages):
        self.run(f"apt-get update -qq; apt-get install -y -qq --no-install-recommends {' '.join(packages)}")


@pytest.fixture
def debian(tmp_path):
    if os.getuid() != 0:
        pytest.skip("debootstrap and chroot need root")
    pristine = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "tfscope/debian-12"
    pristine.parent.mkdir(parents=True, exist_ok=True)
    with open(pristine.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Tests run side by side.
        if not (pristine / "etc/host-certificates.crt").exists():
            shutil.rmtree(pristine, ignore_errors=True)
            subprocess.run(["debootstrap", "--variant=minbase", "bookworm", pristine], check=True, capture_output=True)
            shutil.copy("/etc/ssl/certs/ca-certificates.crt", pristine / "etc/host-certificates.crt")
    subprocess.run(["cp", "-a", pristine, tmp_path / "debian"], check=True)
    yield Debian(tmp_path / "debian")
    shutil.rmtree(tmp_path / "debian")
