"""Takes an operator's tensors to the host and back, as if a kernel had read and written them.

So the copies go in the current stream, do not make the host wait, and touch only the view's bytes.
"""

import ctypes
import itertools
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from warpgrade.protocol import commands as cmd
from warpgrade.runner.frontends.torch import kernels, memory, runtime, streams
from warpgrade.runner.frontends.torch.layouts import (
    axes_of,
    is_one_run,
    on_host,
    packed_like,
    without_repeats,
)

_POISON = 0xFF
"""What the device puts in each byte of a new allocation."""
_MAX_RUNS = 16
"""A view of more ranges of memory than this is gathered or scattered by a kernel."""


def fetch(tensor: Any, title: str, *, uses_all: bool) -> Any:
    """A CPU tensor of the same values. `title` names the operator in messages.

    If the operator `uses_all` of them, any that was never written is reported.
    """
    distinct = without_repeats(tensor)
    copy = on_host(packed_like(distinct))
    if runs := _runs(distinct, copy):
        for device, host, size in runs:
            _download(tensor, device, host, size)
        if uses_all and may_be_unwritten(copy).any():
            report_unwritten(tensor, title)
    elif copy.numel() and uses_all:
        _gather(distinct, copy, title)
    elif copy.numel():
        # A kernel would count as using each element, so the gaps come too.
        spaced = on_host(distinct)
        _download(tensor, tensor.data_ptr(), spaced.data_ptr(), memory.bytes_spanned(spaced))
        copy.copy_(spaced)
    torch._C._set_conj(copy, tensor.is_conj())
    torch._C._set_neg(copy, tensor.is_neg())
    return copy if distinct is tensor else copy.expand(tensor.shape)


def store(tensor: Any, values: Any, title: str, kept: NDArray[np.bool_] | None = None) -> None:
    """Write CPU values to a tensor, except to the elements that are `kept`."""
    if not is_one_run(packed_like(tensor), values):
        values = on_host(packed_like(tensor)).copy_(values)
    if kept is not None and kept.any():
        _store_elements(tensor, values, ~kept)
    elif runs := _runs(tensor, values):
        for device, host, size in runs:
            _upload(tensor, device, ctypes.string_at(host, size))
    elif values.numel():
        staged = memory.allocate(values, tensor.device.index)
        _upload(tensor, staged.data_ptr(), ctypes.string_at(values.data_ptr(), values.nbytes))
        kernels.copy(tensor, staged, title)


def may_be_unwritten(values: Any) -> NDArray[np.bool_]:
    """For each element of a CPU tensor, whether it has the bytes of one that was never written."""
    width = min(values.element_size(), 8)
    poison = int.from_bytes(bytes([_POISON]) * width, "little")
    return np.asarray(_words(values, width) == poison)


def report_unwritten(tensor: Any, title: str) -> None:
    """Only the device knows what was written, and it reports only what a kernel has read."""
    if runtime.gpu.info.kind == "virtual":
        distinct = without_repeats(tensor)
        _gather(distinct, on_host(packed_like(distinct)), title)


def _words(values: Any, width: int) -> NDArray[Any]:
    """A NumPy view of the first `width` bytes of each element."""
    size = values.element_size()
    extent = memory.bytes_spanned(values)
    data: Any = (ctypes.c_char * extent).from_address(values.data_ptr())
    strides = [stride * size for stride in values.stride()]
    return np.ndarray(values.shape, f"u{width}", data if extent else None, strides=strides)


def _runs(tensor: Any, packed: Any) -> list[tuple[int, int, int]]:
    """The device address, host address and size of each range of a view, if it has only a few."""
    if not tensor.numel():
        return []
    axes, size = axes_of(tensor, packed), tensor.element_size()
    length = axes.pop().size if axes and axes[-1].strides == (1, 1) else 1
    if tensor.numel() > _MAX_RUNS * length:
        return []
    starts = [(tensor.data_ptr(), packed.data_ptr())]
    for count, (on_device, here) in axes:
        steps = [(index * on_device * size, index * here * size) for index in range(count)]
        starts = [(device + one, host + other) for device, host in starts for one, other in steps]
    return [(device, host, length * size) for device, host in starts]


def _gather(tensor: Any, packed: Any, title: str) -> None:
    staged = memory.allocate(packed, tensor.device.index)
    kernels.copy(staged, tensor, title)
    _download(tensor, staged.data_ptr(), packed.data_ptr(), packed.nbytes)


def _store_elements(tensor: Any, values: Any, chosen: NDArray[np.bool_]) -> None:
    indices, size = np.argwhere(chosen), tensor.element_size()
    on_device, here = (indices @ np.array(it.stride(), np.int64) * size for it in (tensor, values))
    order = np.argsort(on_device)
    on_device, here = on_device[order], here[order]
    breaks = np.flatnonzero((np.diff(on_device) != size) | (np.diff(here) != size)) + 1
    for first, end in itertools.pairwise([0, *breaks.tolist(), len(order)] if len(order) else []):
        data = ctypes.string_at(values.data_ptr() + int(here[first]), (end - first) * size)
        _upload(tensor, tensor.data_ptr() + int(on_device[first]), data)


def _download(tensor: Any, address: int, host: int, size: int) -> None:
    stream = streams.next_command(tensor.device.index)
    data = runtime.send(cmd.Download(address, size, stream, pinned=True, blocking=False))
    ctypes.memmove(host, data, size)


def _upload(tensor: Any, address: int, data: bytes) -> None:
    stream = streams.next_command(tensor.device.index)
    runtime.send(cmd.Upload(address, data, stream, pinned=True, blocking=False))
