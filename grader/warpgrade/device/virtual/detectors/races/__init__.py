"""Races within a launch: conflicting accesses that no barrier or fence orders.

Compiled code keeps the `cells` and knows about barriers. It calls the `detector` for each conflict,
which asks `fences` whether a flag orders the two accesses after all, and `repairs` what to say. If
one of the two is a read, `review` then runs the launch again to see whether the race is harmless.
`copies` keeps the write of a `cp.async` unordered until something has waited for it. `runs` spares
the cells of memory that whole warps stream through.
"""

from warpgrade.device.virtual.detectors.races.cells import (
    bytes_in_word,
    check_access,
    check_run,
    note_strong_access,
    order_groups,
    order_lanes,
    order_reads,
)
from warpgrade.device.virtual.detectors.races.detector import Races

__all__ = [
    "Races",
    "bytes_in_word",
    "check_access",
    "check_run",
    "note_strong_access",
    "order_groups",
    "order_lanes",
    "order_reads",
]
