"""Entries of the cache. A damaged one reads as missing, and writing it again repairs it."""

import contextlib
import hashlib
import os
import shutil
from pathlib import Path

from warpgrade.files import write_atomically
from warpgrade.paths import cache_folder


def read_entry(path: Path) -> bytes | None:
    try:
        content, _, checksum = path.read_bytes().rpartition(b"\n")
    except OSError:
        return None
    return content if checksum == _checksum(content) else None


def write_entry(path: Path, content: bytes) -> None:
    """Does nothing where the cache cannot be written, as in a sandbox or on a full disk."""
    if prepare_folder(path.parent):
        shutil.rmtree(path, ignore_errors=True)  # A folder in its place would stop the rename.
        with contextlib.suppress(OSError):
            write_atomically(path, content + b"\n" + _checksum(content), durable=False)


def prepare_folder(folder: Path) -> bool:
    """Make a folder of the cache, and tell whether it can be written."""
    with contextlib.suppress(OSError):
        if not folder.is_dir():
            _set_aside_obstacle(folder)
            folder.mkdir(parents=True, exist_ok=True)
        return os.access(folder, os.W_OK | os.X_OK)
    return False


def _set_aside_obstacle(folder: Path) -> None:
    """Rename a file that is in the folder's place. It may be the user's, so it is kept."""
    top = cache_folder("")
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    is_named_by_user = nearest == top and "WARPGRADE_CACHE" in os.environ
    if not nearest.is_dir() and nearest.is_relative_to(top) and not is_named_by_user:
        # Another grading may be doing the same.
        with contextlib.suppress(FileNotFoundError):
            nearest.rename(nearest.with_name(f"{nearest.name}.{os.urandom(4).hex()}.damaged"))


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
