"""Finds a job's processes and measures what they use, from /proc and the scratch folder."""

import contextlib
import os
import re
import resource
import stat
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from warpgrade.sandbox.cleanup import read_proc, session_members, stat_fields
from warpgrade.sandbox.confine import libc, users
from warpgrade.sandbox.interface import Activity, Ending
from warpgrade.sandbox.messages import MAX_SCRATCH_FILES, SupervisorConfig

POLL_SECONDS = 0.04
"""How often a job is measured, provided that it has run since the last measurement."""
MAX_SCRATCH_DEPTH = 64
"""The deepest folder allowed when scratch is walked, since each level slows the walk."""

_MAPPING = re.compile(rb"^\S+ [-r][-w][-x]([ps]) .*?^Rss: +(\d+).*?^Anonymous: +(\d+)", re.M | re.S)
_FIGURES = re.compile(rb"\n(PPid|Threads|VmRSS|RssFile|VmSwap|VmPTE|Pss|oom_kill):?\s+(\d+)")
_OOM_COUNTS = ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control")
_CLOCK_SCHED = 2  # The low bits of a clock's id that ask for the scheduler's own count.
_EXACT_STEP_NANOSECONDS = 500_000
# Fields of /proc/PID/stat, counted from the one after the name.
_STATE = slice(0, 1)
_TICKS = slice(11, 15)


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


class Meter:
    """Compares a job's processes, memory and disk use with its limits."""

    def __init__(self, config: SupervisorConfig, processes: JobProcesses) -> None:
        self._config = config
        self._processes = processes
        self._is_volume = os.path.ismount(config.scratch)
        self.stray_files: Sequence[str] = ()
        """Files that the job made outside scratch. They count towards the same limit."""

    def exceeded_limit(self, members: Sequence[int]) -> Ending | None:
        if ending := self._check_processes_and_memory(members):
            return ending
        if not self._is_volume:
            return self._walk_scratch(members)
        volume = os.statvfs(self._config.scratch)
        is_full = volume.f_bavail == 0 or volume.f_files - volume.f_ffree > MAX_SCRATCH_FILES
        return Ending("disk") if is_full else None

    def _check_processes_and_memory(self, members: Sequence[int]) -> Ending | None:
        config, statuses = self._config, {member: _status(member) for member in members}
        if sum(status.get("Threads", 1) for status in statuses.values()) > config.limits.processes:
            return Ending("processes")
        if _memory_is_over(statuses, config.limits.memory_bytes):
            return Ending("memory")
        if config.sandbox == "docker" and any(
            _numbers(name).get("oom_kill") for name in _OOM_COUNTS
        ):
            return Ending("memory")
        return None

    def _walk_scratch(self, members: Sequence[int]) -> Ending | None:
        """Add up file sizes. A job can make this slow, so check its other limits meanwhile."""
        sizes: dict[tuple[int, int], int] = {}
        due = time.monotonic() + POLL_SECONDS
        try:
            for count, file in enumerate(_files(self._config.scratch, self.stray_files)):
                if count >= MAX_SCRATCH_FILES:
                    return Ending("disk")
                sizes[file.st_dev, file.st_ino] = file.st_size
                if time.monotonic() >= due:
                    if ending := self._check_processes_and_memory(self._processes.pids()):
                        return ending
                    due = time.monotonic() + POLL_SECONDS
        except OSError:
            return Ending("disk")  # An unreadable or too deep folder could hold anything.
        for member in members:
            sizes |= {(file.st_dev, file.st_ino): file.st_size for file in _deleted_files(member)}
        return Ending("disk") if sum(sizes.values()) >= self._config.limits.scratch_bytes else None


def children(parent: int) -> list[int]:
    pids = (int(path.name) for path in Path("/proc").glob("[0-9]*"))
    return [pid for pid in pids if _numbers(f"/proc/{pid}/status").get("PPid") == parent]


def _numbers(file: str) -> dict[str, int]:
    """Read the figures in `_FIGURES` from a kernel file with lines like `name: number`."""
    return {name.decode(): int(number) for name, number in _FIGURES.findall(read_proc(file))}


def _status(pid: int) -> dict[str, int]:
    status = _numbers(f"/proc/{pid}/status")
    if "VmRSS" not in status and status.get("Threads", 1) > 1:
        # The first thread has exited, and only the others still show the process's memory.
        for thread in threads_of(pid):
            status |= _numbers(f"/proc/{pid}/task/{thread}/status")
    return status


def _memory_is_over(statuses: dict[int, dict[str, int]], limit: int) -> bool:
    """Whether memory use exceeds `limit`. Mapped libraries and untouched pages do not count."""
    sizes = {
        pid: status.get("VmRSS", 0) - status.get("RssFile", 0) for pid, status in statuses.items()
    }
    unseen = sum(each.get("VmSwap", 0) + each.get("VmPTE", 0) for each in statuses.values())
    if (unseen + sum(sizes.values())) * 1024 > limit:
        # That overcounts shared pages. The exact figure is slow to get, so it is read only here.
        for pid, size in sizes.items():
            with contextlib.suppress(OSError), users.acting_as_owner(pid):
                if "RssFile" not in statuses[pid]:
                    sizes[pid] = _without_libraries(pid) or size
                elif len(sizes) > 1:
                    sizes[pid] = min(size, _numbers(f"/proc/{pid}/smaps_rollup").get("Pss", size))
    return (unseen + sum(sizes.values())) * 1024 > limit


def _without_libraries(pid: int) -> int:
    """A process's own memory in KiB. This is for gVisor, whose `VmRSS` includes mapped files."""
    mappings = _MAPPING.findall(read_proc(f"/proc/{pid}/smaps"))
    return sum(int(resident if kind == b"s" else own) for kind, resident, own in mappings)


def _files(scratch: str, strays: Sequence[str]) -> Iterator[os.stat_result]:
    vanished = contextlib.suppress(FileNotFoundError, NotADirectoryError)
    folders = [(scratch, 0)]
    for stray in strays:
        with vanished:
            yield (status := os.lstat(stray))
            if stat.S_ISDIR(status.st_mode):
                folders.append((stray, 1))
    while folders:
        folder, depth = folders.pop()
        if depth > MAX_SCRATCH_DEPTH:
            raise OSError("folders are nested too deep to measure")
        with vanished, os.scandir(folder) as entries:
            for entry in entries:
                with vanished:
                    yield entry.stat(follow_symlinks=False)
                if entry.is_dir(follow_symlinks=False):
                    folders.append((entry.path, depth + 1))


def _deleted_files(pid: int) -> list[os.stat_result]:
    """The deleted files that a process holds open, which still take up space."""
    files = []
    with contextlib.suppress(OSError), users.acting_as_owner(pid):
        for link in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(OSError):
                if link.readlink().name.endswith(" (deleted)"):
                    files.append(link.stat())
    return files
