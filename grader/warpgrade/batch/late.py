"""The late policy of a batch: a share of the full marks for each day begun."""

import math
from dataclasses import dataclass
from datetime import timedelta

from warpgrade.text import counted

DAY = timedelta(days=1)


@dataclass(frozen=True)
class LatePolicy:
    percent_a_day: float
    grace: timedelta = timedelta()

    def apply(self, score: float, max_score: float, late_by: timedelta) -> tuple[float, str]:
        """The score that is left, and the reason if it is less."""
        days = math.ceil(late_by / DAY) if late_by > self.grace else 0
        penalty = min(score, max_score * self.percent_a_day * days / 100)
        reason = (
            f"{penalty:g} off for {counted(days, 'day')} late, at {self.percent_a_day:g}% a day"
        )
        return round(score - penalty, 6), reason if penalty else ""
