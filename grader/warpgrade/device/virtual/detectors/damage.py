"""Tells the log which arrays a faulty launch has harmed, so it can tell causes from symptoms."""

from warpgrade.device.virtual.ir.steps import Step
from warpgrade.device.virtual.machine import addresses
from warpgrade.device.virtual.runtime.log import ArrayKeys
from warpgrade.device.virtual.runtime.run import Run


def array_keys(address: int, *steps: Step) -> ArrayKeys:
    """An array's slot, and the names by which these steps index it. A bad index has only a name."""
    names = (step.indexing.name for step in steps if step.indexing and step.indexing.name)
    return frozenset((addresses.slot_of(address), *names))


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
