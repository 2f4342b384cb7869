"""The CuPy frontend. Nothing outside this folder reaches into CuPy's internals."""

import contextlib
import math
import os
from collections.abc import Iterator
from typing import Any

from warpgrade.languages.cupy import CUPY
from warpgrade.protocol.runner import DeviceArray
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
    """Whatever goes wrong, the import raises `ImportError`."""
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
    from warpgrade.runner.frontends.cupy import (
        builds,
        kernel_cache,
        libraries,
        pool,
        raw_arguments,
        routines,
    )

    gpu = hooks.gpu
    kernel_cache.install(hooks.cache_folder(CUPY.name).absolute())
    pool.install(gpu)
    builds.install(gpu)
    raw_arguments.install(gpu)
    libraries.install(gpu)
    routines.install(gpu, hooks.on_host)


def prepare() -> None:
    # The submission meets the same failure, and the judge hears of it then.
    with contextlib.suppress(ImportError):
        import cupy  # noqa: F401


def device_array(array: DeviceArray) -> Any:
    import cupy

    size = cupy.dtype(array.dtype).itemsize * math.prod(array.shape)
    memory = cupy.cuda.UnownedMemory(array.address, size, None, 0)
    return cupy.ndarray(array.shape, array.dtype, cupy.cuda.MemoryPointer(memory, 0))


def finish_call() -> None:
    """CuPy puts nothing off."""


def compile_sample() -> bytes:
    import cupy  # noqa: F401 (first, since its import installs the hooks)

    from warpgrade.runner.frontends.cupy.builds import compile_to_ptx

    return compile_to_ptx(_SAMPLE, SAMPLE_CAPABILITY)
