"""The results folder, and the settings and verdicts saved in it so that a batch can resume.

Every file is written atomically, so the batch may be killed at any moment.
"""

import contextlib
import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from warpgrade.errors import GraderError, UsageError
from warpgrade.files import lock, write_atomically
from warpgrade.protocol.control import DeviceChoice

FORMAT = 1
GRADES, CLASS_PAGE, REPORTS, GRADEBOOK = "grades.csv", "class.html", "reports", "gradebook"
STATE = ".warpgrade"

_SAFE_STEM = re.compile(r"\w[\w.-]{0,49}")
_REPORT_ENDINGS = (".html", ".json")


@dataclass(frozen=True)
class ClassSettings:
    """What a whole class is graded with. Changing any of it invalidates every saved verdict."""

    exercise: str
    """The exercise's digest."""
    seed: int
    device: DeviceChoice
    """This is `auto` only until the reference has run."""
    device_name: str
    version: str
    """The versions of Warpgrade and of its time model."""

    def key_for(self, fingerprint: str) -> str:
        """The key that a verdict is saved under, given the fingerprint of the student's files."""
        return hashlib.sha256(json.dumps([asdict(self), fingerprint]).encode()).hexdigest()

    def changes_from(self, earlier: "ClassSettings") -> list[str]:
        differs = {
            "the exercise": self.exercise != earlier.exercise,
            "the seed": self.seed != earlier.seed,
            "the device": (self.device, self.device_name) != (earlier.device, earlier.device_name),
            "Warpgrade's version": self.version != earlier.version,
        }
        return [what for what, changed in differs.items() if changed]


@dataclass(frozen=True)
class Verdict:
    """One student's result, with its HTML report and the submission's main file name and text."""

    result: dict[str, Any]
    """The output of `Result.to_dict`. A fault may hold only the keys that `fault` sets."""
    report: str = ""
    main: str = ""
    source: str = ""
    runner_killed: bool = False
    """The runner was killed, perhaps by a person or for lack of memory. This is not saved."""

    @classmethod
    def fault(cls, reason: str) -> "Verdict":
        return cls({"status": "error", "score": None, "error": reason})

    @property
    def is_fault(self) -> bool:
        return self.result["score"] is None


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._state = path / STATE

    @contextlib.contextmanager
    def locked(self, other_summaries: Sequence[str] = ()) -> Iterator[None]:
        """Create the folder, and keep other batches out of it.

        Refuses a folder that no batch made if it holds a file that this one would overwrite.
        """
        if not self._state.is_dir():
            for name in (GRADES, CLASS_PAGE, REPORTS, *other_summaries):
                if os.path.lexists(self.path / name):
                    raise UsageError(
                        f"{self.path} already holds {name}, and no record of a batch. "
                        "Give --out a new folder, so that nothing is overwritten."
                    )
        with contextlib.ExitStack() as held:
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                folders = (self.path, self._state, self._state / "verdicts", self.path / REPORTS)
                for folder in folders:
                    folder.mkdir(mode=0o700, exist_ok=True)
                (self._state / "lock").touch(0o600)
                held.enter_context(lock(self._state / "lock", timeout=0))
            except TimeoutError:
                raise UsageError(
                    f"Another batch is writing to {self.path}. Wait for it, or give another --out."
                ) from None
            except OSError as error:
                message = f"{self.path} cannot hold the results: {error.strerror}."
                raise UsageError(message) from error
            yield

    def settings(self) -> ClassSettings | None:
        path = self._state / "terms.json"
        if not path.exists():
            return None
        try:
            return ClassSettings(**(_load(path) or {}))
        except TypeError:
            raise UsageError(
                f"{path} is damaged, or from a newer Warpgrade. It holds the class's seed. Remove "
                "it to grade everyone again; --seed takes the seed that any report shows."
            ) from None

    def save_settings(self, settings: ClassSettings) -> None:
        self._store(self._state / "terms.json", asdict(settings))

    def verdict(self, student: str, key: str) -> Verdict | None:
        """The student's saved verdict, unless it was saved under another `key`."""
        saved = _load(self._verdict_path(student))
        if saved and saved.pop("key", None) == key:
            with contextlib.suppress(TypeError):
                return Verdict(**saved)
        return None

    def save_verdict(self, student: str, key: str, verdict: Verdict) -> None:
        stored = {"key": key, **asdict(verdict)}
        del stored["runner_killed"]
        self._store(self._verdict_path(student), stored)

    def write_report(self, stem: str, verdict: Verdict) -> None:
        reports = self.path / REPORTS
        self._write(reports / f"{stem}.html", verdict.report.encode())
        self._write(reports / f"{stem}.json", json.dumps(verdict.result, indent=2).encode() + b"\n")

    def remove_reports_except(self, stems: Collection[str]) -> None:
        for path in (self.path / REPORTS).iterdir():
            if path.suffix in _REPORT_ENDINGS and path.stem not in stems:
                path.unlink()

    def remove_summaries(self) -> None:
        """Remove an earlier run's summary files, so that nobody takes them for this run's."""
        names = _load(self._state / "summaries.json") or {}
        for name in (GRADES, CLASS_PAGE, *names.get("others", ())):
            (self.path / Path(name).name).unlink(missing_ok=True)

    def write_summaries(self, files: dict[str, bytes]) -> None:
        """Write the grades last, so that a folder which has them is complete."""
        if all(_already_holds(self.path / name, data) for name, data in files.items()):
            return
        self.remove_summaries()
        others = [name for name in files if name != GRADES]
        self._store(self._state / "summaries.json", {"others": others})
        for name in (*others, GRADES):
            self._write(self.path / name, files[name])

    def _verdict_path(self, student: str) -> Path:
        return self._state / "verdicts" / f"{_digest(student)}.json"

    def _store(self, path: Path, fields: dict[str, Any]) -> None:
        self._write(path, json.dumps({"format": FORMAT, **fields}).encode())

    def _write(self, path: Path, data: bytes) -> None:
        if _already_holds(path, data):
            return
        try:
            write_atomically(path, data, mode=0o600, drafts=self._state)
        except OSError as error:
            raise GraderError(
                f"cannot write to {self.path}: {error.strerror}. What has been graded is kept: "
                "mend this, and run the same command again."
            ) from error


def report_stems(ids: Sequence[str]) -> dict[str, str]:
    """The file name of each student's report: the id, made safe and unique where needed."""
    alike = Counter(id.casefold() for id in ids)
    return {
        id: id
        if _SAFE_STEM.fullmatch(id) and alike[id.casefold()] == 1
        else re.sub(r"\W+", "_", id)[:50] + f"-{_digest(id)[:8]}"
        for id in ids
    }


def _already_holds(path: Path, data: bytes) -> bool:
    try:
        return path.read_bytes() == data
    except OSError:
        return False


def _digest(student: str) -> str:
    return hashlib.sha256(student.encode()).hexdigest()


def _load(path: Path) -> dict[str, Any] | None:
    try:
        fields = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    return fields if isinstance(fields, dict) and fields.pop("format", None) == FORMAT else None
