"""Copies and fills, made of device commands alone, so that the device can replay them.

The host's side of a copy crosses the bus in its own type and order of axes. Any conversion or
transposition is then a kernel's, where the device sees it.
"""

import ctypes
from dataclasses import dataclass
from typing import Any

import torch

from warpgrade.runner.driver.copies import FROM_DEVICE, TO_DEVICE
from warpgrade.runner.frontends.torch import kernels, memory, ptx, runtime, streams
from warpgrade.runner.frontends.torch.layouts import (
    Axis,
    axes_of,
    is_one_run,
    on_host,
    packed_like,
    without_repeats,
)

_FILLS = {1: "cuMemsetD8Async", 2: "cuMemsetD16Async", 4: "cuMemsetD32Async"}
_PIECES_OF_A_TRANSPOSITION = 3
"""Two rows that are copied to two columns may be only the edges of a grid."""


def fill(target: Any, value: Any) -> None:
    target = without_repeats(target)
    if not target.numel():
        return
    scalar = torch.empty((), dtype=target.dtype, device="cpu").fill_(value)
    element = ctypes.string_at(scalar.data_ptr(), scalar.nbytes)
    widths = (width for width in _FILLS if element[:width] * (len(element) // width) == element)
    if is_one_run(target) and (width := next(widths, None)):
        pattern, count = int.from_bytes(element[:width], "little"), target.nbytes // width
        with streams.queue_of(target.device.index) as stream:
            runtime.call(_FILLS[width], target.data_ptr(), pattern, count, stream)
    else:
        kernels.fill(target, element)


def copy(target: Any, source: Any, non_blocking: bool = False) -> None:
    """Copy between tensors of one shape, whose types `kernels.can_convert`."""
    if not target.numel():
        return
    if target.device == source.device:
        _copy_on_device(target, source)
    elif target.is_cpu:
        _download(target, source, non_blocking)
    else:
        _bring(target, source, non_blocking)


def _are_alike(target: Any, source: Any) -> bool:
    return target.dtype == source.dtype and is_one_run(target, source)


def _bring(target: Any, source: Any, non_blocking: bool) -> None:
    """Copy to a device from the host, or from another device."""
    distinct = without_repeats(source)
    if not is_one_run(distinct):
        like = packed_like(distinct)
        packed = on_host(like) if source.is_cpu else memory.allocate(like, source.device.index)
        distinct = packed.copy_(distinct)
    is_direct = distinct.shape == target.shape and _are_alike(target, distinct)
    arrived = target if is_direct else memory.allocate(distinct, target.device.index)
    if source.is_cpu:
        _move_bytes(arrived, distinct, non_blocking)
    else:
        _move_between_devices(arrived, distinct)
    if not is_direct:
        _copy_on_device(target, arrived.expand(target.shape))


def _download(target: Any, source: Any, non_blocking: bool) -> None:
    like = packed_like(target)
    if not _are_alike(like, source):
        staged = memory.allocate(like, source.device.index)
        _copy_on_device(staged, source)
        source = staged
    if is_one_run(target):
        _move_bytes(target, source, non_blocking)
    else:
        _move_bytes(packed := on_host(like), source, non_blocking=False)
        target.copy_(packed)


def _move_bytes(target: Any, source: Any, non_blocking: bool) -> None:
    direction = (0 if target.is_cpu else TO_DEVICE) | (0 if source.is_cpu else FROM_DEVICE)
    addresses = target.data_ptr(), source.data_ptr()
    with streams.queue_of((target if source.is_cpu else source).device.index) as stream:
        runtime.call("cudaMemcpyAsync", *addresses, source.nbytes, direction, stream)
        if not non_blocking:
            runtime.call("cudaStreamSynchronize", stream)


def _move_between_devices(target: Any, source: Any) -> None:
    """As in PyTorch, the copy is ordered with the current streams of both devices."""
    sending, receiving = map(streams.current_stream, (source.device, target.device))
    sending.wait_stream(receiving)
    _move_bytes(target, source, non_blocking=True)
    receiving.wait_stream(sending)


def _copy_on_device(target: Any, source: Any) -> None:
    if _may_overlap(target, source):
        if _are_alike(target, source) and target.data_ptr() == source.data_ptr():
            return
        if is_one_run(target) and is_one_run(source):
            raise RuntimeError(
                "unsupported operation: some elements of the input tensor and the written-to "
                "tensor refer to a single memory location. Please clone() the tensor before "
                "performing the operation."
            )
        staged = memory.allocate(packed_like(without_repeats(source)), source.device.index)
        _copy_on_device(staged, without_repeats(source))
        source = staged.expand(target.shape)
    if _are_alike(target, source):
        _move_bytes(target, source, non_blocking=True)
    else:
        kernels.copy(target, source, name=ptx.TRANSPOSE if _adds_up(target, source) else ptx.COPY)


def _may_overlap(*tensors: Any) -> bool:
    starts = [tensor.data_ptr() for tensor in tensors]
    ends = [tensor.data_ptr() + memory.bytes_spanned(tensor) for tensor in tensors]
    return bool(max(starts) < min(ends))


@dataclass(frozen=True)
class _Piece:
    """A strided copy into a storage, and how it follows on from those before it."""

    axes: list[Axis]
    source_storage: int
    offsets: tuple[int, int]
    steps: tuple[int, int] | None = None
    count: int = 1


def _adds_up(target: Any, source: Any) -> bool:
    """Whether this copy and the last few transpose between them, as `stack` of columns does."""
    storage, offsets = target.untyped_storage(), (target.storage_offset(), source.storage_offset())
    piece = _Piece(axes_of(target, source), source.untyped_storage().data_ptr(), offsets)
    last: _Piece | None = getattr(storage, "_last_piece", None)
    if last and (last.axes, last.source_storage) == (piece.axes, piece.source_storage):
        steps = abs(offsets[0] - last.offsets[0]), abs(offsets[1] - last.offsets[1])
        count = last.count + 1 if steps == last.steps else 2
        piece = _Piece(piece.axes, piece.source_storage, offsets, steps, count)
    storage._last_piece = piece
    if piece.count < _PIECES_OF_A_TRANSPOSITION or not (piece.steps and all(piece.steps)):
        return False
    into, out_of = piece.steps
    strides = (axis.strides for axis in piece.axes if all(axis.strides))
    return any((one - into) * (other - out_of) < 0 for one, other in strides)
