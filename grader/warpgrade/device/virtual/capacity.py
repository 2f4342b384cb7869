"""How much memory the virtual GPU has."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

MEMORY_BYTES = 2**30
"""In grading, where it must be the same on every machine. It is also the least for `run`."""
_HOST_BYTES_A_BYTE = 12
"""The byte, up to 8 of shadows, and copies of it in the program and on their way."""
_STEP_BYTES = 2**28


def spare_device_bytes(root: Path = Path("/")) -> int:
    """The most device memory that the host's spare memory could hold, with all its shadows."""
    spare = min((*_available(root), *_left_in_cgroups(root)), default=0)
    return max(spare // _HOST_BYTES_A_BYTE // _STEP_BYTES * _STEP_BYTES, MEMORY_BYTES)


def _available(root: Path) -> Iterator[int]:
    with contextlib.suppress(OSError, ValueError, KeyError):
        yield 1024 * _table(root / "proc/meminfo")["MemAvailable:"]


def _left_in_cgroups(root: Path) -> Iterator[int]:
    """What is left under the limit of this process's group, and of each group above it."""
    try:
        lines = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    for _, controllers, group in (line.split(":", 2) for line in lines):
        if not controllers:
            mount, names = "", ("memory.max", "memory.current", "inactive_file")
        elif "memory" in controllers.split(","):
            mount = "memory"
            names = "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"
        else:
            continue
        own = Path(group.lstrip("/"))
        for folder in (root / "sys/fs/cgroup" / mount / each for each in (own, *own.parents)):
            with contextlib.suppress(OSError, ValueError):  # No limit is the word "max".
                limit, used = (int((folder / name).read_text()) for name in names[:2])
                yield limit - used + _reclaimable(folder, names[2])


def _reclaimable(folder: Path, name: str) -> int:
    try:
        return _table(folder / "memory.stat").get(name, 0)
    except OSError:
        return 0


def _table(file: Path) -> dict[str, int]:
    return {name: int(value) for name, value, *_ in map(str.split, file.read_text().splitlines())}
