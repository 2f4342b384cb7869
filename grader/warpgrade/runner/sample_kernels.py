"""Proves that a language works by compiling a small kernel in it, hooked as in grading.

Each function takes over its process, and needs no device.
`python -m warpgrade.runner.sample_kernels LANGUAGE` prints the reason if it fails.
"""

import math
import sys
from typing import Any

FAILED = 3
"""The exit status when the language does not work."""

_CAPABILITY = (8, 0)
# Like most kernels, it needs headers from the toolkit.
_CUDA_CPP = """
#include <cuda_fp16.h>
extern "C" __global__ void sine(half* x) { x[threadIdx.x] = sinf(x[threadIdx.x]); }
"""


def compile_with_numba() -> bytes:
    _hook()
    from numba import cuda, types

    def sine(x: Any) -> None:
        x[cuda.grid(1)] = math.sin(x[cuda.grid(1)])

    return bytes(cuda.compile_ptx(sine, (types.float32[::1],), cc=_CAPABILITY)[0].encode())


def compile_with_cupy() -> bytes:
    _hook()
    import cupy  # noqa: F401 (first, since its import installs the hooks)

    from warpgrade.runner.cupy_hooks.builds import compile_to_ptx

    return compile_to_ptx(_CUDA_CPP, _CAPABILITY)


COMPILERS = {"numba": compile_with_numba, "cupy": compile_with_cupy}


def _hook() -> None:
    from warpgrade.runner.preload import hook_without_device

    hook_without_device()


if __name__ == "__main__":
    try:
        COMPILERS[sys.argv[1]]()
    except MemoryError:
        raise  # The machine is full, which says nothing of the language.
    except Exception as error:
        print(" ".join(str(error).split())[:500])
        sys.exit(FAILED)
