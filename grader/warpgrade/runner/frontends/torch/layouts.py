"""Where a tensor's elements lie, in the fewest axes that say so."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch


class Axis(NamedTuple):
    size: int
    strides: tuple[int, ...]
    """In elements, for each of the tensors that are walked together."""


def axes_of(*tensors: Any) -> list[Axis]:
    """The axes of tensors of one shape, outermost first in the memory of the first tensor.

    Axes of one element are left out, and neighbours that all the tensors run through are joined.
    """
    strides = zip(*(tensor.stride() for tensor in tensors), strict=True)
    given = [Axis(*each) for each in zip(tensors[0].shape, strides, strict=True) if each[0] > 1]
    axes: list[Axis] = []
    for axis in sorted(given, key=lambda axis: axis.strides, reverse=True):
        if axes and axes[-1].strides == tuple(axis.size * stride for stride in axis.strides):
            axis = Axis(axes.pop().size * axis.size, axis.strides)
        axes.append(axis)
    return axes


def is_one_run(*tensors: Any) -> bool:
    """Whether each tensor fills one range of memory, and all do so in the same order."""
    return all(set(axis.strides) == {1} for axis in axes_of(*tensors))


def packed_like(tensor: Any, dtype: Any = None) -> Any:
    """A meta tensor of the same shape and order of axes, with no gaps between its elements."""
    strides, step = [0] * tensor.dim(), 1
    for axis in sorted(range(tensor.dim()), key=lambda axis: (tensor.stride(axis), -axis)):
        strides[axis], step = step, step * max(tensor.shape[axis], 1)
    return torch.empty_strided(tensor.shape, strides, dtype=dtype or tensor.dtype, device="meta")


def without_repeats(tensor: Any) -> Any:
    """A view in which each axis that `expand` has stretched has one element again."""
    strides: Sequence[int] = tensor.stride()
    if all(strides):
        return tensor
    pairs = zip(tensor.shape, strides, strict=True)
    return tensor.as_strided([size if stride else min(size, 1) for size, stride in pairs], strides)


def on_host(like: Any) -> Any:
    """An empty CPU tensor with the shape, strides and type of `like`."""
    return torch.empty_strided(like.shape, like.stride(), dtype=like.dtype, device="cpu")
