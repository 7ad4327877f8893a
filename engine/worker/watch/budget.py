"""How much time may go into checking, in Python, that what a trace read still holds."""

from __future__ import annotations

import time

from ..observer import NEVER, Trace

# Without a tripwire, every call of a function is checked for as long as that has taken no more than this and a share
# of the run. After that, checks lie this many times their length apart.
FULL_CHECKS_NS, TIME_PER_CHECK_TIME = 10_000_000, 100
# With one, they only catch a new value that took the address of an old one.
TIME_PER_WIRED_CHECK_TIME = 4000
# What it takes to get to a check, by backend.
REACHING_NS = {"embedded": 1_000, "tensorflow": 10_000}
# A check that is this many times as slow as the quickest was interrupted.
SLOWEST_CHECK = 4
# A check that takes this long reads a big array, and would use the allowance up in a few calls.
DEAR_CHECK_NS, ARRAY_CHECKS_NS = 200_000, 100_000_000


class CheckBudget:
    def __init__(self, backend: str) -> None:
        self._reaching_ns = REACHING_NS[backend]
        self._since_ns = 0
        self._spent_ns: dict[int, int] = {}  # By function.

    def charge(self, trace: Trace, start_ns: int) -> tuple[int, bool]:
        """For a check that has just ended: what it cost, and whether the function can afford another at once."""
        taken_ns = time.monotonic_ns() - start_ns
        quickest_ns = trace.notes["check_ns"] = min(taken_ns, trace.notes.get("check_ns", NEVER))
        cost_ns = self._reaching_ns + min(taken_ns, SLOWEST_CHECK * quickest_ns)
        spent_ns = self._spent_ns[trace.owner.function] = self._spent_ns.get(trace.owner.function, 0) + cost_ns
        self._since_ns = self._since_ns or start_ns
        allowed_ns = FULL_CHECKS_NS + (start_ns - self._since_ns) // TIME_PER_CHECK_TIME
        return cost_ns, spent_ns < allowed_ns + (ARRAY_CHECKS_NS if quickest_ns > DEAR_CHECK_NS else 0)
