"""CPU tensors in pinned memory. PyTorch has no allocator of it for an outside device."""

import ctypes
import weakref
from typing import Any

import torch

from warpgrade.runner.driver import CALLS
from warpgrade.runner.frontends.torch import memory, runtime


def empty_like(like: Any) -> Any:
    """An empty pinned tensor with the shape, strides and type of `like`."""
    size = max(memory.bytes_spanned(like), like.element_size())
    address = runtime.ask("cudaHostAlloc", size)
    buffer = (ctypes.c_char * size).from_address(address)
    weakref.finalize(buffer, runtime.gpu.perform, CALLS["cudaFreeHost"], [address]).atexit = False
    flat = torch.frombuffer(buffer, dtype=like.dtype)
    return memory.point_at(flat, flat.untyped_storage(), 0, like.shape, like.stride())


def is_pinned(tensor: Any, device: Any = None) -> bool:
    return bool(tensor.is_cpu and runtime.gpu.pinned_memory.find(tensor.data_ptr()))
