"""CUDA's runtime as PyTorch uses it: calls of the forwarded driver, with PyTorch's exceptions."""

import contextlib
import ctypes
from collections.abc import Iterator
from typing import Any, NoReturn

import torch

from warpgrade.protocol.commands import Command, DeviceError, Reply
from warpgrade.runner.driver import CALLS, Forwarder
from warpgrade.runner.frontends import Hooks

hooks: Hooks
gpu: Forwarder


def connect(given: Hooks) -> None:
    """Called as PyTorch is imported, which may be before there is a device."""
    global hooks, gpu
    hooks, gpu = given, given.gpu


@contextlib.contextmanager
def torch_errors() -> Iterator[None]:
    try:
        yield
    except DeviceError as error:
        if error.code == "CUDA_ERROR_OUT_OF_MEMORY":
            raise torch.OutOfMemoryError(f"CUDA out of memory: {error}") from None
        raise torch.AcceleratorError(f"CUDA error: {error}") from None


def call(name: str, *arguments: int) -> int | None:
    with torch_errors():
        return gpu.perform(CALLS[name], arguments)


def ask(name: str, *arguments: int, kind: Any = ctypes.c_uint64) -> Any:
    """Make a call whose first parameter points to its answer, and return that."""
    answer = kind()
    call(name, ctypes.addressof(answer), *arguments)
    return answer.value


def send(command: Command[Reply]) -> Reply:
    with torch_errors():
        return gpu.send(command)


def refuse(feature: str, remedy: str = "") -> NoReturn:
    with torch_errors():
        gpu.refuse(f"Warpgrade does not support {feature}. {remedy}".strip())


def index_of(device: Any) -> int:
    """The number of a device in any of PyTorch's spellings. With none, it is the current one."""
    if isinstance(device, str):
        device = torch.device(device)
    if isinstance(device, torch.device):
        if device.type != "cuda":
            raise ValueError(f"Expected a cuda device, but got: {device}")
        device = device.index
    return gpu.current_device if device is None or device < 0 else int(device)


def with_index(value: Any) -> Any:
    """Spell out which device a plain "cuda" means. PyTorch's C++ would always take the first."""
    is_plain = isinstance(value, str | torch.device) and str(value) == "cuda"
    return torch.device("cuda", gpu.current_device) if is_plain else value


@contextlib.contextmanager
def on_device(index: int) -> Iterator[None]:
    previous = gpu.current_device
    if index == previous:
        yield
        return
    call("cudaSetDevice", index)
    try:
        yield
    finally:
        call("cudaSetDevice", previous)
