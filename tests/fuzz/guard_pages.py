"""Puts each of the virtual GPU's buffers between guard pages, so that an overrun crashes."""

import contextlib
import ctypes
import itertools
import mmap

import numpy as np
import pytest

from warpgrade.device.virtual.runtime import memory, run, slots

GUARD_BYTES = 2**24
_ALIGNMENT = 64
_MAP_NORESERVE = 0x4000
_protect = ctypes.CDLL(None).mprotect
_protect.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int


@contextlib.contextmanager
def guarded_buffers(seed):
    """A buffer can lie against only one of its two guards, so buffers alternate between them."""
    counter = itertools.count(seed)

    def zeros(size, dense=False):
        room = size + -size % mmap.PAGESIZE
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE
        pages = np.frombuffer(mmap.mmap(-1, room + 2 * GUARD_BYTES, flags), np.uint8)
        for start in (0, GUARD_BYTES + room):
            assert _protect(pages.ctypes.data + start, GUARD_BYTES, 0) == 0
        offset = (room - size) // _ALIGNMENT * _ALIGNMENT if next(counter) % 2 else 0
        return pages[GUARD_BYTES + offset :][:size]

    with pytest.MonkeyPatch.context() as patch:
        for module in (memory, run, slots):
            patch.setattr(module, "zeros", zeros)
        yield
