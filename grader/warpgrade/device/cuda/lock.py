"""A lock that lets only one grader on a machine time kernels on a card at once."""

import re
from contextlib import AbstractContextManager
from pathlib import Path

from warpgrade.files import lock
from warpgrade.sandbox.gpu import start_driver

LOCK_FOLDER = Path("/tmp")
"""Not `TMPDIR`, which differs between the users and the jobs that share a card."""


def card_lock() -> AbstractContextManager[None]:
    """Wait until no other grader is using the chosen card."""
    name = re.sub(r"[^\w-]", "_", start_driver().name)
    return lock(LOCK_FOLDER / f"warpgrade-card-{name}.lock", all_users=True)
