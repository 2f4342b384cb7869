"""Finds the host's card and driver from outside any sandbox, and locks the card for timing."""

import json
import os
import re
import subprocess
import sys
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from warpgrade.files import lock

DEVICE_FOLDER = Path("/dev")
KERNEL_MODULE = Path("/proc/driver/nvidia")
_DRIVER_SECONDS = 60.0
LOCK_FOLDER = Path("/tmp")
"""Not `TMPDIR`, which differs between the users and the jobs that share a card."""


@dataclass(frozen=True)
class HostCard:
    name: str
    """The card's UUID, which means the same to CUDA and Docker, or `chosen_card()` if unknown."""
    driver_folders: tuple[str, ...] = ()
    works: bool = False


_cached_cards: dict[tuple[str | None, ...], HostCard] = {}


def card_may_be_present() -> bool:
    """Return False only if no card can work. WSL 2 offers its card as `/dev/dxg`."""
    if chosen_card() == "-1":
        return False
    if any((DEVICE_FOLDER / node).exists() for node in ("nvidiactl", "dxg")):
        return True
    # After a reboot, the device nodes appear only once the driver has run. The kernel module alone
    # proves nothing, since a container with no card shows it too.
    return KERNEL_MODULE.exists() and start_driver().works


def chosen_card() -> str:
    """The first entry of `CUDA_VISIBLE_DEVICES`: an index, a UUID, or "-1" for no card."""
    return os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0].strip() or "-1"


def start_driver() -> HostCard:
    """Find the card that grading uses, by running the driver once with all of this user's rights.

    That also has the driver load its kernel modules and make its device nodes, which it cannot do
    from inside a sandbox.
    """
    variables = ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "LD_LIBRARY_PATH")
    key = tuple(map(os.environ.get, variables))
    if key in _cached_cards:
        return _cached_cards[key]
    script = Path(__file__).with_name("identify_gpu.py")
    try:
        ran = subprocess.run(
            [sys.executable, "-I", "-S", script], capture_output=True, timeout=_DRIVER_SECONDS
        )
        uuid, folders = json.loads(ran.stdout.strip().rpartition(b"\n")[2])
    except (subprocess.TimeoutExpired, ValueError):
        # The device process will hit the same fault, and report it.
        return HostCard(chosen_card())
    card = HostCard(uuid or chosen_card(), tuple(folders), works=bool(uuid))
    if card.works:
        _cached_cards[key] = card
    return card


def device_nodes() -> list[Path]:
    """List the driver's device nodes, including MIG's, which are in subfolders."""
    patterns = ("nvidia*", "nvidia*/*", "dxg")
    return sorted(node for pattern in patterns for node in DEVICE_FOLDER.glob(pattern))


def device_groups() -> tuple[int, ...]:
    """The groups, such as `video`, that a user needs to open the driver's nodes."""
    statuses = (node.stat() for node in device_nodes() if node.exists() and not node.is_dir())
    return tuple(sorted({each.st_gid for each in statuses if each.st_mode & 0o066 == 0o060}))


def card_lock() -> AbstractContextManager[None]:
    """Wait until no other grader is using the chosen card."""
    name = re.sub(r"[^\w-]", "_", start_driver().name)
    return lock(LOCK_FOLDER / f"warpgrade-card-{name}.lock", all_users=True)
