"""Copies of what a job needs and its user cannot reach, such as a checkout under /root.

Where file modes alone hide files, opening the folders above would open all else that they hold.
"""

import contextlib
import os
from collections.abc import Collection
from pathlib import Path

from warpgrade import paths
from warpgrade.sandbox.confine.identity import is_open_to_others
from warpgrade.sandbox.plan import Plan


def copy_closed_folders(plan: Plan) -> tuple[Path, Path]:
    """Copy Warpgrade and its kernel cache if the job's user cannot read them, as under /root.

    Returns the two folders that the job should use. Opening up their parent folders instead would
    expose everything else in those.
    """
    package, kernels = paths.PACKAGE, paths.cache_folder("virtual")
    top = Path(plan.copies)
    os.umask(0o022)
    if not is_open_to_others(package / "__init__.py"):
        package = _copy(package, top / "code" / package.name, plan.access.hidden)
    if str(kernels.resolve()) in plan.access.readable and not is_open_to_others(kernels):
        kernels = _copy(kernels.resolve(), top / "cache" / kernels.name, plan.access.hidden)
    return package, kernels


def _copy(source: Path, target: Path, hidden: Collection[str]) -> Path:
    target.mkdir(parents=True)
    with os.scandir(source) as entries:
        for entry in entries:
            # Another grader may be replacing this entry.
            with contextlib.suppress(FileNotFoundError):
                if entry.path in hidden or entry.is_symlink():
                    continue
                if entry.is_dir():
                    _copy(Path(entry.path), target / entry.name, hidden)
                else:
                    _copy_file(entry.path, target / entry.name)
    return target


def _copy_file(source: str, target: Path) -> None:
    """Copy with few system calls, as gVisor's are slow. Keeps the mtime, which bytecode checks."""
    reading = os.open(source, os.O_RDONLY)
    try:
        status = os.fstat(reading)
        content = os.read(reading, status.st_size)
    finally:
        os.close(reading)
    writing = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644)
    try:
        while content:
            content = content[os.write(writing, content) :]
        os.utime(writing, ns=(status.st_atime_ns, status.st_mtime_ns))
    finally:
        os.close(writing)
