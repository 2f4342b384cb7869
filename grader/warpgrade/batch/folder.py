"""The results' folder. Each file is whole or absent, whenever the batch is killed."""

import contextlib
import fcntl
import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from warpgrade.batch.terms import FORMAT, Terms, Verdict
from warpgrade.errors import GraderError, UsageError

GRADES, CLASS_PAGE, REPORTS, GRADEBOOK = "grades.csv", "class.html", "reports", "gradebook"
STATE = ".warpgrade"

_SAFE_STEM = re.compile(r"\w[\w.-]{0,49}")
_REPORT_ENDINGS = (".html", ".json")


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._state = path / STATE

    @contextlib.contextmanager
    def held(self, other_summaries: Sequence[str] = ()) -> Iterator[None]:
        """Make it, and keep other batches out. The kernel frees the lock if this one dies."""
        if not self._state.is_dir():
            for name in (GRADES, CLASS_PAGE, REPORTS, *other_summaries):
                if os.path.lexists(self.path / name):
                    raise UsageError(
                        f"{self.path} already holds {name}, and no record of a batch. "
                        "Give --out a new folder, so that nothing is overwritten."
                    )
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            for folder in (self.path, self._state, self._state / "verdicts", self.path / REPORTS):
                folder.mkdir(mode=0o700, exist_ok=True)
            lock = os.open(self._state / "lock", os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise UsageError(f"{self.path} cannot hold the results: {error.strerror}.") from error
        try:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UsageError(
                    f"Another batch is writing to {self.path}. Wait for it, or give another --out."
                ) from None
            yield
        finally:
            os.close(lock)

    def terms(self) -> Terms | None:
        path = self._state / "terms.json"
        if not path.exists():
            return None
        try:
            return Terms(**(_load(path) or {}))
        except TypeError:
            raise UsageError(
                f"{path} is damaged, or from a newer Warpgrade. It holds the class's seed. Remove "
                "it to grade everyone again; --seed takes the seed that any report shows."
            ) from None

    def keep_terms(self, terms: Terms) -> None:
        self._store(self._state / "terms.json", asdict(terms))

    def verdict(self, student: str, key: str) -> Verdict | None:
        """The one that was kept for this student, if it is still that of `key`."""
        kept = _load(self._verdict_path(student))
        if kept and kept.pop("key", None) == key:
            with contextlib.suppress(TypeError):
                return Verdict(**kept)
        return None

    def keep_verdict(self, student: str, key: str, verdict: Verdict) -> None:
        stored = {"key": key, **asdict(verdict)}
        del stored["runner_killed"]
        self._store(self._verdict_path(student), stored)

    def write_report(self, stem: str, verdict: Verdict) -> None:
        self.write(f"{REPORTS}/{stem}.html", verdict.report.encode())
        self.write(f"{REPORTS}/{stem}.json", json.dumps(verdict.result, indent=2).encode() + b"\n")

    def remove_reports_but(self, stems: Collection[str]) -> None:
        for path in (self.path / REPORTS).iterdir():
            if path.suffix in _REPORT_ENDINGS and path.stem not in stems:
                path.unlink()

    def remove_summaries(self) -> None:
        """Those of an earlier run must not pass for this one's."""
        names = _load(self._state / "summaries.json") or {}
        for name in (GRADES, CLASS_PAGE, *names.get("others", ())):
            (self.path / Path(name).name).unlink(missing_ok=True)

    def write_summaries(self, files: dict[str, bytes]) -> None:
        """The grades go last, so that a folder which has them is complete."""
        if all(_holds(self.path / name, data) for name, data in files.items()):
            return
        self.remove_summaries()
        others = [name for name in files if name != GRADES]
        self._store(self._state / "summaries.json", {"others": others})
        for name in (*others, GRADES):
            self.write(name, files[name])

    def write(self, name: str, data: bytes) -> None:
        self._write(self.path / name, data)

    def _verdict_path(self, student: str) -> Path:
        return self._state / "verdicts" / f"{_digest(student)}.json"

    def _store(self, path: Path, fields: dict[str, Any]) -> None:
        self._write(path, json.dumps({"format": FORMAT, **fields}).encode())

    def _write(self, path: Path, data: bytes) -> None:
        if _holds(path, data):
            return
        draft = self._state / "draft"
        try:
            flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
            with os.fdopen(os.open(draft, flags, 0o600), "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        except OSError as error:
            with contextlib.suppress(OSError):
                draft.unlink()
            raise GraderError(
                f"cannot write to {self.path}: {error.strerror}. What has been graded is kept: "
                "mend this, and run the same command again."
            ) from error


def report_stems(ids: Sequence[str]) -> dict[str, str]:
    """Each student's id, unless it is unfit for a file's name on some system."""
    alike = Counter(id.casefold() for id in ids)
    return {
        id: id
        if _SAFE_STEM.fullmatch(id) and alike[id.casefold()] == 1
        else re.sub(r"\W+", "_", id)[:50] + f"-{_digest(id)[:8]}"
        for id in ids
    }


def _holds(path: Path, data: bytes) -> bool:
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
