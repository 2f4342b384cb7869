"""Which processes a job has, and whether any of them has run."""

import contextlib
import os
import time
from itertools import pairwise

from warpgrade.sandbox.confine import libc
from warpgrade.sandbox.leftovers import read_proc, session_members

_CLOCK_SCHED = 2  # The low bits of a clock's id that ask for the scheduler's own count.
_EXACT_STEP_NANOSECONDS = 500_000


class JobProcesses:
    """Lists a job's processes. The supervisor must create this before it forks the job."""

    def __init__(self) -> None:
        self._supervisor = os.getpid()
        self.adopts_orphans = _become_subreaper()
        """Whether orphans become the supervisor's children. If not, they are found by session."""
        self._has_tree = self.adopts_orphans and os.access("/proc/thread-self/children", os.R_OK)
        self._clocks_are_exact = _clocks_are_exact()
        self._listed: list[int] = []
        self._clocks: list[int | None] = []

    def pids(self) -> list[int]:
        """List the processes, zombies included. A tree walk does not slow down on a busy host."""
        if self._has_tree:
            return _descendants(self._supervisor)
        return session_members(self._supervisor)

    def pids_if_any_ran(self) -> list[int]:
        """List the processes, or return [] if none of them has run since the last call.

        A job that has not run cannot have allocated, forked or written. The clocks are read before
        the processes are listed, so anything that happens after that shows in the next call.
        """
        clocks = [_processor_nanoseconds(pid) for pid in self._listed]
        if self._clocks_are_exact and clocks and clocks == self._clocks:
            return []
        listed = self.pids()
        self._clocks = clocks if listed == self._listed else []
        self._listed = listed
        return listed


def _become_subreaper() -> bool:
    try:
        libc.prctl(libc.PR_SET_CHILD_SUBREAPER, 1)
    except OSError:
        return os.getpid() == 1
    return True


def _descendants(supervisor: int) -> list[int]:
    found: dict[int, None] = {}
    # A process that exits during the walk hands its children to the supervisor, so look again.
    for _ in range(2):
        waiting = _children(supervisor, [str(supervisor)])
        while waiting:
            if (pid := waiting.pop()) not in found:
                found[pid] = None
                waiting += _children(pid, threads_of(pid))
    return list(found)


def threads_of(pid: int) -> list[str]:
    with contextlib.suppress(OSError):
        return os.listdir(f"/proc/{pid}/task")  # noqa: PTH208 (this runs many times a second)
    return []


def _children(pid: int, threads: list[str]) -> list[int]:
    listings = (read_proc(f"/proc/{pid}/task/{thread}/children") for thread in threads)
    return [int(child) for listing in listings for child in listing.split()]


def _processor_nanoseconds(pid: int) -> int | None:
    """A process's run time, from the clock of `clock_getcpuclockid`, or None if it has gone."""
    try:
        return time.clock_gettime_ns(~pid << 3 | _CLOCK_SCHED)
    except OSError:
        return None


def _clocks_are_exact() -> bool:
    # A core with no scheduler tick updates the clock of its running process once a second.
    if read_proc("/sys/devices/system/cpu/nohz_full")[:1].isdigit():
        return False
    # gVisor counts ticks of 10 ms, so a process can run between two of them unseen.
    readings = [time.process_time_ns() for _ in range(4)]
    return any(0 < later - sooner < _EXACT_STEP_NANOSECONDS for sooner, later in pairwise(readings))
