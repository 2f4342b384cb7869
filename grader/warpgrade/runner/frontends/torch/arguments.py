"""Operators and their arguments, as the dispatcher hands them to Python."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch


def operator_named(name: str) -> Any:
    """One of PyTorch's own, such as "view" or "cat.out"."""
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for each in value:
            yield from tensors_in(each)


def changed(change: Callable[[Any], Any], value: Any) -> Any:
    """Apply `change` to a value, or to each value in its lists and tuples."""
    if isinstance(value, list | tuple):
        values = [changed(change, each) for each in value]
        return values if isinstance(value, list) else tuple(values)
    return change(value)


def with_numbers_wrapped(operator: Any, arguments: Sequence[Any]) -> Iterator[Any]:
    """The 2 of `x % 2` comes as a number, where most operators would take only a tensor."""
    takes_numbers = torch._C._should_allow_numbers_as_tensors(operator.overloadpacket.__name__)
    for parameter, value in zip(operator._schema.arguments, arguments, strict=False):
        is_number = isinstance(value, int | float | complex)
        if is_number and not takes_numbers and isinstance(parameter.type, torch.TensorType):
            dtype = torch.result_type(next(tensors_in(arguments), value), value)
            value = torch.tensor(value, dtype=dtype, device="cpu")
        yield value


def require_one_device(tensors: Sequence[Any]) -> None:
    """A CPU tensor with no axes may go with any device."""
    devices = [*dict.fromkeys(it.device for it in tensors if it.dim() or not it.is_cpu)]
    if len(devices) > 1:
        raise RuntimeError(
            "Expected all tensors to be on the same device, but found at least two devices, "
            f"{devices[0]} and {devices[1]}!"
        )
