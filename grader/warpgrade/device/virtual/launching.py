"""Chooses a kernel's build, vets the launch, runs it and, where wanted, profiles it."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from warpgrade.device.virtual.detectors.launches import objection
from warpgrade.device.virtual.modules import LoadedModule
from warpgrade.device.virtual.profile.collect import collect
from warpgrade.device.virtual.program.linking import Program
from warpgrade.device.virtual.program.steps import Unsupported
from warpgrade.device.virtual.run import Chip, Run
from warpgrade.protocol.commands import DeviceError, Launch
from warpgrade.protocol.control import Configure
from warpgrade.protocol.ledger import Profile

_WORKSPACE_BYTES = 64
_LONGER_THAN_ANY_CACHE = 2**22
"""In sectors."""


@dataclass(frozen=True)
class Finished:
    title: str
    printed: str
    profile: Profile | None = None


class Launcher:
    def __init__(self, chip: Chip) -> None:
        self._chip = chip
        self.is_timed = False
        """Once a program times things with events, every launch needs a modelled time."""
        self.flush_caches()

    def flush_caches(self) -> None:
        machine = self._chip.machine
        machine.l1_clock += _LONGER_THAN_ANY_CACHE
        machine.l2_clock = (machine.l2_clock + _LONGER_THAN_ANY_CACHE) % 2**30 or 2**29

    def launch(self, module: LoadedModule, launch: Launch, settings: Configure) -> Finished:
        for array in launch.arrays:
            if allocation := self._chip.memory.nearest(array.address):
                allocation.name = array.name[:80]
        if settings.counters or not self.is_timed:
            return self._run(module, launch, settings)
        if module.checked is module.plain or settings.plain or not settings.checks:
            return self._run(module, launch, dataclasses.replace(settings, counters=True))
        # The checked build is never timed, so each build runs from the same memory.
        live = self._chip.memory.live.values()
        before = [(each, each.data.copy(), each.taint.copy()) for each in live]
        checked = self._run(module, launch, settings)
        if self._chip.log:
            return checked
        for allocation, data, taint in before:
            allocation.write(0, data, taint)
        return self._run(module, launch, dataclasses.replace(settings, counters=True))

    def _run(self, module: LoadedModule, launch: Launch, settings: Configure) -> Finished:
        chip = self._chip
        checked = settings.checks and not (settings.counters or settings.plain)
        program = self._vetted(module, launch, checked)
        workspace = chip.memory.allocate(_WORKSPACE_BYTES) if launch.cooperative else None
        try:
            if workspace:
                workspace.write(0, np.zeros(_WORKSPACE_BYTES, np.uint8))
            run = Run(chip, program, launch, settings, workspace.start if workspace else 0)
            with chip.log.launch():
                run.execute()
            if chip.log:
                chip.unwritten.forgive(run.title)
        finally:
            if workspace:
                chip.memory.free(workspace, None)
        profile = collect(run, module.resources(launch.kernel)) if settings.counters else None
        return Finished(run.title, "".join(run.printed), profile)

    def _vetted(self, module: LoadedModule, launch: Launch, checked: bool) -> Program:
        log, kernel = self._chip.log, module.kernel(launch.kernel)
        try:
            program = module.program(launch.kernel, checked)
        except Unsupported as error:
            message = f"The virtual GPU cannot run {error}."
            log.report("unsupported", launch.origin, message)
            raise DeviceError("CUDA_ERROR_NOT_SUPPORTED", message) from error
        if reason := objection(self._chip.card, launch, kernel, program.storage):
            log.report("invalid-launch", launch.origin, reason, kernel=launch.title[:200])
            raise DeviceError("CUDA_ERROR_INVALID_VALUE", reason)
        return program
