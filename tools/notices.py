"""Writes the notices of what a package bundles: notices.py OUTPUT FILE...

Each FILE is a library that is copied in, or a header of one that is compiled in. The texts are those that came with
the very files that were used.
"""

from __future__ import annotations

import re
import subprocess
import sys
from pathlib import Path

INTRODUCTION = """\
tfscope contains the following work of others, each under its own terms. None of it was changed.
The source of a Debian package is had with `apt-get source PACKAGE=VERSION`.
"""


def query(*arguments: str) -> str:
    try:
        return subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True).stdout
    except FileNotFoundError:
        return ""


def notice_of(file: Path) -> tuple[str, list[Path]]:
    """A title, and the files with the terms."""
    real = file.resolve()
    # Debian lists a file under /lib or /usr/lib, which are one folder.
    owner = query("-S", str(real), str(real).removeprefix("/usr")).partition(":")[0]
    if owner:
        return query("-W", "-f", "${Package} ${Version}\n", owner).partition("\n")[0], [
            Path("/usr/share/doc", owner, "copyright")
        ]
    for folder in list(real.parents)[:-2]:
        patterns = ["EULA.txt", "LICENSE*", f"../{folder.name}-*.dist-info/**/LICENSE*"]
        if file.name.startswith("libcudart"):  # A toolkit that was put together from NVIDIA's wheels.
            patterns += [f"{within}nvidia_cuda_runtime*.dist-info/**/License.txt" for within in ("", "*/")]
        if texts := [text for pattern in patterns for text in sorted(folder.glob(pattern)) if text.is_file()]:
            return folder.name, texts
    return file.name, []


def section(title: str, text: str) -> str:
    return f"\n{'=' * 79}\n{title}\n{'=' * 79}\n\n{text.strip()}\n"


def main() -> None:
    output, *files = map(Path, sys.argv[1:])
    notices = ""
    for title, texts in sorted(dict(map(notice_of, files)).items()):
        terms = "\n".join(text.read_text("utf-8", "replace") for text in texts if text.exists())
        if not terms:
            print(f"The licence of {title} was not found. Add it to {output} before you pass this package on.")
        notices += section(title, terms or "Its licence was not found on the machine that built this package.")
    for name in sorted(set(re.findall(r"/usr/share/common-licenses/([\w.-]*\w)", notices))):
        if (shared := Path("/usr/share/common-licenses", name)).exists():
            notices += section(str(shared), shared.read_text("utf-8"))
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(INTRODUCTION + notices, "utf-8")


if __name__ == "__main__":
    main()
