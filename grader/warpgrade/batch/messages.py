"""What a batch and its workers say to each other. Both ends are trusted, so it is pickled."""

from dataclasses import dataclass
from pathlib import Path

from warpgrade.batch.download.student import Student
from warpgrade.exercise.catalogue import Exercise
from warpgrade.protocol.control import DeviceChoice


@dataclass(frozen=True)
class Briefing:
    """A worker's first message."""

    exercise: Exercise
    download: Path
    secrets: tuple[Path, ...]
    """Hidden from every submission, besides the exercise."""


@dataclass(frozen=True)
class Task:
    """Answered with a `Verdict`, or with the `UsageError` of a broken exercise."""

    student: Student | None
    """With nobody, only the reference runs."""
    seed: int
    device: DeviceChoice
    sandbox: str
