"""What a notebook shows under a recorded cell. It takes the page's own colours, so it suits any theme."""

from __future__ import annotations

import base64
import html
import os
import re
import shlex
from typing import Any

from ._recording import Recording, RecordingError, run_tfscope

SEVERITY_COLOURS = {"error": "#d64545", "wrong_result": "#d64545", "slow": "#d98a1f", "note": "#8a8f98"}
PARTS = {
    "graph": ("Graph", "#3f8f5f"),
    "input_wait": ("Waiting for input", "#d98a1f"),
    "collective_wait": ("Waiting for other workers", "#d64545"),
    "dispatch": ("Dispatch", "#4c7fd1"),
    "other_functions": ("Other tf.functions", "#9a6fd0"),
    "callback": ("Callback", "#2aa5a5"),
    "python": ("Other Python", "#8a8f98"),
}
MAX_FUNCTIONS = 3
# A line of a cell, as IPython names cells.
CELL_PLACE = re.compile(r"(?:[^\s`]*ipykernel_\d+/(\d+\.py)|(<ipython-input-[\w-]+>)):(\d+)")


def _text(text: str) -> str:
    return re.sub(r"`([^`]*)`", r"<code>\1</code>", html.escape(text))


def _duration(microseconds: float) -> str:
    size, unit = next(each for each in ((1e6, "s"), (1e3, "ms"), (1, "µs")) if microseconds >= each[0] or each[0] == 1)
    return f"{microseconds / size:.3g} {unit}"


class CellReport:
    def __init__(self, recording: Recording, cell_file: str) -> None:
        self._cell = os.path.basename(cell_file)
        self._path = recording.path
        self._report = recording.report()

    def __repr__(self) -> str:
        return (
            f"{run_tfscope('report', self._path)}\nThe session is {self._path}. %tfscope_open shows it in the window."
        )

    def _repr_html_(self) -> str:
        report, backend = self._report, self._report["backend"]
        functions = sorted(
            report["functions"], key=lambda each: -each["calls"] * ((each["steps"] or {}).get("median_us") or 1)
        )
        label = html.escape(f"{backend['name']} {backend['version']} · {backend['device']}")
        opening = f"<code>%tfscope_open</code>, or <code>tfscope {html.escape(shlex.quote(self._path))}</code>"
        parts = [
            f"<b>tfscope</b> <span style='opacity:.7'>{label}</span>",
            *self._findings(),
            *map(self._step, functions[:MAX_FUNCTIONS]),
            self._graph(functions[0]) if functions else "No <code>tf.function</code> was called.",
            f"To open it in the window: {opening}",
        ]
        rows = "".join(f"<div style='margin:.6em 0'>{part}</div>" for part in parts if part)
        return f"<div class='tfscope-report tex2jax_ignore mathjax_ignore' style='max-width:62em'>{rows}</div>"

    def _sentence(self, text: str) -> str:
        def place(match: re.Match[str]) -> str:
            # The first line of this cell is the magic's own.
            return f"line {int(match[3]) + 1}" if match[1] == self._cell else f"line {match[3]} of its cell"

        return _text(CELL_PLACE.sub(place, text))

    def _findings(self) -> list[str]:
        gaps = [
            f"<span style='opacity:.7'>Not seen: {_text(gap['message'])}</span>" for gap in self._report["not_seen"]
        ]
        found = [
            f"<div style='border-left:4px solid {SEVERITY_COLOURS[each['severity']]};padding-left:.7em'>"
            f"<b>{each['kind'].replace('_', ' ').capitalize()}</b>, {self._sentence('{file}:{line}'.format(**each))}"
            f" <span style='opacity:.7'>({each['severity'].replace('_', ' ')})</span>"
            f"<br>{self._sentence(each['message'])}<br><b>Fix:</b> {self._sentence(each['fix'])}</div>"
            for each in self._report["findings"]
        ]
        return [*(found or ["No findings in what was seen." if gaps else "No findings."]), *gaps]

    @staticmethod
    def _step(function: dict[str, Any]) -> str:
        steps, traces = function["steps"] or {}, len(function["traces"])
        head = f"<b>{html.escape(function['label'])}</b>: {function['calls']:,} call{'s' * (function['calls'] != 1)}"
        head += f", {traces:,} trace{'s' * (traces != 1)}"
        if steps.get("median_us"):
            head += f", {_duration(steps['median_us'])} a warm call"
        bar = legend = ""
        for share in steps.get("split") or ():
            title, colour = PARTS.get(share["part"], PARTS["python"])
            bar += f"<div style='flex:{share['time_us']};background:{colour}'></div>"
            name = html.escape(f"{title} {share['callback'] or ''}".strip())
            legend += f"<span style='color:{colour}'>■</span>&nbsp;{name}&nbsp;{_duration(share['time_us'])} &ensp;"
        return head + (f"<div style='display:flex;height:12px;margin:.3em 0'>{bar}</div>{legend}" if bar else "")

    def _graph(self, function: dict[str, Any]) -> str:
        try:
            picture = run_tfscope("graph", self._path, "--format", "svg", "--function", function["name"])
        except RecordingError as error:
            return f"There is no picture of its graph: {_text(str(error))}"
        source = f"data:image/svg+xml;base64,{base64.b64encode(picture.encode()).decode()}"
        return (
            f"<details open><summary>The graph of {html.escape(function['label'])}</summary>"
            f"<div style='max-height:26em;overflow:auto'><img alt='The graph' "
            f"style='max-width:100%' src='{source}'></div></details>"
        )
