"""Functions that make tensors: from other libraries' device arrays, and in pinned memory."""

import functools
from typing import Any

import torch
import torch.utils._device

from warpgrade.runner.frontends.torch import pinned, runtime, sharing
from warpgrade.runner.patching import wraps

_FROM_DATA = ("tensor", "as_tensor", "asarray")
_MAY_PIN = (
    "empty", "empty_strided", "zeros", "ones", "full", "arange", "rand", "randn", "randint",
    "randperm", "tensor", "empty_like", "zeros_like", "ones_like", "full_like", "rand_like",
    "randn_like", "randint_like",
)  # fmt: skip
_METHODS_THAT_MAY_PIN = ("new_empty", "new_zeros", "new_ones", "new_full")


def install() -> None:
    # `with torch.device(...)` is shown the original functions, so it must list them first.
    torch.utils._device._device_constructors()
    for name in _FROM_DATA:
        wraps(torch, name)(functools.partial(_from_data, name))
    for owner, names in ((torch, _MAY_PIN), (torch.Tensor, _METHODS_THAT_MAY_PIN)):
        for name in names:
            wraps(owner, name)(_pinned_on_request)


def _pinned_on_request(original: Any, *arguments: Any, **options: Any) -> Any:
    if not options.pop("pin_memory", False):
        return original(*arguments, **options)
    made = original(*arguments, **options)
    if not made.is_cpu:
        raise RuntimeError("Only dense CPU tensors can be pinned")
    return pinned.empty_like(made).copy_(made.detach()).requires_grad_(made.requires_grad)


def _from_data(name: str, original: Any, *arguments: Any, **options: Any) -> Any:
    if runtime.gpu.current_device:
        device = options.get("device", torch.utils._device.CURRENT_DEVICE)
        options |= {"device": runtime.with_index(device)} if len(arguments) < 3 else {}
    data = arguments[0] if arguments else None
    if not isinstance(data, torch.Tensor) and hasattr(data, "__cuda_array_interface__"):
        shared = sharing.tensor_on(data)
        if name == "tensor":
            wants_grad = options.pop("requires_grad", False)
            return torch.asarray(shared, copy=True, **options).requires_grad_(wants_grad)
        arguments = (shared, *arguments[1:])
    return original(*arguments, **options)
