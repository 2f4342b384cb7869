"""What a job is using, read from /proc and from its scratch folder."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from warpgrade.sandbox.confine import identity
from warpgrade.sandbox.interface import Ending
from warpgrade.sandbox.leftovers import read_proc
from warpgrade.sandbox.plan import MAX_SCRATCH_FILES, Plan
from warpgrade.sandbox.warden.processes import threads_of

_FIGURES = re.compile(rb"\n(PPid|Threads|VmRSS|RssFile|VmSwap|VmPTE|Pss|oom_kill):?\s+(\d+)")
_OOM_COUNTS = ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control")


def passed_limit(plan: Plan, members: Sequence[int]) -> Ending | None:
    statuses = {member: _status(member) for member in members}
    if sum(status.get("Threads", 1) for status in statuses.values()) > plan.limits.processes:
        return Ending("processes")
    if _memory_is_over(statuses, plan.limits.memory_bytes):
        return Ending("memory")
    if plan.sandbox == "docker" and any(_numbers(name).get("oom_kill") for name in _OOM_COUNTS):
        return Ending("memory")
    if _scratch_is_full(plan.scratch, members, plan.limits.scratch_bytes):
        return Ending("disk")
    return None


def children(parent: int) -> list[int]:
    pids = (int(path.name) for path in Path("/proc").glob("[0-9]*"))
    return [pid for pid in pids if _numbers(f"/proc/{pid}/status").get("PPid") == parent]


def _numbers(file: str) -> dict[str, int]:
    """The figures that are of use here, from a kernel's file whose lines read `name: number`."""
    return {name.decode(): int(number) for name, number in _FIGURES.findall(read_proc(file))}


def _status(pid: int) -> dict[str, int]:
    status = _numbers(f"/proc/{pid}/status")
    if "VmRSS" not in status and status.get("Threads", 1) > 1:
        # The first thread has exited, and only the others still show the process's memory.
        for thread in threads_of(pid):
            status |= _numbers(f"/proc/{pid}/task/{thread}/status")
    return status


def _memory_is_over(statuses: dict[int, dict[str, int]], limit: int) -> bool:
    """Mapped libraries and address space that was never touched do not count."""
    sizes = {
        pid: status.get("VmRSS", 0) - status.get("RssFile", 0) for pid, status in statuses.items()
    }
    unseen = sum(each.get("VmSwap", 0) + each.get("VmPTE", 0) for each in statuses.values())
    if len(sizes) > 1 and (unseen + sum(sizes.values())) * 1024 > limit:
        # Forked processes share pages. Reading their true shares is slow, so it comes second.
        for pid, size in sizes.items():
            with contextlib.suppress(OSError), identity.looking_into(pid):
                sizes[pid] = min(size, _numbers(f"/proc/{pid}/smaps_rollup").get("Pss", size))
    return (unseen + sum(sizes.values())) * 1024 > limit


def _scratch_is_full(scratch: str, members: Sequence[int], limit: int) -> bool:
    if os.path.ismount(scratch):
        volume = os.statvfs(scratch)
        return volume.f_bavail == 0 or volume.f_files - volume.f_ffree > MAX_SCRATCH_FILES
    sizes: dict[int, int] = {}
    try:
        for count, file in enumerate(_files(scratch)):
            if count >= MAX_SCRATCH_FILES:
                return True
            sizes[file.st_ino] = file.st_size
    except OSError:
        return True  # A folder that is closed, or nested out of reach, could hold anything.
    for member in members:
        sizes.update((file.st_ino, file.st_size) for file in _deleted_files(member))
    return sum(sizes.values()) >= limit


def _files(top: str) -> Iterator[os.stat_result]:
    folders = [top]
    while folders:
        vanished = contextlib.suppress(FileNotFoundError, NotADirectoryError)
        with vanished, os.scandir(folders.pop()) as entries:
            for entry in entries:
                with vanished:
                    yield entry.stat(follow_symlinks=False)
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)


def _deleted_files(pid: int) -> list[os.stat_result]:
    """Those that a process holds open, which still take up room."""
    files = []
    with contextlib.suppress(OSError), identity.looking_into(pid):
        for link in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(OSError):
                if link.readlink().name.endswith(" (deleted)"):
                    files.append(link.stat())
    return files
