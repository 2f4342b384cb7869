"""Collects findings, merges repeats, and drops those that are only symptoms of another."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from warpgrade.findings import Finding, Place, finding_at

MAX_FINDINGS = 50

_BAD_ACCESS = {
    "out-of-bounds": "CUDA_ERROR_ILLEGAL_ADDRESS",
    "misaligned": "CUDA_ERROR_MISALIGNED_ADDRESS",
}
_FATAL_KINDS = {"hang", "unsupported", "exception", "invalid-launch"}


def _root_causes(findings: list[Finding]) -> set[str]:
    """The kinds of one launch's findings that explain the rest."""
    kinds = [finding.kind for finding in findings if finding.kind not in _FATAL_KINDS]
    if "barrier-divergence" in kinds:
        return {"barrier-divergence"}
    if kinds[:1] == ["uninitialized"]:  # A racing read may come before its write.
        return {"race" if "race" in kinds else "uninitialized"}
    return _BAD_ACCESS.keys() & kinds or set(kinds[:1])


def _places(finding: Finding) -> set[tuple[str | None, int | None]]:
    """The lines of a finding. Races that share either line are likely one missing barrier."""
    places = {(finding.file, finding.line)}
    if finding.kind == "race" and finding.other_line:
        places.add((finding.other_file or finding.file, finding.other_line))
    return places


class FindingLog:
    def __init__(self) -> None:
        self._findings: list[Finding] = []
        self._fault = ""

    def __bool__(self) -> bool:
        return bool(self._findings)

    def report(
        self, kind: str, place: Place | None, message: str, other: Place | None = None, **more: Any
    ) -> None:
        self._add(finding_at(place, kind, message, other=other, **more))

    def set_count(self, kind: str, place: Place | None, count: int) -> None:
        for index, finding in enumerate(self._findings):
            if finding.kind == kind and place == Place(finding.file or "", finding.line or 0):
                self._findings[index] = replace(finding, count=count)

    def _add(self, finding: Finding) -> None:
        for index, known in enumerate(self._findings):
            if known.kind == finding.kind and _places(known) & _places(finding):
                self._findings[index] = replace(known, count=known.count + finding.count)
                return
        if len(self._findings) < MAX_FINDINGS:
            self._findings.append(finding)

    @contextmanager
    def launch(self) -> Iterator[None]:
        """Collect one launch's findings apart, and keep only root causes and fatal ones."""
        earlier, self._findings = self._findings, []
        try:
            yield
        finally:
            found, self._findings = self._findings, earlier
            kept = _root_causes(found) | _FATAL_KINDS
            # Memory that an earlier fault left unwritten is a symptom of that fault.
            if any(finding.kind != "uninitialized" for finding in earlier):
                kept.discard("uninitialized")
            for finding in found:
                self._fault = self._fault or _BAD_ACCESS.get(finding.kind, "")
                if finding.kind in kept:
                    self._add(finding)

    def take_fault(self) -> str:
        """The `CUresult` for the first bad access of a kernel since the last call, or ""."""
        fault, self._fault = self._fault, ""
        return fault

    def take(self) -> list[Finding]:
        findings, self._findings = self._findings, []
        return findings
