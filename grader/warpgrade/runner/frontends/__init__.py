"""A folder for each language, which makes its library run on a Warpgrade device.

A frontend's package implements `Frontend`, and imports its library only inside functions.
"""

import importlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from warpgrade.errors import GraderError
from warpgrade.languages import LANGUAGES

if TYPE_CHECKING:
    from warpgrade.protocol.runner import DeviceArray, Load
    from warpgrade.runner.driver import Forwarder
    from warpgrade.runner.student import StudentCode

SAMPLE_CAPABILITY = (8, 0)


@dataclass(frozen=True)
class Hooks:
    """What a frontend needs to redirect its library."""

    gpu: "Forwarder"
    cache_folder: Callable[[str], Path]
    """Gives the folder in which the named language may keep compiled kernels."""
    on_host: Callable[[str], None] | None = None
    """Called with each library routine that runs on the host. If None, they are refused."""


@dataclass(frozen=True)
class Program:
    entry_point: Callable[..., Any]
    language: str
    """The language whose arrays the entry point gets."""


class Frontend(Protocol):
    def hooked(self, hooks: Hooks) -> AbstractContextManager[None]:
        """Surrounds the import of the language's `hooked_module`, and installs its hooks."""

    def prepare(self) -> None:
        """Do the slow part of starting before the submission comes. Must not use the device."""

    def load(self, request: "Load", code: "StudentCode") -> Program:
        """Load a submission from its files."""

    def device_array(self, array: "DeviceArray") -> Any:
        """Wrap memory that the judge owns in the language's own array type."""

    def finish_call(self) -> None:
        """Send the device whatever the library has put off, such as frees."""

    def compile_sample(self) -> bytes:
        """Compile a small kernel to PTX with no device, which proves that the language works."""


def frontend(language: str) -> Frontend:
    module: Frontend = importlib.import_module(f"{__name__}.{LANGUAGES[language].name}")
    if missing := [name for name in vars(Frontend) if name[0] != "_" and not hasattr(module, name)]:
        raise GraderError(f"the frontend for {language} lacks {', '.join(missing)}.")
    return module
