"""Stands in for NVIDIA's compiled libraries, which would need a real driver."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn

import cupy

from warpgrade.runner.driver import Forwarder

_LOADED_ON_DEMAND = {
    "cupy_backends.cuda.libs.cublas": "cuBLAS",
    "cupy_backends.cuda.libs.curand": "cuRAND",
    "cupy_backends.cuda.libs.cusolver": "cuSOLVER",
    "cupy_backends.cuda.libs.cusparse": "cuSPARSE",
    "cupy_backends.cuda.libs.nccl": "NCCL",
    "cupy.cuda.cufft": "cuFFT",
    "cupy.cuda.jitify": "Jitify",
}


def install(gpu: Forwarder) -> None:
    def refusing(library: str, routine: str) -> Callable[..., NoReturn]:
        message = (
            f"This calls {library} ({routine}), a compiled library that Warpgrade cannot run. "
            "Write a kernel for it."
        )
        return lambda *_, **__: gpu.refuse(message)

    def stand_in(name: str, library: str) -> ModuleType:
        def attribute(routine: str) -> Any:
            if routine.startswith("__"):
                raise AttributeError(routine)
            return refusing(library, routine)

        module = ModuleType(name)
        vars(module)["__getattr__"] = attribute
        return module

    for name, library in _LOADED_ON_DEMAND.items():
        package, _, module = name.rpartition(".")
        vars(sys.modules[package])[module] = sys.modules[name] = stand_in(name, library)
    for routine in ("sort", "argsort", "lexsort"):
        setattr(cupy.cuda.thrust, routine, refusing("Thrust", routine))
    for generator in ("XORWOW", "MRG32k3a", "Philox4x3210"):
        setattr(cupy.random, generator, refusing("cuRAND", generator))
    # CuPy's own hands floating-point matrices to cuBLAS.
    cupy.asfortranarray = lambda a, dtype=None: cupy.array(a, dtype, copy=None, order="F", ndmin=1)
