"""Sets a process up so that each language, if it is ever imported, runs on a Warpgrade device."""

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from warpgrade.languages import LIBRARIES
from warpgrade.runner import driver
from warpgrade.runner.driver import Device, Forwarder
from warpgrade.runner.frontends import Hooks, library
from warpgrade.runner.patching import around_import
from warpgrade.runner.student import StudentCode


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

    for language in LIBRARIES.values():
        around_import(language.hooked_module, functools.partial(hooked, language.name))
    return hooks.gpu
