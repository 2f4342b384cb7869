"""Gives launches that counted the same events one profile, since making it costs the most."""

import ctypes

import numpy as np

from warpgrade.device.virtual.machine.state import Tally
from warpgrade.device.virtual.profile.collect import collect
from warpgrade.device.virtual.runtime.run import Run
from warpgrade.protocol.commands import KernelInfo
from warpgrade.protocol.ledger import Profile

_MAX_KEPT_BYTES = 2**26


class Profiles:
    """A shared profile has the first launch's example requests. Reports show only those anyway."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._known: dict[object, Profile] = {}
        self._kept_bytes = 0

    def of(self, run: Run, resources: KernelInfo) -> Profile:
        launch, machine = run.launch, run.machine
        raw = np.frombuffer(memoryview(run.program.tallies), np.uint8)
        tallies = raw.reshape(-1, ctypes.sizeof(Tally))
        counts = tallies[:, : Tally.worst_offsets.offset].tobytes()
        key = (
            (run.program, run.title, launch.origin, launch.grid, launch.block, launch.shared_bytes),
            (machine.hottest_address, machine.block_cycles, machine.flight_cycles),
            (machine.longest_block, machine.busiest_block, bytes(machine.exposed)),
            (machine.shared_touched, machine.unhidden_copy_bytes),
            counts,
        )
        if (profile := self._known.get(key)) is None:
            if self._kept_bytes > _MAX_KEPT_BYTES:
                self.forget()
            profile = self._known[key] = collect(run, resources)
            self._kept_bytes += len(counts)
        return profile
