"""PyTorch's tensors on a Warpgrade device. Nothing outside this folder uses PyTorch's internals."""

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import Any

from warpgrade.protocol.runner import DeviceArray
from warpgrade.runner.frontends import Hooks


@contextlib.contextmanager
def hooked(hooks: Hooks) -> Iterator[None]:
    # PyPI's build names CUDA's libraries, which are left out. It never calls them.
    flags = sys.getdlopenflags()
    sys.setdlopenflags(os.RTLD_LAZY)
    try:
        yield
    finally:
        sys.setdlopenflags(flags)


def device_array(array: DeviceArray) -> Any:
    raise NotImplementedError


def finish_call() -> None:
    """Do nothing, since no work is deferred."""
