"""The back end for a real card: a thin layer over CUDA's driver interface.

The judge imports `faults` and `lock`, so those two must not load `cuda.bindings`.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from warpgrade.device.cuda.backend import CudaBackend

__all__ = ["CudaBackend"]


def __getattr__(name: str) -> Any:
    # The judge imports `probe` and `lock`, and must not pay for loading `cuda.bindings`.
    if name == "CudaBackend":
        from warpgrade.device.cuda.backend import CudaBackend

        return CudaBackend
    raise AttributeError(name)
