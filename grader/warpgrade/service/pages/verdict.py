"""What the workspace shows of one attempt or Run: its verdict, and the marks for the editor."""

from dataclasses import dataclass
from typing import Any

from django.urls import reverse

from warpgrade.files import decode_text
from warpgrade.findings import Finding
from warpgrade.languages import SUFFIXES
from warpgrade.report.wording import explain_part, part_label, wrong_answers
from warpgrade.result import Evidence, Part, Result, TestResult, result_from_dict
from warpgrade.service.core import disclosure
from warpgrade.service.core.models import Submission, User
from warpgrade.service.workspace import profiles, runs
from warpgrade.service.workspace.models import Run
from warpgrade.service.workspace.profiles import LineProfile, Profile
from warpgrade.text import duration, figure, percent, source_line

COSTLIEST_LINES = 5
_LEAST_SHARE = 0.005
"""A line that costs less would be marked 0%."""
_TELLING_COUNTERS = (
    "instructions", "active_lanes", "sectors_per_request", "bank_conflicts_per_request",
    "dram_bytes",
)  # fmt: skip
"""Those that fit in a tooltip. The full report has them all."""


@dataclass(frozen=True)
class Shown:
    """An attempt or a Run, with only as much of its result as the viewer may see."""

    work: Submission | Run
    source: str | None
    """None for a notebook or a zip, which the editor cannot open."""
    result: Result | None
    profile: Profile | None
    fault: str

    @property
    def is_run(self) -> bool:
        return isinstance(self.work, Run)

    @property
    def is_pending(self) -> bool:
        return self.work.status in ("queued", "running")

    def url(self, page: str) -> str:
        """The address of its `status` or its `report`."""
        return reverse(f"{'run' if self.is_run else 'submission'}-{page}", args=[self.work.pk])

    @property
    def parts(self) -> list[tuple[Part, str, str]]:
        """Each row of the score, with its label and its explanation."""
        if (result := self.result) is None:
            return []
        return [(it, part_label(result, it), explain_part(result, it)) for it in result.parts]

    @property
    def wrong_answers(self) -> list[TestResult]:
        return wrong_answers(self.result) if self.result else []

    @property
    def costliest(self) -> list[LineProfile]:
        return sorted(self._costs, key=lambda cost: -cost.share)[:COSTLIEST_LINES]

    def quote(self, line: int) -> str:
        return source_line(self.source or "", line).strip()

    @property
    def marks(self) -> dict[str, Any] | None:
        """What `marks.js` draws. Lines are those of `source`, which may since have been edited."""
        if self.source is None or self.result is None:
            return None
        return {
            "source": self.source,
            "findings": [mark for it in self.result.findings for mark in _finding_marks(it)],
            "costs": [_cost_mark(cost) for cost in self._costs],
        }

    @property
    def _costs(self) -> list[LineProfile]:
        return [it for it in self.profile.lines if it.share >= _LEAST_SHARE] if self.profile else []


def shown_to(viewer: User, work: Submission | Run) -> Shown:
    if isinstance(work, Run):
        data, profile = runs.result_for(viewer, work), runs.profile_for(viewer, work)
        fault = runs.fault_for(viewer, work)
    else:
        data, profile = disclosure.result_for(viewer, work), profiles.profile_for(viewer, work)
        fault = disclosure.fault_for(viewer, work)
    result = result_from_dict(data, Evidence()) if data else None
    return Shown(work, editable_source(work), result, profile, fault)


def editable_source(work: Submission | Run) -> str | None:
    if not work.filename.lower().endswith(SUFFIXES):
        return None
    return decode_text(bytes(work.content if isinstance(work, Run) else work.source.content))


def _finding_marks(finding: Finding) -> list[dict[str, object]]:
    places = (
        (finding.line, finding.message),
        (finding.other_line, f"{finding.other_note or 'involved'}; see line {finding.line}."),
    )
    return [
        {"line": line, "severity": finding.severity, "text": f"{finding.kind}: {text}"}
        for line, text in places
        if line
    ]


def _cost_mark(cost: LineProfile) -> dict[str, object]:
    heading = f"{percent(cost.share)} of the modelled time, {duration(cost.modelled_seconds)}"
    found = (name for name in _TELLING_COUNTERS if name in cost.counters)
    counters = (f"{name}: {figure(cost.counters[name])}" for name in found)
    text = "\n".join((heading, *counters))
    return {"line": cost.line, "share": cost.share, "label": percent(cost.share), "text": text}
