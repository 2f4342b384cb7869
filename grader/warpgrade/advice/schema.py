"""One piece of advice, and the modelled time that taking it would save."""

import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from warpgrade.findings import Finding, Place
from warpgrade.protocol.ledger import Request, Waste

Explainer = Callable[[Waste], tuple[str, str]]
"""Gives the evidence of a cost, and what to try."""

NOTABLE_SHARE = 0.1
"""The smallest share of the time worth advice. A smaller saving is within the model's error."""
CHOSEN_BY_DATA = "If the data chooses the places, only grouping it by place first will help."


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


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}".removesuffix(".0")


def stride_of(request: Request | None) -> int | None:
    """The distance in bytes between neighbouring threads' addresses, if most pairs share one."""
    active = [offset for offset in request.offsets if offset is not None] if request else []
    gaps = Counter(abs(after - before) for before, after in itertools.pairwise(active))
    return next((gap for gap, count in gaps.items() if gap and 2 * count > gaps.total()), None)
