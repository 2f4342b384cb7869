"""The Numba frontend. Nothing outside this folder reaches into numba-cuda's internals."""

import contextlib
import math
import os
from collections.abc import Iterator
from typing import Any

from warpgrade.protocol.runner import DeviceArray
from warpgrade.runner.frontends import SAMPLE_CAPABILITY, Hooks
from warpgrade.runner.frontends.python import load as load

_SETTINGS = {
    "NUMBA_ENABLE_CUDASIM": "0",
    # A course's sizes are small on purpose.
    "NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS": "0",
    # Until the import is over, which keeps Numba from opening a real libcuda.
    "NUMBA_DISABLE_CUDA": "1",
}


@contextlib.contextmanager
def hooked(hooks: Hooks) -> Iterator[None]:
    import numba.core.config

    from warpgrade.runner.frontends.numba import numpy_names

    numpy_names.install()
    os.environ.update(_SETTINGS)
    numba.core.config.reload_config()
    try:
        yield
    finally:
        del os.environ["NUMBA_DISABLE_CUDA"]
    from warpgrade.runner.frontends.numba import (
        builds,
        compile_errors,
        launches,
        lines,
        markers,
        settings,
    )

    gpu = hooks.gpu
    settings.install()
    lines.install(gpu.code)
    builds.install(gpu)
    markers.install(gpu.code)
    compile_errors.install(gpu.code)
    launches.install(gpu)


def prepare() -> None:
    """The first compilation loads most of Numba."""
    from numba import cuda, types

    def add(a: Any, b: Any, out: Any) -> None:
        i = cuda.grid(1)
        if i < out.size:
            out[i] = a[i] + b[i]

    vector = types.float32[::1]
    cuda.compile_ptx(add, (vector, vector, vector), cc=SAMPLE_CAPABILITY, lineinfo=True)


def device_array(array: DeviceArray) -> Any:
    import numpy as np
    from numba import cuda

    interface = {"shape": array.shape, "typestr": np.dtype(array.dtype).str}
    return cuda.from_cuda_array_interface(
        {"version": 2, "data": (array.address, False), **interface}
    )


def finish_call() -> None:
    from numba import cuda

    for device in cuda.gpus:
        with device:
            context = cuda.current_context()
            context.memory_manager.deallocations.clear()
            context.deallocations.clear()


def compile_sample() -> bytes:
    from numba import cuda, types

    def sine(x: Any) -> None:
        x[cuda.grid(1)] = math.sin(x[cuda.grid(1)])

    return bytes(cuda.compile_ptx(sine, (types.float32[::1],), cc=SAMPLE_CAPABILITY)[0].encode())
