"""Sets a process up so that each language, if it is ever imported, runs on a Warpgrade device."""

import functools
import importlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from warpgrade.languages import LIBRARIES
from warpgrade.languages.triton import TRITON
from warpgrade.runner import driver, frontends
from warpgrade.runner.driver import Device, Forwarder
from warpgrade.runner.frontends import Hooks, library
from warpgrade.runner.patching import around_import
from warpgrade.runner.student import StudentCode
from warpgrade.toolchains.triton import Environment


def install(
    device: Device,
    code: StudentCode,
    cache_folder: Callable[[str], Path],
    on_host: Callable[[str], None] | None = None,
) -> Forwarder:
    """Hook each language's import, without loading its frontend. `Hooks` explains the arguments."""
    hooks = Hooks(driver.install(device, code), cache_folder, on_host)

    def hooked(language: str) -> AbstractContextManager[None]:
        return library(language).hooked(hooks)

    def hooked_from_environment(module: str) -> AbstractContextManager[None]:
        frontend: frontends.Library = importlib.import_module(f"{frontends.__name__}.{module}")
        return frontend.hooked(hooks)

    for language in LIBRARIES.values():
        if language is not TRITON:
            around_import(language.hooked_module, functools.partial(hooked, language.name))
    # Without the environment, a host's own PyTorch is an ordinary library, and is left as it is.
    if (environment := Environment.expected()).is_installed:
        for module in TRITON.modules:
            context = functools.partial(hooked_from_environment, module)
            around_import(module, context, before=environment.activate)
    return hooks.gpu
