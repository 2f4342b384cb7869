"""Keeps account of where a program's time goes, for when it passes its limit."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Iterator

from warpgrade.protocol.runner import TimeSpent

HOST, COMPILING, COPYING = range(3)
Task = int | str
"""One of those three, or a kernel's title."""


class Timesheet:
    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.launches = self.copies = 0
        self._seconds: dict[Task, float] = defaultdict(float)
        self._task: Task = HOST
        self._since = time.monotonic()

    def switch(self, task: Task) -> Task:
        """Charge the time from now on to `task`, and return the one before."""
        now, before = time.monotonic(), self._task
        self._seconds[before] += now - self._since
        self._task, self._since = task, now
        return before

    @contextlib.contextmanager
    def compiling(self) -> Iterator[None]:
        before = self.switch(COMPILING)
        try:
            yield
        finally:
            self.switch(before)

    def spent(self) -> TimeSpent:
        self.switch(self._task)
        seconds = self._seconds.copy()
        kernels = {task: each for task, each in seconds.items() if isinstance(task, str)}
        others = seconds[HOST], seconds[COMPILING], seconds[COPYING]
        return TimeSpent(*others, kernels, self.launches, self.copies)
