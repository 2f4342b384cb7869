"""The Triton frontend. Nothing outside this folder reaches into Triton's internals."""

import contextlib
from collections.abc import Iterator

from warpgrade.runner.frontends import Hooks
from warpgrade.runner.frontends.python import load as load
from warpgrade.runner.frontends.torch import device_array as device_array
from warpgrade.runner.frontends.torch import finish_call as finish_call


@contextlib.contextmanager
def hooked(hooks: Hooks) -> Iterator[None]:
    yield


def prepare() -> None:
    import torch  # noqa: F401
    import triton  # noqa: F401


def compile_sample() -> bytes:
    raise NotImplementedError
