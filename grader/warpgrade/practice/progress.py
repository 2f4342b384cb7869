"""A student's progress, kept in one file. A problem with the file only ever causes a warning."""

import dataclasses
import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.location import bundled_course_folder
from warpgrade.files import lock, write_atomically
from warpgrade.paths import NoHome, data_folder

if TYPE_CHECKING:
    from warpgrade.result import Result

FORMAT = 1
LOCK_SECONDS = 5.0

_FIELD_TYPES = {
    "passed": (bool,),
    "best_score": (int, float, type(None)),
    "hints": (int,),
    "file": (str, type(None)),
}


@dataclass(frozen=True)
class Record:
    passed: bool = False
    """Whether the exercise has ever had full marks."""
    best_score: float | None = None
    hints: int = 0
    """How many hints have been shown."""
    file: str | None = None
    """The path of the student's work when it was last started or graded."""

    @property
    def status(self) -> Literal["passed", "started", "new"]:
        return "passed" if self.passed else "new" if self == Record() else "started"


@dataclass(frozen=True)
class Progress:
    records: dict[str, Record] = dataclasses.field(default_factory=dict)
    latest: str | None = None
    """The exercise that was last worked on."""

    def of(self, name: str) -> Record:
        return self.records.get(name, Record())

    def passed(self, name: str) -> bool:
        return self.of(name).passed

    def within(self, course: Path) -> "Progress":
        """The progress in one course, keyed by exercise id."""
        folders = {name: folder_of(name) for name in self.records}
        ids = {name: folder.name for name, folder in folders.items() if folder.parent == course}
        records = {ids[name]: self.records[name] for name in ids}
        return Progress(records, ids.get(self.latest or ""))


def name_of(exercise: Exercise) -> str:
    """An exercise's key in the file: its id if bundled, or else its path, since ids may clash."""
    is_bundled = exercise.folder.parent == bundled_course_folder()
    return exercise.id if is_bundled else str(exercise.folder)


def folder_of(name: str) -> Path:
    """The reverse of `name_of`."""
    return bundled_course_folder() / name


class _DamagedFile(Exception):
    pass


class _NewerFormat(Exception):
    pass


class ProgressFile:
    """Reads and updates the progress file. `warn` is called once for each distinct problem."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._warned: set[str] = set()

    @property
    def path(self) -> Path:
        return data_folder() / "progress.json"

    def read(self) -> Progress:
        try:
            stored = self._load()
        except (OSError, _DamagedFile, _NewerFormat) as error:
            self._warn_once(f"Your progress cannot be read: {self._reason(error)}")
            return Progress()
        records = {name: _record(entry) for name, entry in stored["exercises"].items()}
        return Progress(records, stored.get("latest"))

    def record_result(self, exercise: Exercise, result: "Result", file: Path | None) -> None:
        """Keep the best score. `file` is None for work with no file, such as a notebook cell."""
        kept = None if not file or file.is_char_device() or file.is_fifo() else file
        if (score := result.score) is not None:
            self._update(exercise, lambda old: dataclasses.replace(
                old,
                passed=old.passed or result.status == "passed",
                best_score=max(score, old.best_score or 0),
                file=str(kept.absolute()) if kept else old.file,
            ))  # fmt: skip

    def record_start(self, exercise: Exercise, file: Path) -> None:
        self._update(exercise, lambda old: dataclasses.replace(old, file=str(file.absolute())))

    def take_hint(self, exercise: Exercise) -> int | None:
        """Count one more hint as shown. Returns the total, or None if it could not be saved."""
        most = len(exercise.spec.hints)
        record = self._update(
            exercise, lambda old: dataclasses.replace(old, hints=min(old.hints + 1, most))
        )
        return record.hints if record else None

    def _update(self, exercise: Exercise, change: Callable[[Record], Record]) -> Record | None:
        name = name_of(exercise)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with lock(self.path.with_suffix(".lock"), timeout=LOCK_SECONDS):
                stored = self._load_or_set_aside()
                # Keys that a later release has added are preserved.
                entry = stored["exercises"].setdefault(name, {})
                record = change(_record(entry))
                entry.update(dataclasses.asdict(record))
                stored["latest"] = name
                target = self.path.resolve()  # It may be a link into a folder that is backed up.
                write_atomically(target, json.dumps(stored, indent=2).encode())
        except (OSError, _NewerFormat) as error:
            self._warn_once(f"Your progress was not saved: {self._reason(error)}")
            return None
        return record

    def _load(self) -> dict[str, Any]:
        try:
            stored = json.loads(self.path.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return _empty()
        except (ValueError, RecursionError) as error:
            raise _DamagedFile from error
        if not isinstance(stored, dict) or type(stored.get("format")) is not int:
            raise _DamagedFile
        if stored["format"] > FORMAT:
            raise _NewerFormat
        if not _is_valid(stored):
            raise _DamagedFile
        return stored

    def _load_or_set_aside(self) -> dict[str, Any]:
        try:
            return self._load()
        except _DamagedFile:
            aside = self.path.rename(self.path.with_name(f"progress.{time.time_ns()}.damaged"))
            self._warn_once(f"Your progress file was damaged. It has been kept as {aside}.")
            return _empty()

    def _reason(self, error: Exception) -> str:
        if isinstance(error, _NewerFormat):
            return f"{self.path} is from a newer Warpgrade, and is left as it is."
        if isinstance(error, NoHome):
            return f"{error.strerror}. WARPGRADE_DATA names a folder for it."
        if isinstance(error, OSError):
            return f"{self.path}: {error.strerror or error}. WARPGRADE_DATA names another folder."
        return f"{self.path} is damaged. The next grading sets it aside and starts a new one."

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._warn(message)


def _empty() -> dict[str, Any]:
    return {"format": FORMAT, "exercises": {}}


def _record(entry: dict[str, Any]) -> Record:
    return Record(**{name: entry[name] for name in _FIELD_TYPES if name in entry})


def _is_valid(stored: dict[str, Any]) -> bool:
    entries = stored.get("exercises")
    return (
        isinstance(entries, dict)
        and isinstance(stored.get("latest"), str | None)
        and all(isinstance(entry, dict) and _is_valid_record(entry) for entry in entries.values())
    )


def _is_valid_record(entry: dict[str, Any]) -> bool:
    record = _record(entry)
    typed = all(type(getattr(record, name)) in kinds for name, kinds in _FIELD_TYPES.items())
    return typed and record.hints >= 0 and 0 <= (record.best_score or 0) < math.inf
