"""Records tests one by one, and fails those that have a problem. It does nothing unless it is asked."""

from __future__ import annotations

import collections
import os
import re
import tempfile
from collections.abc import Generator
from typing import Any

import pytest

from ._recording import RecordingError, record

PROBLEMS = pytest.StashKey[list]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tfscope")
    group.addoption("--tfscope", action="store_true", help="fail a test on its tf.function findings above a note")
    group.addoption("--tfscope-sessions", metavar="FOLDER", help="keep the session of each recorded test here")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "max_traces(N): fail if the test traces any one tf.function more than N times")


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, None]:
    marker = item.get_closest_marker("max_traces")
    if marker is None and not item.config.getoption("tfscope"):
        yield
        return
    problems = item.stash.setdefault(PROBLEMS, [])
    given = [*marker.args, *marker.kwargs.values()] if marker else [None]
    if marker and not (len(given) == 1 and type(given[0]) is int and given[0] >= 0):
        problems.append("max_traces takes one whole number from 0, as in @pytest.mark.max_traces(1).")
        yield
        return
    with tempfile.TemporaryDirectory(prefix="tfscope-") as scratch:
        folder = item.config.getoption("tfscope_sessions") or scratch
        os.makedirs(folder, exist_ok=True)
        recording, has_run = (
            record(os.path.join(folder, re.sub(r"[^\w.\[\]-]+", "_", item.nodeid)[-200:] + ".tfscope")),
            False,
        )
        try:
            with recording:
                has_run = True
                yield
            problems += _judge(recording.report(), item.config.getoption("tfscope"), given[0])
        except RecordingError as error:
            problems.append(f"tfscope could not judge this test: {error}")
        if not has_run:
            yield


def _judge(report: dict[str, Any], findings_count: bool, most_traces: int | None) -> list[str]:
    """As in `tfscope check`, a budget of traces takes the place of the `retracing` finding."""
    problems = [
        f"{each['file']}:{each['line']}: {each['message']} [{each['kind']}]\n  Fix: {each['fix']}"
        for each in (report["findings"] if findings_count else ())
        if each["severity"] != "note" and (most_traces is None or each["kind"] != "retracing")
    ]
    for function in report["functions"] if most_traces is not None else ():
        count = max(collections.Counter(trace["process"] for trace in function["traces"]).values(), default=0)
        if count > (most_traces or 0):
            last = function["traces"][-1]
            problems.append(
                f"{last['call_site']['file']}:{last['call_site']['line']}: `{function['label']}` was traced {count} "
                f"time{'s' * (count != 1)}, more than max_traces({most_traces}). {last['explanation']}"
            )
    if not report["complete"]:
        problems.append("tfscope could not judge this test: " + " ".join(report["notices"]))
    return problems


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    """Before the other plugins read the outcome, so that `xfail` sees this failure too."""
    problems = item.stash.get(PROBLEMS, [])
    if call.when == "call" and problems and call.excinfo is None:
        call.excinfo = pytest.CallInfo.from_call(
            lambda: pytest.fail("\n".join(problems), pytrace=False), "call"
        ).excinfo
    yield
