"""All of a runner's start that needs no device, no submission and no scratch folder."""

import functools
import gc
import importlib
from pathlib import Path
from typing import Any, NoReturn

from warpgrade.runner import hooks
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.student import StudentCode


class _NoDevice:
    def execute(self, command: Any) -> NoReturn:
        raise RuntimeError(f"{type(command).__name__} was sent before there was a device")


def hook_without_device() -> Forwarder:
    return hooks.install(_NoDevice(), StudentCode(only=True), kernel_cache=Path(".cache", "cupy"))


@functools.cache
def preload() -> Forwarder:
    # All that Numba builds as it starts is there to stay, so searching it for garbage is wasted.
    gc.disable()
    gpu = hook_without_device()
    from warpgrade.runner.numba_hooks.upkeep import warm_up

    importlib.import_module("warpgrade.runner.submission")
    warm_up()
    gc.freeze()
    gc.enable()
    return gpu
