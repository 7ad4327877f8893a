"""Writes tfscope's man page from the program's own help: man_page.py TFSCOPE OUTPUT."""

from __future__ import annotations

import re
import subprocess
import sys
from pathlib import Path

# An entry of the help: a name, then its text, which follows on the next line if the name is long.
ENTRY = re.compile(r"^  (\S(?:\S| (?=[A-Z]+\b|\w+\|))*)\s+(.+)$", re.MULTILINE)

CLOSING = """\
.SH EXIT STATUS
run and compare exit with the script's status, 128 + N for signal N, and 124 on a timeout.
check exits with 1 when it finds a problem.
Every command exits with 2 on bad usage, and 125 when it cannot do its job.
.SH FILES
The manual is in /usr/share/doc/tfscope/docs, and the samples are in /usr/share/tfscope/samples.
"""


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")


def section(text: str) -> str:
    entries = ((name, help) for name, help in ENTRY.findall(text) if "--help" not in name)
    return "".join(f".TP\n.B {roff(name)}\n{roff(help)}\n" for name, help in entries)


def main(program: str, output: str) -> None:
    def ask(*arguments: str) -> str:
        return subprocess.check_output([program, *arguments], text=True)

    general, _, commands = ask("--help").partition("Subcommands:")
    page = f'.TH TFSCOPE 1 "" "{ask("--version").strip()}"\n.SH NAME\ntfscope \\- inspect and profile tf.function\n'
    page += ".SH SYNOPSIS\n.B tfscope\n[FILE]\n.br\n.B tfscope\nCOMMAND [OPTIONS]\n"
    page += f".SH DESCRIPTION\n{roff(general.splitlines()[0])}\n{section(general)}.SH COMMANDS\n"
    for name, purpose in re.findall(r"^  (\w+) +(.+)$", commands, re.MULTILINE):
        page += f".SS tfscope {name}\n{roff(purpose)}\n{section(ask(name, '--help'))}"
    Path(output).write_text(page + CLOSING)


if __name__ == "__main__":
    main(*sys.argv[1:])
