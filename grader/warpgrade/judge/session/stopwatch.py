"""The clock behind a time limit. It does not count time spent waiting for a free core."""

import time
from collections.abc import Sequence

from warpgrade.sandbox.interface import Activity, Process

SAMPLE_SECONDS = 0.25
_ASLEEP_SAMPLE_SECONDS = 1.0
_MAX_GAP_SECONDS = 2.0
"""A longer gap between two samples means that the judge itself was held up."""


class Stopwatch:
    """A channel's deadline. It counts processor time, and time when every process is asleep.

    Counting starts at the first sample, so a shorter exchange never queries the supervisors.
    """

    def __init__(self, processes: Sequence[Process], seconds: float) -> None:
        self._processes = processes
        self._left = seconds
        self._sampled_at = time.monotonic()
        self._interval = SAMPLE_SECONDS
        self._last: list[Activity] | None = None

    def __call__(self) -> float:
        if (gap := time.monotonic() - self._sampled_at) < self._interval:
            return self._interval - gap
        now = [process.activity() for process in self._processes]
        if self._last is not None:
            self._left -= charge(self._last, now, min(gap, _MAX_GAP_SECONDS))
        self._interval = next_interval(self._last, now, self._left)
        self._last, self._sampled_at = now, time.monotonic()
        if self._left <= 0:
            raise TimeoutError("the time limit has passed")
        return self._interval


def next_interval(
    before: Sequence[Activity] | None, after: Sequence[Activity], left: float
) -> float:
    """Sleeping processes are sampled less often, until their time is nearly up."""
    if before != after or any(activity.runnable for activity in after):
        return SAMPLE_SECONDS
    return min(max(left / 2, SAMPLE_SECONDS), _ASLEEP_SAMPLE_SECONDS)


def charge(before: Sequence[Activity], after: Sequence[Activity], wall_seconds: float) -> float:
    """How many seconds to count for the time between two samples."""
    pairs = list(zip(before, after, strict=True))
    worked = sum(max(new.processor_seconds - old.processor_seconds, 0) for old, new in pairs)
    if any(activity.runnable for activity in after):
        return worked
    queued = sum(max(new.queued_seconds - old.queued_seconds, 0) for old, new in pairs)
    return max(worked, wall_seconds - queued)
