"""Which files are the student's own, and which of their lines is running."""

import functools
import os
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from traceback import walk_tb
from types import TracebackType

from warpgrade.files import text_of
from warpgrade.findings import Place
from warpgrade.paths import PACKAGE
from warpgrade.runner.timesheet import Timesheet
from warpgrade.text import source_line


class StudentCode:
    """The files that were added and, unless `added_only`, any other outside the libraries."""

    def __init__(self, *, added_only: bool = False) -> None:
        self._added_only = added_only
        self._names: dict[str, str | None] = {}
        self.is_compiling = False
        self.timesheet = Timesheet()
        self.compiled_line: Callable[[], Place | None] | None = None
        """Finds the running line of a compiled program, which Python's stack does not show."""

    def add(self, path: Path, name: str | None) -> None:
        """With no name, the file is not the student's."""
        self._names[os.path.abspath(path)] = name  # noqa: PTH100 (folds "..", keeps links)

    @property
    def files(self) -> dict[str, str]:
        """The student's files seen so far: each one's name in findings, by its path."""
        # Even `list(items)` may start the collector, whose finalisers add names.
        return {path: name for path, name in self._names.copy().items() if name}

    def name(self, path: str) -> str | None:
        """What findings call this file, or None if it is not the student's."""
        if path not in self._names:
            self._names[path] = self._look_up(os.path.abspath(path))  # noqa: PTH100
        return self._names[path]

    def place(self, path: str, line: int | None) -> Place | None:
        name = self.name(path)
        return Place(name, line) if name and line else None

    def line(self, place: Place | None) -> str:
        """The text of a line, or "" if it cannot be read."""
        paths = (path for path, name in self.files.items() if place and name == place.file)
        try:
            return source_line(text_of(Path(next(paths, ""))), place.line) if place else ""
        except OSError:
            return ""

    def running(self) -> Place | None:
        """The student's innermost line on this thread's stack."""
        if self.compiled_line:
            return self.compiled_line()
        frame, names = sys._getframe().f_back, self._names
        while frame:
            path = frame.f_code.co_filename
            if name := names[path] if path in names else self.name(path):
                return _place(name, frame.f_lineno)
            frame = frame.f_back
        return None

    def innermost(self, traceback: TracebackType | None) -> Place | None:
        place = None
        for frame, line in walk_tb(traceback):
            place = self.place(frame.f_code.co_filename, line) or place
        return place

    def _look_up(self, absolute: str) -> str | None:
        if self._added_only or absolute in self._names:
            return self._names.get(absolute)
        path = Path(absolute)
        if _in_library(path) or not os.path.isfile(path):  # noqa: PTH113 (never raises)
            return None
        return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


@functools.lru_cache(maxsize=1024)
def _place(name: str, line: int | None) -> Place | None:
    return Place(name, line) if line else None


def _in_library(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts) or any(
        path.is_relative_to(folder) for folder in _library_folders()
    )


@functools.cache
def _library_folders() -> tuple[Path, ...]:
    return PACKAGE, Path(sysconfig.get_path("stdlib")), Path(sysconfig.get_path("scripts"))
