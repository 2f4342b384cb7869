"""What a job is using, read from /proc and from its scratch folder."""

import contextlib
import os
import re
import stat
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from warpgrade.sandbox.confine import identity
from warpgrade.sandbox.interface import Ending
from warpgrade.sandbox.leftovers import read_proc
from warpgrade.sandbox.plan import MAX_SCRATCH_FILES, Plan
from warpgrade.sandbox.supervisor.processes import JobProcesses, threads_of

POLL_SECONDS = 0.04
"""How often a job is measured, provided that it has run since the last measurement."""
MAX_SCRATCH_DEPTH = 64
"""The deepest folder allowed when scratch is walked, since each level slows the walk."""

_MAPPING = re.compile(rb"^\S+ [-r][-w][-x]([ps]) .*?^Rss: +(\d+).*?^Anonymous: +(\d+)", re.M | re.S)
_FIGURES = re.compile(rb"\n(PPid|Threads|VmRSS|RssFile|VmSwap|VmPTE|Pss|oom_kill):?\s+(\d+)")
_OOM_COUNTS = ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control")


class Meter:
    """Compares a job's processes, memory and disk use with its limits."""
    def __init__(self, plan: Plan, processes: JobProcesses) -> None:
        self._plan = plan
        self._processes = processes
        self._is_volume = os.path.ismount(plan.scratch)
        self.stray_files: Sequence[str] = ()
        """Files that the job made outside scratch. They count towards the same limit."""

    def passed_limit(self, members: Sequence[int]) -> Ending | None:
        if ending := self._excess_of(members):
            return ending
        if not self._is_volume:
            return self._walk_scratch(members)
        volume = os.statvfs(self._plan.scratch)
        is_full = volume.f_bavail == 0 or volume.f_files - volume.f_ffree > MAX_SCRATCH_FILES
        return Ending("disk") if is_full else None

    def _excess_of(self, members: Sequence[int]) -> Ending | None:
        plan, statuses = self._plan, {member: _status(member) for member in members}
        if sum(status.get("Threads", 1) for status in statuses.values()) > plan.limits.processes:
            return Ending("processes")
        if _memory_is_over(statuses, plan.limits.memory_bytes):
            return Ending("memory")
        if plan.sandbox == "docker" and any(_numbers(name).get("oom_kill") for name in _OOM_COUNTS):
            return Ending("memory")
        return None

    def _walk_scratch(self, members: Sequence[int]) -> Ending | None:
        """Add up the files' sizes. A job can make this slow, so check its other limits meanwhile.
        """
        sizes: dict[tuple[int, int], int] = {}
        due = time.monotonic() + POLL_SECONDS
        try:
            for count, file in enumerate(_files(self._plan.scratch, self.stray_files)):
                if count >= MAX_SCRATCH_FILES:
                    return Ending("disk")
                sizes[file.st_dev, file.st_ino] = file.st_size
                if time.monotonic() >= due:
                    if ending := self._excess_of(self._processes.pids()):
                        return ending
                    due = time.monotonic() + POLL_SECONDS
        except OSError:
            return Ending("disk")  # An unreadable or too deep folder could hold anything.
        for member in members:
            sizes |= {(file.st_dev, file.st_ino): file.st_size for file in _deleted_files(member)}
        return Ending("disk") if sum(sizes.values()) >= self._plan.limits.scratch_bytes else None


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
            with contextlib.suppress(OSError), identity.looking_into(pid):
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
    with contextlib.suppress(OSError), identity.looking_into(pid):
        for link in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(OSError):
                if link.readlink().name.endswith(" (deleted)"):
                    files.append(link.stat())
    return files
