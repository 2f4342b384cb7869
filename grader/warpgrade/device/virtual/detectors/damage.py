"""Tells the log which arrays a faulty launch has harmed, so it can tell causes from symptoms."""

from collections.abc import Collection

from warpgrade.device.virtual.ir.paths import Paths
from warpgrade.device.virtual.ir.steps import Step
from warpgrade.device.virtual.machine import addresses
from warpgrade.device.virtual.runtime.log import ArrayKeys
from warpgrade.device.virtual.runtime.run import Run


def array_keys(address: int, *steps: Step) -> ArrayKeys:
    """An array's slot, and the names by which these steps index it. A bad index has only a name."""
    names = (step.indexing.name for step in steps if step.indexing and step.indexing.name)
    return frozenset((addresses.slot_of(address), *names))


def follows_bad_load(run: Run, paths: Paths, accesses: Collection[Step]) -> bool:
    """Whether the address of one of these comes from a load that has been out of bounds."""
    tallies = zip(run.program.steps, run.program.tallies, strict=True)
    garbage = {row for step, tally in tallies if tally.faults for row in paths.values_from(step)}
    return any(step.arguments[0] in garbage for step in accesses)


def note_damage(run: Run) -> None:
    if not run.log:
        return
    overrun: set[int | str] = set()
    for step, tally in zip(run.program.steps, run.program.tallies, strict=True):
        if tally.faults:
            overrun |= array_keys(tally.bad_address, step)
    live = run.memory.live.values()
    written = (each.start for each in live if each.region.watched == run.machine.launch)
    run.log.note_damage(frozenset(overrun), frozenset(map(addresses.slot_of, written)))
