"""Launches the kernels of `ptx` on tensors of one device, in its current stream."""

import functools
import struct
from collections.abc import Callable, Sequence
from typing import Any

from warpgrade.protocol.commands import ArrayName
from warpgrade.runner.driver.handles import LaunchLabel
from warpgrade.runner.driver.kernels import kernel_handle, launch, load_module
from warpgrade.runner.frontends.torch import ptx, runtime, streams
from warpgrade.runner.frontends.torch.layouts import Axis, axes_of

_THREADS = 256


def dtype_name(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def can_convert(target: Any, source: Any) -> bool:
    """Whether `copy` takes these two dtypes."""
    return target == source or {dtype_name(target), dtype_name(source)} <= ptx.CONVERTIBLE.keys()


def copy(target: Any, source: Any, title: str = "Tensor.copy_", name: str = ptx.COPY) -> None:
    axes = axes_of(target, source) or [Axis(1, (1, 1))]
    if target.dtype == source.dtype:
        kernel = _load(ptx.copy, name, len(axes), target.element_size())
    else:
        dtypes = dtype_name(target.dtype), dtype_name(source.dtype)
        kernel = _load(ptx.convert, name, len(axes), *dtypes)
    strides = tuple(stride * source.element_size() for stride in source.stride())
    size, shape = source.element_size(), tuple(source.shape)
    array = ArrayName("a tensor", source.data_ptr(), size, shape, strides)
    arguments = _argument(target, axes, 0), _argument(source, axes, 1)
    _launch(kernel, LaunchLabel(title, [array]), target, arguments)


def fill(target: Any, element: bytes) -> None:
    axes = axes_of(target) or [Axis(1, (1,))]
    kernel = _load(ptx.fill, ptx.FILL, len(axes), len(element))
    arguments = _argument(target, axes, 0), element.ljust(16, b"\0")
    _launch(kernel, LaunchLabel("Tensor.fill_"), target, arguments)


def count_up(target: Any, start: float, step: float) -> None:
    """Fill a tensor of one axis as `torch.arange` does."""
    is_whole = not target.is_floating_point()
    kernel = _load(ptx.count_up, ptx.RANGE, 1, dtype_name(target.dtype), is_whole)
    line = struct.pack("2q", int(start), int(step)) if is_whole else struct.pack("2d", start, step)
    arguments = _argument(target, [Axis(len(target), target.stride())], 0), line
    _launch(kernel, LaunchLabel("torch.arange"), target, arguments)


@functools.cache
def _load(write: Callable[..., bytes], name: str, *variant: object) -> int:
    return kernel_handle(runtime.gpu, load_module(runtime.gpu, write(name, *variant)), name)


def _argument(tensor: Any, axes: Sequence[Axis], which: int) -> bytes:
    strides = (axis.strides[which] * tensor.element_size() for axis in axes)
    words = tensor.data_ptr(), *(axis.size for axis in axes), *strides
    return struct.pack(f"{len(words)}Q", *words)


def _launch(kernel: int, label: LaunchLabel, target: Any, arguments: Sequence[bytes]) -> None:
    blocks = -(-target.numel() // _THREADS)
    with streams.queue_of(target.device.index) as stream, runtime.torch_errors():
        shape = blocks, 1, 1, _THREADS, 1, 1, 0, stream
        launch(runtime.gpu, kernel, shape, arguments, cooperative=False, label=label)
