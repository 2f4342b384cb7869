"""`warpgrade run --trace`: follows one thread through every launch that has it."""

import math
from collections.abc import Callable

from warpgrade.device.virtual.detectors.base import Detector
from warpgrade.device.virtual.runtime.run import Gpu, Run
from warpgrade.device.virtual.tracing.history import History
from warpgrade.device.virtual.tracing.probe import Probe
from warpgrade.device.virtual.tracing.visits import trace_of
from warpgrade.protocol.commands import Dim3, Launch
from warpgrade.protocol.tracing import Thread, Trace

FIRST_VISITS = LAST_VISITS = 500


class Follower(Detector):
    def __init__(self, gpu: Gpu, thread: Thread, keep: Callable[[Trace], None]) -> None:
        super().__init__(gpu)
        self._thread, self._keep = thread, keep
        self._numbers: tuple[int, int] | None = None
        """Of the block and the thread, until the launch's first run has ended."""
        self._probe: Probe | None = None

    def before_launch(self, launch: Launch) -> None:
        block, index = self._thread.block, self._thread.index
        numbers = _number(block, launch.grid), _number(index, launch.block)
        self._numbers = numbers if self._thread.is_in(launch.grid, launch.block) else None

    def before_run(self, run: Run) -> None:
        # A library's own kernel has no line to show.
        if self._numbers and any(step.place for step in run.program.steps):
            self._probe = Probe(run)
            self._probe.follow(*self._numbers)

    def after_run(self, run: Run) -> None:
        if self._numbers and self._probe:
            self._probe.detach()
            history = History(run, self._probe, *self._numbers)
            self._keep(trace_of(history, FIRST_VISITS, LAST_VISITS))
        self._numbers = self._probe = None


def _number(position: Dim3, sides: Dim3) -> int:
    return sum(each * math.prod(sides[:axis]) for axis, each in enumerate(position))
