"""Advice on a launch with one dimension, of a kernel that is written for two.

That is legal, and right if the data has one row. So it is advice, and only for a grid or block that
the program gives as one number: `(n, 1)` says that the second side is meant.
"""

import functools
import re
from collections.abc import Sequence

from warpgrade.findings import finding_at
from warpgrade.languages import launch_remedies
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.driver.handles import Kernel

_SPECIAL = re.compile(rb"%(n?(?:tid|ctaid)\.[yz])")


def as_sides(shape: int | Sequence[int]) -> Sequence[int]:
    return shape if isinstance(shape, Sequence) else (shape,)


def advise_on_flat_launch(
    gpu: Forwarder, handle: int, title: str, grid: Sequence[int], block: Sequence[int]
) -> None:
    """`grid` and `block` have only the sides that the program wrote."""
    kernel = gpu.handles.get(handle, Kernel)
    if not (read := _special_registers(kernel.owner.ptx, kernel.name)):
        return
    # A kernel that also reads a side's length, to loop over it or to number its threads, works in
    # any shape. The block's length alone is part of `blockIdx.y * blockDim.y + threadIdx.y`.
    by_block = "ctaid.y" in read and "nctaid.y" not in read
    by_thread = "tid.y" in read and read.isdisjoint(("ntid.y", "tid.z"))
    if by_block and len(grid) == len(block) == 1:
        given, index = "the grid and the block have", "its y index"
    elif by_block and len(grid) == 1 and grid[0] > 1:
        given, index = "the grid has", "blockIdx.y"
    elif by_thread and len(block) == 1:
        given, index = "the block has", "threadIdx.y"
    else:
        return
    place = gpu.code.running()
    message = (
        f"{title} uses two dimensions, but in this launch {given} only one, so {index} is always "
        f"0. Give both sides: {launch_remedies(kernel.name, place).two_dimensions}."
    )
    gpu.report(finding_at(place, "invalid-launch", message, title, severity="advice"))


@functools.lru_cache(maxsize=64)
def _special_registers(ptx: bytes, kernel: str) -> frozenset[str]:
    """The indices and lengths in y and z that a kernel's own body reads."""
    start = ptx.find(b".entry %s(" % kernel.encode())
    body = ptx[start : ptx.find(b"\n}\n", start)] if start >= 0 else b""
    return frozenset(name.decode() for name in _SPECIAL.findall(body))
