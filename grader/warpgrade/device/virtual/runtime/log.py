"""Collects findings, merges repeats, and drops those that are only symptoms of another."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

from warpgrade.findings import Finding, Place, finding_at

MAX_FINDINGS = 50

_BAD_ACCESS = {
    "out-of-bounds": "CUDA_ERROR_ILLEGAL_ADDRESS",
    "misaligned": "CUDA_ERROR_MISALIGNED_ADDRESS",
}
_CONFINED_KINDS = {*_BAD_ACCESS, "race", "uninitialized"}
"""In a kernel, these harm only the arrays that it writes. Any other error may explain anything."""
_MAX_RACES_IN_A_LAUNCH = 1000

ArrayKeys = frozenset[int | str]
"""Slots and names that stand for arrays."""


@dataclass(frozen=True)
class Clues:
    """What a detector knows that helps to tell a cause from a symptom."""

    arrays: ArrayKeys = frozenset()
    cause: object = None
    """If set, findings with the same one are merged."""
    is_astray: bool = False
    """Whether its address comes from a load that has been out of bounds."""
    misdirects: bool = False
    """Whether garbage has been used as an index, so that later accesses may go anywhere."""


@dataclass
class _Entry:
    finding: Finding
    clues: Clues

    @property
    def is_error(self) -> bool:
        return self.finding.severity == "error"

    def repeats(self, known: "_Entry") -> bool:
        if known.finding.kind != self.finding.kind or (self.is_error and not known.is_error):
            return False
        same_cause = self.clues.cause is not None and self.clues.cause == known.clues.cause
        return same_cause or not _places(known.finding).isdisjoint(_places(self.finding))


def _places(finding: Finding) -> set[tuple[str | None, int | None]]:
    """The lines of a finding. Races that share either line are likely one missing barrier."""
    places = {(finding.file, finding.line)}
    if finding.kind == "race" and finding.other_line:
        places.add((finding.other_file or finding.file, finding.other_line))
    return places


def _merge(entries: list[_Entry], entry: _Entry) -> None:
    if known := next(filter(entry.repeats, entries), None):
        if known.is_error == entry.is_error:
            known.finding = replace(known.finding, count=known.finding.count + entry.finding.count)
    elif sum(each.is_error == entry.is_error for each in entries) < MAX_FINDINGS:
        entries.append(entry)


class FindingLog:
    """It is true if it holds an error: during a launch, one of that launch."""

    def __init__(self) -> None:
        self._entries: list[_Entry] = []
        self._earlier: list[_Entry] = []
        """During a launch, the entries from before it."""
        self._fault = ""
        self._is_launching = False
        self._overrun: ArrayKeys = frozenset()
        self._written: ArrayKeys = frozenset()
        self._harmed: ArrayKeys = frozenset()
        """The arrays of the latest launch's errors."""
        self._spoilt: ArrayKeys = frozenset()
        """The arrays that faulty launches before that one wrote."""
        self.explains_everything = False
        """Whether it holds an error after which any memory may be left unwritten."""

    def __bool__(self) -> bool:
        return bool(self._entries) and any(entry.is_error for entry in self._entries)

    def report(
        self, kind: str, place: Place | None, message: str, other: Place | None = None, **more: Any
    ) -> None:
        self.add(finding_at(place, kind, message, other=other, **more), Clues())

    def add(self, finding: Finding, clues: Clues) -> None:
        entry = _Entry(finding, clues)
        if not self._is_launching:
            self.explains_everything |= entry.is_error and finding.kind != "uninitialized"
        if not self._is_launching or finding.kind != "race":
            _merge(self._entries, entry)
        elif len(self._entries) < _MAX_RACES_IN_A_LAUNCH:  # Kept apart, as some may be excused.
            self._entries.append(entry)

    def excuse(self, finding: Finding, message: str) -> None:
        """Turn a race of this launch into advice."""
        for entry in self._entries:
            if entry.finding is finding:
                entry.finding = replace(finding, severity="advice", message=message)
                entry.clues = Clues()

    def set_count(self, kind: str, place: Place | None, count: int) -> None:
        for entry in self._entries:
            finding = entry.finding
            if finding.kind == kind and place == Place(finding.file or "", finding.line or 0):
                entry.finding = replace(finding, count=count)

    def note_damage(self, overrun: ArrayKeys, written: ArrayKeys) -> None:
        """Note the arrays that this launch's bad accesses were meant for, and all that it wrote."""
        self._overrun, self._written = overrun, written

    def explains_unwritten(self, arrays: ArrayKeys) -> bool:
        """Whether an error so far accounts for unwritten memory that the latest launch read."""
        return self.explains_everything or not arrays.isdisjoint(self._harmed | self._spoilt)

    def launch(self) -> AbstractContextManager[None]:
        """Collect one launch's findings apart, and keep those that no other explains."""
        return self

    def __enter__(self) -> None:
        self._earlier, self._entries, self._is_launching = self._entries, [], True
        self._spoilt |= self._written
        self._overrun = self._written = frozenset()

    def __exit__(self, *_: object) -> None:
        found, self._entries, self._is_launching = self._entries, self._earlier, False
        if not found:
            self._written, self._harmed = frozenset(), self._overrun
            return
        errors = [entry for entry in found if entry.is_error]
        for entry in errors:
            self._fault = self._fault or _BAD_ACCESS.get(entry.finding.kind, "")
        if not errors:
            self._written = frozenset()
        for entry in (*self._causes(errors), *(it for it in found if not it.is_error)):
            _merge(self._entries, entry)

    def _causes(self, errors: list[_Entry]) -> list[_Entry]:
        """One launch's errors without their symptoms. Also notes what they have harmed."""
        diverges = any(entry.finding.kind == "barrier-divergence" for entry in errors)
        raced = (entry.clues.arrays for entry in errors if entry.finding.kind == "race")
        self._harmed = self._overrun.union(*raced)
        self.explains_everything |= diverges
        kept: list[_Entry] = []
        for entry in errors:
            kind, clues = entry.finding.kind, entry.clues
            is_astray = clues.is_astray or any(it.clues.misdirects for it in kept)
            if kind == "uninitialized":  # A racing read may come before its write.
                is_symptom = self.explains_unwritten(clues.arrays)
            elif kind == "race":  # A thread that lacks a guard may stray into another's element.
                is_symptom = diverges or is_astray or not clues.arrays.isdisjoint(self._overrun)
            else:
                has_diverged = any(it.finding.kind == "barrier-divergence" for it in kept)
                is_symptom = kind in _BAD_ACCESS and (is_astray or has_diverged)
            if not is_symptom:
                kept.append(entry)
        self._harmed = self._harmed.union(*(entry.clues.arrays for entry in kept))
        self.explains_everything |= any(it.finding.kind not in _CONFINED_KINDS for it in kept)
        return kept

    def take_fault(self) -> str:
        """The `CUresult` for the first bad access of a kernel since the last call, or ""."""
        fault, self._fault = self._fault, ""
        return fault

    def take(self) -> list[Finding]:
        entries, self._entries = self._entries, []
        self._written = self._harmed = self._spoilt = frozenset()
        self.explains_everything = False
        return [entry.finding for entry in entries] if entries else []
