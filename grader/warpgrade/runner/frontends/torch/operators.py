"""The operators that allocate, view, fill and copy. PyTorch builds the rest of those from these."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from warpgrade.runner.frontends.torch import arithmetic, copies, kernels, memory, pinned, runtime
from warpgrade.runner.frontends.torch.arguments import operator_named, require_one_device
from warpgrade.runner.frontends.torch.layouts import on_host, packed_like

aten = torch.ops.aten
Kernel = Callable[..., Any]

_VIEWS = (
    "as_strided", "view", "_reshape_alias", "unfold", "view_as_real", "view_as_complex",
    "is_set_to", "set_.source_Storage_storage_offset", "set_.source_Storage", "set_.source_Tensor",
)  # fmt: skip
_LIBRARY = torch.library.Library("aten", "IMPL")
_KERNELS: dict[str, Kernel] = {}


def install() -> None:
    for name in _VIEWS:
        _LIBRARY.impl(
            name, functools.partial(memory.as_on_cpu, operator_named(name)), "PrivateUse1"
        )
    for name, kernel in _KERNELS.items():
        _LIBRARY.impl(name, kernel, "PrivateUse1")
    _LIBRARY.impl("is_pinned", pinned.is_pinned, "CPU")
    _LIBRARY.impl("_pin_memory", _pin_memory, "CPU")


def _implements(name: str) -> Callable[[Kernel], Kernel]:
    return lambda kernel: _KERNELS.setdefault(name, kernel)


def _pin_memory(tensor: Any, device: Any = None) -> Any:
    return pinned.empty_like(packed_like(tensor)).copy_(tensor)


# Allocation


def _allocate(operator: Any, *sizes: Any, device: Any, pin_memory: Any = None, **rest: Any) -> Any:
    if pin_memory:
        raise RuntimeError("Only dense CPU tensors can be pinned")
    return memory.allocate(operator(*sizes, device="meta", **rest), runtime.index_of(device))


_KERNELS["empty.memory_format"] = functools.partial(_allocate, aten.empty.memory_format)
_KERNELS["empty_strided"] = functools.partial(_allocate, aten.empty_strided.default)


@_implements("set_")
def _drop_storage(tensor: Any) -> Any:
    return memory.point_at(tensor, memory.new_storage(0, tensor.device.index), 0, (0,), (1,))


@_implements("resize_")
def _resize(tensor: Any, shape: Sequence[int], *, memory_format: Any = None) -> Any:
    """A tensor that outgrows its storage gets a new one, which its older views do not share."""
    if tuple(shape) == tensor.shape and memory_format is None:
        return tensor
    strides = torch.empty(shape, device="meta", memory_format=memory_format).stride()
    storage, offset = tensor.untyped_storage(), tensor.storage_offset()
    size = (offset + math.prod(shape)) * tensor.element_size()
    if math.prod(shape) and size > storage.nbytes():
        old, storage = storage, memory.new_storage(size, tensor.device.index)
        if old.nbytes():
            start = memory.borrow(storage.data_ptr(), torch.uint8, [old.nbytes()])
            copies.copy(start, memory.borrow(old.data_ptr(), torch.uint8, [old.nbytes()]))
    return memory.point_at(tensor, storage, offset, shape, strides)


# Fills


@_implements("fill_.Scalar")
def _fill(tensor: Any, value: Any) -> Any:
    copies.fill(tensor, value)
    return tensor


@_implements("fill_.Tensor")
def _fill_from_tensor(tensor: Any, value: Any) -> Any:
    if value.dim():
        raise RuntimeError(
            "fill_ only supports 0-dimension value tensor but got tensor with "
            f"{value.dim()} dimensions."
        )
    return _fill(tensor, value) if value.is_cpu else _copy(tensor, value)


@_implements("zero_")
def _zero(tensor: Any) -> Any:
    return _fill(tensor, 0)


@_implements("_efficientzerotensor")
def _zeros(shape: Sequence[int], **options: Any) -> Any:
    """Autograd's zeros, which would have no memory."""
    return aten.zeros(shape, **options)


@_implements("eye.m_out")
def _eye(rows: int, columns: int, *, out: Any) -> Any:
    _fill(_zero(_resize(out, (rows, columns))).diagonal(), 1)
    return out


@_implements("eye.out")
def _square_eye(rows: int, *, out: Any) -> Any:
    return _eye(rows, rows, out=out)


@_implements("arange.start_out")
def _arange(start: float, end: float, step: float = 1, *, out: Any) -> Any:
    if not kernels.can_convert(out.dtype, torch.int64):
        return arithmetic.compute(aten.arange.start_out, start, end, step, out=out)
    # The CPU's kernel counts the elements, and checks the arguments.
    count = len(torch.arange(start, end, step, dtype=out.dtype, device="cpu"))
    if len(_resize(out, [count])):
        kernels.count_up(out, start, step)
    return out


# Copies


@_implements("copy_")
def _copy(target: Any, source: Any, non_blocking: bool = False) -> Any:
    if not isinstance(source, torch.Tensor):
        return _fill(target, source)
    if source.is_meta:
        raise NotImplementedError("Cannot copy out of meta tensor; no data!")
    whole = source.expand(target.shape)
    if any(size > 1 and not step for size, step in zip(target.shape, target.stride(), strict=True)):
        raise RuntimeError(
            "unsupported operation: more than one element of the written-to tensor refers to a "
            "single memory location. Please clone() the tensor before performing the operation."
        )
    is_signed_alike = (target.is_conj(), target.is_neg()) == (source.is_conj(), source.is_neg())
    if not is_signed_alike or not kernels.can_convert(target.dtype, source.dtype):
        return arithmetic.compute(aten.copy_.default, target, source)
    copies.copy(target, whole, non_blocking)
    return target


@_implements("_to_copy")
def _to_copy(source: Any, *, non_blocking: bool = False, **options: Any) -> Any:
    """PyTorch's own would ask its allocator for pinned memory."""
    device = options.get("device") or source.device
    if (options.get("layout") or torch.strided) != torch.strided:
        runtime.refuse("sparse tensors on the GPU")
    order = options.get("memory_format") or torch.preserve_format
    like = torch.empty_strided(source.shape, source.stride(), dtype=source.dtype, device="meta")
    like = aten._to_copy(like, dtype=options.get("dtype"), memory_format=order)
    if device.type == "meta":
        return like
    if device.type != "cpu":
        target = memory.allocate(like, runtime.index_of(device))
    elif non_blocking or options.get("pin_memory"):
        target = pinned.empty_like(like)
    else:
        target = on_host(like)
    return _copy(target, source, non_blocking)


@_implements("_local_scalar_dense")
def _item(tensor: Any) -> Any:
    return tensor.cpu().item()


@_implements("cat.out")
def _concatenate(tensors: Sequence[Any], dim: int = 0, *, out: Any) -> Any:
    require_one_device([out, *tensors])
    shapes = [torch.empty(tensor.shape, device="meta") for tensor in tensors]
    _resize(out, torch.cat(shapes, dim).shape)
    start = 0
    for tensor in tensors:
        if tensor.numel():
            _copy(out.narrow(dim, start, tensor.shape[dim]), tensor)
            start += tensor.shape[dim]
    return out
