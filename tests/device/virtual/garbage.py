"""Arrays with unwritten parts, for tests of how far their garbage spreads."""

import numpy as np

from warpgrade.protocol import commands as cmd


def with_hole(bench, array, start, size):
    """Upload all of an array but `size` bytes at `start`."""
    buffer, data = bench.empty(array.shape, array.dtype), array.tobytes()
    for offset, part in ((0, data[:start]), (start + size, data[start + size :])):
        if part:
            bench.execute(cmd.Upload(buffer.address + offset, part))
    return buffer


def garbage_words(bench, buffer):
    """The numbers of the 32-bit words that the detector counts as garbage."""
    taint = bench.backend._memory.nearest(buffer.address).taint
    return np.flatnonzero(taint.view(np.uint32)).tolist()
