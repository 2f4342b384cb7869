"""One timing at a time on each card, among all the graders on a machine."""

import contextlib
import fcntl
import os
import re
from collections.abc import Iterator
from pathlib import Path

from warpgrade.sandbox.gpu import start_driver

LOCK_FOLDER = Path("/tmp")
"""Not `TMPDIR`, which differs between the users and the jobs that share a card."""


@contextlib.contextmanager
def card_lock() -> Iterator[None]:
    """Wait for the chosen card. The kernel frees the lock if its holder dies."""
    name = re.sub(r"[^\w-]", "_", start_driver().name)
    descriptor = _open_shared(LOCK_FOLDER / f"warpgrade-card-{name}.lock")
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _open_shared(file: Path) -> int:
    # Linux refuses O_CREAT on another user's file in /tmp, even though the file exists.
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        descriptor = os.open(file, flags | os.O_CREAT | os.O_EXCL)
    except FileExistsError:
        return os.open(file, flags)
    os.fchmod(descriptor, 0o444)
    return descriptor
