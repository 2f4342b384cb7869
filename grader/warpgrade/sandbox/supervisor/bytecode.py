"""Writes bytecode for the libraries that a job imports.

Some installers write no `.pyc` files, and a confined job cannot, so it would recompile Numba at
each start. Instead, the job names the files that it compiled, and the supervisor compiles them from
source for the next job. Only file names come from the job, never code.
"""

import contextlib
import os
import sys
import time
from collections.abc import Sequence
from importlib.machinery import SourceFileLoader
from pathlib import Path

from warpgrade.paths import PACKAGE

MAX_REQUESTS = 5000
FINISH_SECONDS = 3.0


def report_compiled_sources(pipe: int, original: Path = PACKAGE) -> None:
    """In the job, send each compiled file's name to `pipe` instead of writing its bytecode.

    A job that runs from a copy of Warpgrade names the matching files under `original`.
    """

    def report(loader: SourceFileLoader, *_: object, **__: object) -> None:
        source = Path(loader.path)
        if source.is_relative_to(PACKAGE):
            source = original / source.relative_to(PACKAGE)
        with contextlib.suppress(OSError):
            os.write(pipe, os.fsencode(source) + b"\0")

    os.set_blocking(pipe, False)
    SourceFileLoader.set_data = report  # type: ignore[assignment]


class BytecodeWriter:
    def __init__(self, pipe: int, libraries: Sequence[str]) -> None:
        self._pipe = pipe
        self._folders = [str(PACKAGE), str(Path(os.__file__).parent), *libraries]
        self._partial = b""
        self._waiting: list[bytes] = []
        self._requests = 0
        os.set_blocking(pipe, False)

    def fileno(self) -> int:
        return self._pipe

    def read_requests(self) -> bool:
        """Queue the file names that have arrived. Returns whether more may come."""
        chunk = os.read(self._pipe, 2**16)
        *names, rest = (self._partial + chunk).split(b"\0")
        self._partial = rest[:4096]
        self._waiting += names
        self._requests += len(names)
        return bool(chunk) and self._requests < MAX_REQUESTS

    def write_one(self) -> bool:
        """Compile one queued file. Returns False if the queue was empty."""
        if not self._waiting:
            return False
        source = Path(os.fsdecode(self._waiting.pop()))
        if self._is_library_source(source):
            # Loading the code writes its bytecode if that is missing or stale, and runs nothing.
            sys.dont_write_bytecode = False
            with contextlib.suppress(Exception):
                SourceFileLoader("library", str(source)).get_code("library")
        return True

    def finish(self) -> None:
        with contextlib.suppress(BlockingIOError):
            self.read_requests()
        deadline = time.monotonic() + FINISH_SECONDS
        while time.monotonic() < deadline and self.write_one():
            pass

    def _is_library_source(self, source: Path) -> bool:
        inside = ".." not in source.parts and any(map(source.is_relative_to, self._folders))
        return inside and source.suffix == ".py"
