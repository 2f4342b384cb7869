"""A program's counters and each line's cost, kept from the ledger of a grading."""

from django.dispatch import receiver
from pydantic import BaseModel, Field

from warpgrade.protocol.counters import COUNTERS, totals
from warpgrade.report.costs import line_costs
from warpgrade.result import Result, evidence_of
from warpgrade.service.core import disclosure, signals
from warpgrade.service.core.models import Submission, User
from warpgrade.service.workspace.models import VerdictProfile


class LineProfile(BaseModel):
    file: str
    line: int
    modelled_seconds: float
    share: float = Field(description="Of the modelled time of all kernels, from 0 to 1.")
    counters: dict[str, float] = Field(description="Those that are not zero.")


class Profile(BaseModel):
    """What a right answer did at the speed size. It is stored as JSON, so only add to it."""

    modelled_seconds: float
    counters: dict[str, float]
    lines: list[LineProfile]


def profile_of(result: Result) -> Profile | None:
    """None if the result has no ledger: the answer is wrong, or the feedback is minimal."""
    evidence = evidence_of(result)
    if (ledger := evidence.ledger) is None:
        return None
    lines = [
        LineProfile(
            file=place.file,
            line=place.line,
            modelled_seconds=cost.seconds,
            share=cost.share,
            counters={counter.name: counter.value for counter in cost.counter_values},
        )
        for place, cost in sorted(line_costs(ledger.launches).items())
        if place.file in evidence.sources
    ]
    # The ledger of several timed calls adds up every counter, even ratios and peaks.
    held = int(ledger.counters.get("held_device_bytes", 0))
    found = totals(ledger.entries, ledger.peak_bytes, held)
    counters = {name: value for name, value in found.items() if name in COUNTERS}
    return Profile(modelled_seconds=ledger.modelled_seconds, counters=counters, lines=lines)


def profile_for(viewer: User, submission: Submission) -> Profile | None:
    """The profile of a submission, if it has one and `viewer` may see its result."""
    if disclosure.result_for(viewer, submission) is None:
        return None
    stored = VerdictProfile.objects.filter(verdict=submission.verdict).first()
    return Profile.model_validate(stored.profile) if stored else None


@receiver(signals.score_final)
def _keep_profile(submission: Submission, result: Result, **_: object) -> None:
    assert submission.verdict is not None
    if profile := profile_of(result):
        VerdictProfile.objects.create(verdict=submission.verdict, profile=profile.model_dump())
