"""One piece of advice, and the modelled time that taking it would save."""

from dataclasses import dataclass

from warpgrade.findings import Finding, Place

NOTABLE_SHARE = 0.1
"""The smallest share of the time worth advice. A smaller saving is within the model's error."""


@dataclass(frozen=True)
class Advice:
    seconds: float
    finding: Finding


def advice_at(
    kind: str, place: Place | None, message: str, seconds: float, kernel: str | None = None
) -> Advice:
    file, line = (place.file, place.line) if place else (None, None)
    return Advice(seconds, Finding(kind, message, "advice", file, line, kernel=kernel))


def capped_percent(share: float) -> str:
    """Format a saving as at most 99%, since no change removes all of the time."""
    return f"{min(share, 0.99):.0%}"
