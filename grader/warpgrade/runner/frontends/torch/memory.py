"""Makes tensors that hold device addresses. Each storage is one allocation of its exact size."""

import functools
from collections.abc import Sequence
from typing import Any

import torch

from warpgrade.runner.driver import CALLS
from warpgrade.runner.frontends.torch import dlpack, runtime
from warpgrade.runner.frontends.torch.usage import usage_of

_CPU = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)


class _Allocation:
    def __init__(self, size: int, device: int) -> None:
        self.address = 0
        with runtime.on_device(device):
            self.address = runtime.ask("cudaMalloc", size)
        if self.address:
            self._uncount = usage_of(device).count(size)
            # Bound now, since a module's globals may be gone when the last tensors are freed.
            free = CALLS["cudaFree"]
            self._free = functools.partial(runtime.gpu.perform, free, [self.address])

    def __del__(self) -> None:
        if self.address:
            self._uncount()
            self._free()


def new_storage(size: int, device: int) -> Any:
    allocation = _Allocation(size, device)
    return _storage(allocation.address, size, device, allocation)


def _storage(address: int, size: int, device: int, owner: object) -> Any:
    where = torch.device("cuda", device)
    storage = torch._C._construct_storage_from_data_pointer(address, where, size)
    # PyTorch keeps a storage's Python object, and so this, for as long as any tensor uses it.
    storage._owner = owner
    return storage


def allocate(like: Any, device: int) -> Any:
    """An unwritten tensor with the shape, strides and type of `like`, which may be anywhere."""
    return _tensor(new_storage(bytes_spanned(like), device), like.dtype, like.shape, like.stride())


def borrow(
    address: int,
    dtype: Any,
    shape: Sequence[int],
    strides: Sequence[int] | None = None,
    owner: object = None,
) -> Any:
    """A tensor on memory that is not PyTorch's. It keeps `owner` alive."""
    strides = strides or torch.empty(shape, device="meta").stride()
    size = _extent(shape, strides) * dtype.itemsize
    storage = _storage(address, size, runtime.gpu.owner_of(address), owner)
    return _tensor(storage, dtype, shape, strides)


def bytes_spanned(tensor: Any) -> int:
    return int(_extent(tensor.shape, tensor.stride()) * tensor.element_size())


def _extent(shape: Sequence[int], strides: Sequence[int]) -> int:
    """How many elements lie from the first to the last, inclusive."""
    steps = ((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    return 1 + sum(steps) if all(shape) else 0


def _tensor(storage: Any, dtype: Any, shape: Sequence[int], strides: Sequence[int]) -> Any:
    with torch._C._AutoDispatchBelowADInplaceOrView():
        tensor = dlpack.empty_tensor(storage.device.index).view(dtype)
    return point_at(tensor, storage, 0, shape, strides)


def point_at(
    tensor: Any, storage: Any, offset: int, shape: Sequence[int], strides: Sequence[int]
) -> Any:
    set_storage = torch.ops.aten.set_.source_Storage_storage_offset
    return as_on_cpu(set_storage, tensor, storage, offset, shape, strides)


def as_on_cpu(operator: Any, /, *arguments: Any, **options: Any) -> Any:
    """Run the CPU's kernel of an operator that changes only sizes and strides."""
    return operator.redispatch(_CPU, *arguments, **options)
