"""Grades one file again each time that it is saved."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from warpgrade.errors import UsageError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.judge.grading import run_grading
from warpgrade.judge.request import Grading
from warpgrade.practice.saves import Saves
from warpgrade.practice.spares import Spares
from warpgrade.protocol.control import DeviceChoice
from warpgrade.result import Result


@dataclass(frozen=True)
class Settings:
    device: DeviceChoice = "auto"
    sandbox: str = "auto"
    seed: int | None = None


class Regrader:
    def __init__(self, exercise: Exercise, file: Path, settings: Settings, spares: Spares) -> None:
        self.saves = Saves(file)
        self._exercise = exercise
        self._file = file
        self._settings = settings
        self._spares = spares

    def grade_latest(self, progress: Callable[[str], None]) -> Result:
        """The verdict on the file as it is on return: a save meanwhile starts the grading again."""
        while True:
            self.saves.take()
            with self.saves.interrupting(self._spares.abandon_grading) as saved:
                try:
                    result = self._grade(progress)
                except UsageError:
                    if saved.is_set() or self.saves.happened():
                        continue
                    raise
            if not saved.is_set() and not self.saves.happened():
                return result

    def _grade(self, progress: Callable[[str], None]) -> Result:
        settings = self._settings
        grading = Grading.read(
            self._exercise.folder,
            self._file,
            settings.seed,
            settings.device,
            settings.sandbox,
            progress,
        )
        grading.new_session = self._spares.take
        self._spares.begin_grading()
        return run_grading(grading)
