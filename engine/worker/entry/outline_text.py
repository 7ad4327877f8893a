"""Outlines a text that came with no outline. It reads {"text", "cells"} as JSON, and runs none of the text."""

from __future__ import annotations

import json
import os
import sys

sys.path.insert(0, os.path.abspath(os.path.join(__file__, "../../..")))

from tfscope_worker.notebook.magics import for_outline
from tfscope_worker.source.outline import Outline
from tfscope_worker.source.summary import summarize


def main() -> None:
    request = json.load(sys.stdin.buffer)
    lines = request["text"].split("\n")
    starts = [line - 1 for line in request["cells"] or [1]]
    cells = (lines[start:end] for start, end in zip(starts, [*starts[1:], None]))
    text = "\n".join(line for cell in cells if cell for line in for_outline(cell))
    json.dump(summarize(Outline("", text)), sys.stdout)


if __name__ == "__main__":
    main()
