"""Random numbers for the GPU. They come from the CPU's algorithm, in sequences of their own."""

import contextlib
import weakref
from collections.abc import Iterator
from typing import Any

import torch

from warpgrade.runner.frontends.torch.names import replace

_Native: Any = torch.Generator
_MAX_DEVICES = 2


class _CudaGenerator(_Native):  # type: ignore[misc]
    device: Any = None


_ours: weakref.WeakValueDictionary[int, _CudaGenerator] = weakref.WeakValueDictionary()
"""By the address of the C++ object, since the dispatcher may wrap that afresh."""


def _on(device: Any) -> Any:
    generator = _CudaGenerator()
    generator.device = device
    _ours[generator._cdata] = generator
    return generator


class _AnyGenerator(type):
    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, _Native)

    def __call__(cls, device: Any = "cpu") -> Any:
        device = torch.device(device)
        return _on(device) if device.type == "cuda" else _Native(device)


class Generator(metaclass=_AnyGenerator):
    """Takes the place of `torch.Generator`."""


def install() -> None:
    replace(torch, Generator=Generator)
    devices = (torch.device("cuda", index) for index in range(_MAX_DEVICES))
    defaults = tuple(map(_on, devices))
    replace(torch.cuda, default_generators=defaults)
    replace(torch._C, _accelerator_getDefaultGenerator=defaults.__getitem__)

    # PyTorch's own would count the devices, and there may be none yet.
    def manual_seed_all(seed: int) -> None:
        for generator in defaults:
            generator.manual_seed(int(seed))

    for module in (torch.cuda, torch.cuda.random):
        replace(module, manual_seed_all=manual_seed_all)


@contextlib.contextmanager
def drawing(generator: Any, device: int) -> Iterator[None]:
    """Surrounds a random operator, which was given `generator` or None."""
    if generator is not None:
        if generator._cdata not in _ours:
            raise RuntimeError("Expected a 'cuda' device type for generator but found 'cpu'")
        yield
        return
    # Not every operator takes a generator, so the CPU's default one stands in for the device's.
    host, ours = torch.default_generator, torch.cuda.default_generators[device]
    state = host.get_state()
    host.set_state(ours.get_state())
    try:
        yield
    finally:
        ours.set_state(host.get_state())
        host.set_state(state)
