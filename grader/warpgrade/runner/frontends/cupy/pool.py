"""CuPy's default memory pool is off, unless the program shows an interest in it.

A pool rounds sizes up and hands blocks out again, which hides overruns and unwritten memory.
"""

import functools
from pathlib import Path
from typing import Any

import cupy

from warpgrade.runner.driver import Forwarder


def install(gpu: Forwarder) -> None:
    pool = cupy.get_default_memory_pool()

    def allocate(size: int) -> Any:
        # Arrays are often made before the pool is first asked about, so the source decides.
        if any(map(_names_the_pool, gpu.code.files)):
            return pool.malloc(size)
        return cupy.cuda.MemoryPointer(cupy.cuda.Memory(size), 0)

    cupy.cuda.set_allocator(allocate)


@functools.cache
def _names_the_pool(path: str) -> bool:
    try:
        return b"get_default_memory_pool" in Path(path).read_bytes()
    except OSError:
        return False
