"""What a student has done so far, in one file. No trouble with that file ever stops a command."""

import contextlib
import dataclasses
import fcntl
import json
import math
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.location import bundled_course_folder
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
    """Whether it has ever had full marks."""
    best_score: float | None = None
    hints: int = 0
    """How many have been shown."""
    file: str | None = None
    """Where the work was last seen."""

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
        """That of one course's exercises, by their ids."""
        ids = {name: folder_of(name).name for name in self.records if _is_in(name, course)}
        records = {ids[name]: self.records[name] for name in ids}
        return Progress(records, ids.get(self.latest or ""))


def name_of(exercise: Exercise) -> str:
    """A folder goes by its path, since two teachers may well choose one id."""
    is_bundled = exercise.folder.parent == bundled_course_folder()
    return exercise.id if is_bundled else str(exercise.folder)


def folder_of(name: str) -> Path:
    """The reverse of `name_of`."""
    return bundled_course_folder() / name


def _is_in(name: str, course: Path) -> bool:
    return folder_of(name).parent == course


class _Damaged(Exception):
    pass


class _Newer(Exception):
    pass


class ProgressFile:
    """`tell` hears of each trouble once, in a sentence."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self._told: set[str] = set()

    @property
    def path(self) -> Path:
        return data_folder() / "progress.json"

    def read(self) -> Progress:
        try:
            stored = self._load()
        except (OSError, _Damaged, _Newer) as error:
            self._tell_once(f"Your progress cannot be read: {self._reason(error)}")
            return Progress()
        records = {name: _record(entry) for name, entry in stored["exercises"].items()}
        return Progress(records, stored.get("latest"))

    def note_result(self, exercise: Exercise, result: "Result", file: Path | None) -> None:
        """`file` is None for work that is in none, such as a notebook's cell."""
        lasting = None if not file or file.is_char_device() or file.is_fifo() else file
        if (score := result.score) is not None:
            self._update(exercise, lambda old: dataclasses.replace(
                old,
                passed=old.passed or result.status == "passed",
                best_score=max(score, old.best_score or 0),
                file=str(lasting.absolute()) if lasting else old.file,
            ))  # fmt: skip

    def note_start(self, exercise: Exercise, file: Path) -> None:
        self._update(exercise, lambda old: dataclasses.replace(old, file=str(file.absolute())))

    def take_hint(self, exercise: Exercise) -> int | None:
        """How many hints have now been shown, or None if that could not be kept."""
        most = len(exercise.spec.hints)
        record = self._update(
            exercise, lambda old: dataclasses.replace(old, hints=min(old.hints + 1, most))
        )
        return record.hints if record else None

    def _update(self, exercise: Exercise, change: Callable[[Record], Record]) -> Record | None:
        name = name_of(exercise)
        try:
            with self._locked():
                stored = self._load_or_set_aside()
                # Keys that a later release has added are carried along.
                entry = stored["exercises"].setdefault(name, {})
                record = change(_record(entry))
                entry.update(dataclasses.asdict(record))
                self._store(stored | {"latest": name})
        except (OSError, _Newer) as error:
            self._tell_once(f"Your progress was not saved: {self._reason(error)}")
            return None
        return record

    def _load(self) -> dict[str, Any]:
        try:
            stored = json.loads(self.path.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return _blank()
        except (ValueError, RecursionError) as error:
            raise _Damaged from error
        if not isinstance(stored, dict) or type(stored.get("format")) is not int:
            raise _Damaged
        if stored["format"] > FORMAT:
            raise _Newer
        if not _is_sound(stored):
            raise _Damaged
        return stored

    def _load_or_set_aside(self) -> dict[str, Any]:
        try:
            return self._load()
        except _Damaged:
            aside = self.path.rename(self.path.with_name(f"progress.{time.time_ns()}.damaged"))
            self._tell_once(f"Your progress file was damaged. It has been kept as {aside}.")
            return _blank()

    def _store(self, stored: dict[str, Any]) -> None:
        target = self.path.resolve()  # It may be a link into a folder that is backed up.
        draft = target.with_suffix(".draft")
        with draft.open("w") as file:
            json.dump(stored, file, indent=2)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        deadline = time.monotonic() + LOCK_SECONDS
        with self.path.with_suffix(".lock").open("a") as lock:
            while not _try_lock(lock.fileno()):
                if time.monotonic() > deadline:
                    raise TimeoutError("another process keeps it locked")
                time.sleep(0.005)
            yield

    def _reason(self, error: Exception) -> str:
        if isinstance(error, _Newer):
            return f"{self.path} is from a newer Warpgrade, and is left as it is."
        if isinstance(error, NoHome):
            return f"{error.strerror}. WARPGRADE_DATA names a folder for it."
        if isinstance(error, OSError):
            return f"{self.path}: {error.strerror or error}. WARPGRADE_DATA names another folder."
        return f"{self.path} is damaged. The next grading sets it aside and starts a new one."

    def _tell_once(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._tell(message)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _blank() -> dict[str, Any]:
    return {"format": FORMAT, "exercises": {}}


def _record(entry: dict[str, Any]) -> Record:
    return Record(**{name: entry[name] for name in _FIELD_TYPES if name in entry})


def _is_sound(stored: dict[str, Any]) -> bool:
    entries = stored.get("exercises")
    return (
        isinstance(entries, dict)
        and isinstance(stored.get("latest"), str | None)
        and all(isinstance(entry, dict) and _is_record(entry) for entry in entries.values())
    )


def _is_record(entry: dict[str, Any]) -> bool:
    record = _record(entry)
    typed = all(type(getattr(record, name)) in kinds for name, kinds in _FIELD_TYPES.items())
    return typed and record.hints >= 0 and 0 <= (record.best_score or 0) < math.inf
