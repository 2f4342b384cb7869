"""Shares device memory with Numba and CuPy, by CUDA's array interface and by DLPack."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from warpgrade.runner.frontends.torch import dlpack, memory, runtime, streams
from warpgrade.runner.patching import around_import, wraps


def install() -> None:
    _relabel_capsules()
    if "cuda.core" in sys.modules:
        _avoid_native_bridge()
    else:
        around_import("cuda.core", _avoiding_native_bridge)


def tensor_on(array: Any) -> Any:
    """A tensor on the memory of another library's array."""
    interface = array.__cuda_array_interface__
    dtype = torch.from_numpy(np.empty(0, interface["typestr"])).dtype
    strides = [stride // dtype.itemsize for stride in interface.get("strides") or ()]
    if min(strides, default=0) < 0:
        raise ValueError("tensors with negative strides are not currently supported")
    tensor = memory.borrow(interface["data"][0] or 0, dtype, interface["shape"], strides, array)
    if producer := interface.get("stream"):
        waiting = streams.current_stream(tensor.device)
        if waiting != (stream := streams.ExternalStream(producer, tensor.device)):
            waiting.wait_stream(stream)
    return tensor


def _relabel_capsules() -> None:
    def exported(original: Any, *arguments: Any, dl_device: Any = None, **options: Any) -> Any:
        if dl_device and dl_device[0] == dlpack.CUDA:
            dl_device = dlpack.OUTSIDE, dl_device[1]
        capsule = original(*arguments, dl_device=dl_device, **options)
        return dlpack.relabel(capsule, dlpack.OUTSIDE, dlpack.CUDA)

    wraps(torch._C, "_to_dlpack")(exported)
    wraps(torch._C, "_to_dlpack_versioned")(exported)
    torch.to_dlpack = torch.utils.dlpack.to_dlpack = torch._C._to_dlpack

    @wraps(torch._C, "_from_dlpack")
    def imported(original: Any, capsule: Any) -> Any:
        return original(dlpack.relabel(capsule, dlpack.CUDA, dlpack.OUTSIDE))

    @wraps(torch._C, "_torchDeviceToDLDevice")
    def device_of(original: Any, device: Any) -> Any:
        is_ours = device.type == "cuda"
        return (dlpack.CUDA, runtime.index_of(device)) if is_ours else original(device)


@contextlib.contextmanager
def _avoiding_native_bridge() -> Iterator[None]:
    yield
    _avoid_native_bridge()


def _avoid_native_bridge() -> None:
    """Make `cuda.core`, and so Numba, read tensors by DLPack rather than through PyTorch's C++.

    It decides that once, from the release of PyTorch, when it meets its first tensor.
    """
    from cuda.core.utils import StridedMemoryView

    release, torch.__version__ = torch.__version__, "0.0"
    try:
        StridedMemoryView.from_dlpack(torch.empty(1, device="cpu"), -1)
    finally:
        torch.__version__ = release
