"""What a platform's file supplies, and what it is given to make a bundle from."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from warpgrade.exercise.catalogue import Exercise
from warpgrade.result import Result

HOME = "/opt/warpgrade-bundle"
"""Where a bundle installs Warpgrade in a platform's image. Every user can read it."""


@dataclass(frozen=True)
class Allowance:
    """What the platform gives a grading unless the instructor raises it."""

    seconds: int
    cpus: float
    memory_mib: int | None = None


@dataclass(frozen=True)
class Parts:
    exercise: Exercise
    installer: Path
    """A folder with Warpgrade's code and `install.sh`. Nothing in it is secret."""
    task: Path
    """A folder with the manifest, and either the exercise or the service's token."""
    seconds: int
    """Enough to grade a submission that never ends."""
    forwards: bool
    image: str


@dataclass(frozen=True)
class Handin:
    path: Path
    student: str | None = None
    id: str | None = None
    """The platform's own, which a regrade keeps."""


@dataclass(frozen=True, kw_only=True)
class Platform:
    name: str
    title: str
    allowance: Allowance | None
    """None where the defaults are far beyond any grading's needs."""
    lay_out: Callable[[Parts, Path], None]
    """Fills an empty folder with the bundle."""
    collect: Callable[[Path], Handin]
    """Finds the submission in the job's folder."""
    deliver: Callable[[Path, Result], int]
    """Leaves the result in the job's folder, and gives the exit status."""
    is_public: bool = False
    """Whether anyone can download the bundle."""
    is_zipped: bool = False
    longest_seconds: int | None = None
    """Set where the bundle itself asks for its time."""


def platform_named(name: str) -> Platform:
    platform: Platform = importlib.import_module(f"warpgrade.export.{name}").PLATFORM
    return platform
