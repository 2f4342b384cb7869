"""Finds the arrays that a kernel updates in place, so that a second launch would change them."""

from warpgrade.device.virtual.ir.program import Program
from warpgrade.device.virtual.ir.roots import address_roots
from warpgrade.device.virtual.ir.steps import Argument
from warpgrade.device.virtual.machine.state import AccessKind
from warpgrade.protocol.commands import Launch

_REPEATABLE = ("min", "max", "and", "or", "cas", "exch")
"""Atomics that change nothing the second time, or that make a lock."""


def updated_arrays(program: Program, launch: Launch) -> list[str]:
    """Only an array whose parameter is known can be among them.

    One that the kernel stores to before it first reads it is taken to be scratch space.
    """
    addresses = {it.parameter: it.address for it in launch.arrays if it.parameter is not None}
    read: set[int] = set()
    written: set[int] = set()
    for step, roots in address_roots(program.blocks).items():
        if step.access and step.update not in _REPEATABLE:
            offsets = (row.offset for row in roots if isinstance(row, Argument))
            # Two parameters may be given the same tensor.
            used = {addresses[offset] for offset in offsets if offset in addresses}
            read |= used - written if step.access.kind <= AccessKind.ATOMIC else set()
            written |= used if step.access.kind >= AccessKind.ATOMIC else set()
    return [array.name for array in launch.arrays if array.address in read & written]
