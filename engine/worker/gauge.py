"""Reads this process's memory from the kernel, and keeps tfscope's own share of it apart."""

from __future__ import annotations

import mmap
import os
import resource

NO_LIMIT = 1 << 60
RING_BYTES = 4 << 20


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as stream:
        return stream.read()


def _bytes_of(name: bytes, table: bytes, absent: int = 0) -> int:
    """The kernel's tables count in kilobytes."""
    words = table.partition(name + b":")[2].split(None, 1)
    return int(words[0]) << 10 if words else absent


class Gauge:
    def __init__(self) -> None:
        self._statm = os.open("/proc/self/statm", os.O_RDONLY)
        self._high_water = 0
        self._resident_before = 0
        self._ring = 0
        self._kept = 0
        self._group_limit = 0
        # Neither of these holds our own.
        self.peak = 0
        self.is_ours_now = False

    def reopen(self) -> None:
        """In a fork, where the descriptor still tells of the parent."""
        self.close()
        self._statm = os.open("/proc/self/statm", os.O_RDONLY)
        self._high_water = self.peak = 0
        self.is_ours_now = False

    def close(self) -> None:
        os.close(self._statm)

    @property
    def own(self) -> int:
        """The pages of the ring that have been used, and the most that one piece of our work left behind."""
        return self._ring + self._kept

    def resident(self) -> int:
        return self._all_resident() - self.own

    def _all_resident(self) -> int:
        return int(os.pread(self._statm, 128, 0).split()[1]) * mmap.PAGESIZE

    def update_peak(self, ours: int = 0) -> None:
        """The kernel's high-water mark has what no sample caught. Up to `ours` bytes of its latest rise are our own."""
        status = _read("/proc/self/status")
        self._ring = min(_bytes_of(b"RssShmem", status), RING_BYTES)
        if (high_water := _bytes_of(b"VmHWM", status)) > self._high_water:
            self._high_water = high_water
            self.peak = max(self.peak, self._high_water - self._ring - max(ours, self._kept))

    def begin_own_work(self) -> None:
        self.update_peak()
        self._resident_before = self._all_resident()
        self.is_ours_now = True

    def end_own_work(self, most_bytes: int) -> None:
        """The script's other threads go on meanwhile, so a rise above `most_bytes` is theirs."""
        self._kept = max(self._kept, min(most_bytes, self._all_resident() - self._resident_before))
        self.update_peak(most_bytes)
        self.is_ours_now = False

    def available(self) -> int:
        """How much more the process could take: of the machine, its control group and its address space."""
        self._group_limit = self._group_limit or _group_limit()
        space = resource.getrlimit(resource.RLIMIT_AS)[0]
        return max(
            0,
            min(
                _bytes_of(b"MemAvailable", _read("/proc/meminfo"), NO_LIMIT),
                self._group_limit - self._all_resident(),
                NO_LIMIT if space < 0 else space - _bytes_of(b"VmSize", _read("/proc/self/status")),
            ),
        )


def _group_limit() -> int:
    """In a container, the group's own folder is the root."""
    limits = [NO_LIMIT]
    with open("/proc/self/cgroup") as stream:
        groups = [line.strip().split(":", 2) for line in stream]
    for _, controllers, path in groups:
        root, name = ("memory", "memory.limit_in_bytes") if controllers == "memory" else ("", "memory.max")
        for folder in (path, "") if controllers in ("", "memory") else ():
            if os.access(file := f"/sys/fs/cgroup/{root}{folder}/{name}", os.R_OK):
                with open(file) as stream:
                    limits += [int(word) for word in stream.read().split() if word.isdigit()]
    return min(limits)
