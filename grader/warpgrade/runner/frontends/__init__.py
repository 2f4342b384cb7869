"""A folder for each language, which makes its programs run on a Warpgrade device.

A frontend's package implements `Frontend`. That of a Python library implements `Library`, and
imports the library only inside functions.
"""

import importlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from warpgrade.errors import GraderError
from warpgrade.languages import LANGUAGES, LIBRARIES

if TYPE_CHECKING:
    from warpgrade.protocol.runner import Call, DeviceArray, Load, Outcome
    from warpgrade.runner.driver import Forwarder

SAMPLE_CAPABILITY = (8, 0)


@dataclass(frozen=True)
class Hooks:
    """What a frontend needs to redirect its library."""

    gpu: "Forwarder"
    cache_folder: Callable[[str], Path]
    """Gives the folder in which the named language may keep compiled kernels."""
    on_host: Callable[[str], None] | None = None
    """Called with each library routine that runs on the host. If None, they are refused."""


class Program(Protocol):
    def call(self, request: "Call") -> "Outcome":
        """Call `solve` and wait for the device. Only `returned` and `host_arrays` are filled in."""


class Frontend(Protocol):
    def prepare(self) -> None:
        """Do the slow part of starting before the submission comes. Must not use the device."""

    def load(self, request: "Load", gpu: "Forwarder") -> Program:
        """Load a submission, whose files have been written to the current folder."""

    def compile_sample(self) -> bytes:
        """Compile a small kernel to PTX with no device, which proves that the language works."""


class Library(Frontend, Protocol):
    def hooked(self, hooks: Hooks) -> AbstractContextManager[None]:
        """Surrounds the import of the language's `hooked_module`, and installs its hooks."""

    def device_array(self, array: "DeviceArray") -> Any:
        """Wrap memory that the judge owns in the language's own array type."""

    def finish_call(self) -> None:
        """Send the device whatever the library has put off, such as frees."""


def frontend(language: str) -> Frontend:
    module: Frontend = _implementing(Library if language in LIBRARIES else Frontend, language)
    return module


def library(language: str) -> Library:
    module: Library = _implementing(Library, language)
    return module


def _implementing(interface: type, language: str) -> Any:
    module = importlib.import_module(f"{__name__}.{LANGUAGES[language].name}")
    if missing := [name for name in dir(interface) if name[0] != "_" and not hasattr(module, name)]:
        raise GraderError(f"the frontend for {language} lacks {', '.join(missing)}.")
    return module
