"""The CuPy frontend. Nothing outside this folder reaches into CuPy's internals."""

import contextlib
import functools
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from warpgrade.languages.cupy import CUPY
from warpgrade.protocol.runner import DeviceArray
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.frontends import SAMPLE_CAPABILITY, Hooks
from warpgrade.runner.frontends.availability import unusable_release
from warpgrade.runner.frontends.python import load as load

# Like most kernels, it needs headers from the toolkit.
_SAMPLE = """
#include <cuda_fp16.h>
extern "C" __global__ void sine(half* x) { x[threadIdx.x] = sinf(x[threadIdx.x]); }
"""


@contextlib.contextmanager
def hooked(hooks: Hooks) -> Iterator[None]:
    """Configure CuPy's import and install the hooks. Any failure becomes an `ImportError`."""
    if reason := unusable_release(CUPY):
        raise ImportError(reason, name="cupy")
    os.environ.update(
        CUPY_COMPILE_WITH_PTX="1",
        # CUB and cuTENSOR come compiled, with a CUDA runtime of their own.
        CUPY_ACCELERATORS="",
        # CuPy makes this folder as it is imported. Its cache is then replaced, so any will do.
        CUPY_CACHE_DIR=os.sep,
    )
    try:
        yield
        _install(hooks)
    except MemoryError:
        raise
    except Exception as error:
        raise ImportError(f"{type(error).__name__}: {error}", name="cupy") from error


def _install(hooks: Hooks) -> None:
    from warpgrade.runner.frontends.cupy import builds, launches, libraries

    gpu = hooks.gpu
    builds.redirect_cache(hooks.cache_folder(CUPY.name).absolute())
    _bypass_memory_pool(gpu)
    builds.redirect_compiler(gpu)
    launches.check_raw_launches(gpu)
    libraries.refuse_libraries(gpu)
    libraries.replace_routines(gpu, hooks.on_host)


def _bypass_memory_pool(gpu: Forwarder) -> None:
    """Allocate without CuPy's default pool, unless the program's source mentions the pool.

    A pool rounds sizes up and reuses blocks, which hides overruns and unwritten memory.
    """
    import cupy

    pool = cupy.get_default_memory_pool()

    def allocate(size: int) -> Any:
        # The source decides, because a program often makes arrays before it asks for the pool.
        if any(map(_mentions_pool, gpu.code.files)):
            return pool.malloc(size)
        return cupy.cuda.MemoryPointer(cupy.cuda.Memory(size), 0)

    cupy.cuda.set_allocator(allocate)


@functools.cache
def _mentions_pool(path: str) -> bool:
    try:
        return b"get_default_memory_pool" in Path(path).read_bytes()
    except OSError:
        return False


def prepare() -> None:
    # The submission's own import will fail too, and that failure is reported.
    with contextlib.suppress(ImportError):
        import cupy  # noqa: F401


def device_array(array: DeviceArray) -> Any:
    import cupy

    size = cupy.dtype(array.dtype).itemsize * math.prod(array.shape)
    memory = cupy.cuda.UnownedMemory(array.address, size, None, 0)
    return cupy.ndarray(array.shape, array.dtype, cupy.cuda.MemoryPointer(memory, 0))


def finish_call() -> None:
    """Do nothing, since CuPy defers no work."""


def compile_sample() -> bytes:
    import cupy  # noqa: F401 (first, since its import installs the hooks)

    from warpgrade.runner.frontends.cupy.builds import compile_to_ptx

    return compile_to_ptx(_SAMPLE, SAMPLE_CAPABILITY)
