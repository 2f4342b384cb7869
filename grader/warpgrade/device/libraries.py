"""Tells the kernels that CuPy and Numba bring with them from those that a program wrote."""

import re
import struct
from collections.abc import Sequence

from warpgrade.protocol.commands import Parameter
from warpgrade.protocol.ledger import LibraryWork

_WORD = 8
_NUMBA_ROUTINE = re.compile(r"_ZN\w*?5numba4cuda7kernels")
_NUMBA_ASSIGNMENT = re.compile(r"_ZN\w*?5numba4cuda7cudadrv11devicearray")
_CUPY_OWN = re.compile(r"_?cupyx?_")
_CUPY_HOUSEKEEPING = re.compile(r"cupy_(copy|fill|arange|concatenate)(_|$)")
# The shared array in the template of every reduction, a `ReductionKernel` included.
_CUPY_REDUCTION = b"_sdata_raw"

Axes = list[tuple[int, int]]
"""The extent and the stride of each."""


def library_work(name: str, layout: Sequence[Parameter], ptx: bytes) -> LibraryWork | None:
    """What a kernel does if a library wrote it, as far as its code shows."""
    if _NUMBA_ROUTINE.match(name):
        return "routine"
    if _NUMBA_ASSIGNMENT.match(name):
        return "housekeeping"
    # CuPy's take their arrays as structures, so a student may still call a kernel cupy_add.
    if all(parameter.size <= _WORD for parameter in layout):
        return None
    if _CUPY_HOUSEKEEPING.match(name):
        return "housekeeping"
    return "routine" if _CUPY_OWN.match(name) or _CUPY_REDUCTION in ptx else None


def reorders_axes(name: str, layout: Sequence[Parameter], arguments: bytes) -> bool:
    """Whether a launch of a library's copy is a transposition."""
    if _NUMBA_ASSIGNMENT.match(name):
        half = len(layout) // 2 * _WORD
        # Each array is five words of its own, then its extents and its strides.
        halves = (arguments[5 * _WORD : half], arguments[half + 5 * _WORD : 2 * half])
        arrays = [_axes(each) for each in halves]
    else:
        # An address and a size come first.
        ends = [(each.offset + 2 * _WORD, each.offset + each.size) for each in layout[:2]]
        arrays = [_axes(arguments[start:end]) for start, end in ends]
    if len(arrays) < 2 or [size for size, _ in arrays[0]] != [size for size, _ in arrays[1]]:
        return False
    strides = [
        (abs(one), abs(other))
        for (extent, one), (_, other) in zip(*arrays, strict=True)
        if extent > 1 and one and other
    ]
    return sorted(strides) != sorted(strides, key=lambda pair: pair[::-1])


def _axes(packed: bytes) -> Axes:
    count = len(packed) // (2 * _WORD)
    words = struct.unpack_from(f"<{2 * count}q", packed)
    return list(zip(words[:count], words[count:], strict=True))
