"""How much processor time a job has had, and how long it has waited for some."""

import os
import resource
from collections.abc import Iterable

from warpgrade.sandbox.interface import Activity
from warpgrade.sandbox.leftovers import read_proc, stat_fields
from warpgrade.sandbox.supervisor.processes import threads_of

# Fields of /proc/PID/stat, counted from the one after the name.
_STATE = slice(0, 1)
_TICKS = slice(11, 15)


def processor_seconds(members: Iterable[int]) -> float:
    """The processor time of all the job's processes, living or reaped."""
    orphans = resource.getrusage(resource.RUSAGE_CHILDREN)
    ticks = sum(int(count) for pid in members for count in stat_fields(f"/proc/{pid}")[_TICKS])
    return orphans.ru_utime + orphans.ru_stime + ticks / os.sysconf("SC_CLK_TCK")


def activity_of(job: int, members: Iterable[int]) -> Activity:
    """Measure a job. Only its first process's waits count: the others can hide their run time."""
    threads = [f"/proc/{job}/task/{thread}" for thread in threads_of(job)]
    # Nanoseconds spent waiting for a core. Not every kernel counts them.
    waits = (read_proc(f"{thread}/schedstat").split()[1:2] for thread in threads)
    queued = sum(int(count) for wait in waits for count in wait)
    runnable = any(stat_fields(thread)[_STATE] == [b"R"] for thread in threads)
    return Activity(processor_seconds(members), queued / 1e9, runnable)
