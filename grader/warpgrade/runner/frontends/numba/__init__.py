"""The Numba frontend. Nothing outside this folder reaches into numba-cuda's internals."""

import contextlib
import math
import os
from collections.abc import Iterator
from typing import Any

from warpgrade.protocol.runner import DeviceArray
from warpgrade.runner.frontends import SAMPLE_CAPABILITY, Hooks
from warpgrade.runner.frontends.python import load as load
from warpgrade.runner.patching import around_import, wraps

_SETTINGS = {
    "NUMBA_ENABLE_CUDASIM": "0",
    # Exercises use small sizes on purpose.
    "NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS": "0",
    # Set only during the import, to keep Numba from opening a real libcuda.
    "NUMBA_DISABLE_CUDA": "1",
}


@contextlib.contextmanager
def hooked(hooks: Hooks) -> Iterator[None]:
    import numba.core.config
    import numpy as np

    if "row_stack" not in vars(np):
        around_import("numba.cuda.np.arrayobj", _temporary_row_stack)
    os.environ.update(_SETTINGS)
    numba.core.config.reload_config()
    try:
        yield
    finally:
        del os.environ["NUMBA_DISABLE_CUDA"]
    from warpgrade.runner.frontends.numba import builds, compile_errors, launches

    gpu = hooks.gpu
    _use_forwarded_driver()
    builds.add_line_info(gpu.code)
    builds.load_ptx(gpu)
    builds.add_index_markers(gpu.code)
    compile_errors.explain_compile_errors(gpu.code)
    launches.label_launches(gpu)


@contextlib.contextmanager
def _temporary_row_stack() -> Iterator[None]:
    """Provide `np.row_stack`, which NumPy 2.5 lacks and one module of numba-cuda 0.30 reads.

    It is removed after that module's import, so that a program sees its own NumPy unchanged.
    """
    import numpy as np

    # Not `np.vstack` itself, for which Numba would then have two overloads.
    def row_stack(tup: Any) -> Any:
        return np.vstack(tup)

    vars(np)["row_stack"] = row_stack
    try:
        yield
    finally:
        del vars(np)["row_stack"]


def _use_forwarded_driver() -> None:
    """Enable CUDA in Numba, which was imported with it disabled, and keep its simulator off."""
    from numba.cuda import dispatcher
    from numba.cuda.core import config
    from numba.cuda.cudadrv import driver

    # Programs written on a laptop often switch the simulator on, after Numba has been imported.
    @wraps(config._EnvReloader, "update")
    def update(original: Any, *arguments: Any, **options: Any) -> None:
        os.environ["NUMBA_ENABLE_CUDASIM"] = "0"
        original(*arguments, **options)

    config.reload_config()
    driver.driver.is_initialized = False
    driver.driver.initialization_error = None
    # `cache=True` would store PTX, which a later run on a card would mistake for a cubin.
    dispatcher.CUDADispatcher.enable_caching = lambda self: None


def prepare() -> None:
    """Compile a small kernel, since the first compilation loads most of Numba."""
    from numba import cuda, types

    def add(a: Any, b: Any, out: Any) -> None:
        i = cuda.grid(1)
        if i < out.size:
            out[i] = a[i] + b[i]

    vector = types.float32[::1]
    cuda.compile_ptx(add, (vector, vector, vector), cc=SAMPLE_CAPABILITY, lineinfo=True)


def device_array(array: DeviceArray) -> Any:
    from numba import cuda

    # Numba takes a type's name too, and bfloat16 has no other.
    interface = {"shape": array.shape, "typestr": array.dtype}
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
