"""The late policy of a batch, and of the service: a share of the full marks for each day begun."""

import math
from dataclasses import dataclass
from datetime import timedelta

from warpgrade.text import counted

DAY = timedelta(days=1)


@dataclass(frozen=True)
class LatePolicy:
    percent_a_day: float
    grace: timedelta = timedelta()

    def days_late(self, late_by: timedelta) -> int:
        return math.ceil(late_by / DAY) if late_by > self.grace else 0

    def apply(self, score: float, max_score: float, late_by: timedelta) -> tuple[float, str]:
        """The score that is left, and the reason if it is less."""
        return self.charge(score, max_score, self.days_late(late_by))

    def charge(self, score: float, max_score: float, days: int) -> tuple[float, str]:
        penalty = min(score, max_score * self.percent_a_day * days / 100)
        reason = (
            f"{penalty:g} off for {counted(days, 'day')} late, at {self.percent_a_day:g}% a day"
        )
        return round(score - penalty, 6), reason if penalty else ""
