"""The structures that hold a block's asynchronous copies while they are in flight.

A warp numbers its copy instructions from 0, in the order in which it runs them. So "all of a
thread's copies up to here", which is what a group or a barrier object stands for, is one number.
"""

import ctypes
from ctypes import c_uint32, c_uint64

from warpgrade.device.virtual.machine.state import WARP

MAX_COPIES = 1024
"""For each warp. Beyond this the oldest counts as complete, which can only hide a race."""
MAX_GROUPS = 64
"""The latest groups that are remembered. A wait that spares more spares one fewer than this."""
MAX_PHASES = 32
"""How many barrier objects can track a block's copies at once."""
PARITY_BIT = 63
"""The bit of a barrier object that holds the parity of its current phase."""


class Copy(ctypes.Structure):
    """One copy instruction of a warp."""

    _fields_ = [
        ("lanes", c_uint32),  # whose copies are still in flight
        ("cell_count", c_uint32),  # for each lane
        ("cells", c_uint32 * WARP),  # each lane's first race cell, in bytes from `Block.shared`
    ]


class CopyQueue(ctypes.Structure):
    """One warp's copies. Each array of numbers has one for each lane, or rows of those."""

    _fields_ = [
        ("oldest", c_uint32),  # the number of the first copy that is in flight
        ("started", c_uint32),  # the number of the next copy
        ("committed", c_uint32 * WARP),  # groups, empty ones too
        # For messages: the groups that waits have covered, and the latest wait's instruction and
        # `committed` at that time.
        *((name, c_uint32 * WARP) for name in ("awaited", "last_wait", "committed_at_wait")),
        ("tracked", c_uint32 * WARP),  # `started` when it last asked a barrier object to track
        ("group_ends", c_uint32 * (MAX_GROUPS * WARP)),  # `started` at each commit, as a ring
        ("phase_ends", c_uint32 * (MAX_PHASES * WARP)),  # the same for each of `BlockCopies.phases`
        ("copies", Copy * MAX_COPIES),  # a ring
    ]


class BlockCopies(ctypes.Structure):
    """What `Block.copies` points to. A `CopyQueue` for each warp follows it."""

    _fields_ = [
        ("owner", c_uint64),  # 1 more than `Block.sequence` of the block that these belong to
        ("phases", c_uint32 * MAX_PHASES),  # a barrier object's address plus its parity, or 0
    ]


def queue_offset(warp: int) -> int:
    """Where a warp's queue starts. With the number of warps, the size of the whole."""
    return ctypes.sizeof(BlockCopies) + warp * ctypes.sizeof(CopyQueue)
