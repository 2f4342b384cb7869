"""Tells a user who is waiting how far a long launch has got. It finds no fault."""

import time
from collections.abc import Callable

from warpgrade.device.virtual.detectors.base import Detector
from warpgrade.device.virtual.runtime.run import Gpu, Run
from warpgrade.device.virtual.runtime.slots import BlockSlot
from warpgrade.protocol.commands import Launch
from warpgrade.protocol.control import LaunchProgress

QUIET_SECONDS, INTERVAL_SECONDS = 1.0, 0.25


class Progress(Detector):
    def __init__(self, gpu: Gpu, tell: Callable[[LaunchProgress], None]) -> None:
        super().__init__(gpu)
        self._tell = tell

    def before_launch(self, launch: Launch) -> None:
        self._start = time.monotonic()
        self._due = self._start + QUIET_SECONDS

    def on_pause(self, run: Run, slot: BlockSlot, status: int) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + INTERVAL_SECONDS
            self._tell(LaunchProgress(run.machine.next_block, now - self._start))
