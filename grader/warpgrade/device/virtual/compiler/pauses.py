"""Chooses the atomics after which a drawn order lets other warps and blocks go first."""

from warpgrade.device.virtual.ir.exchanges import strong_accesses
from warpgrade.device.virtual.ir.steps import BasicBlock, Step
from warpgrade.device.virtual.machine.scheduling import PAUSE_SITES, pause


def pauses(blocks: list[BasicBlock]) -> dict[Step, Step]:
    """The step to run after each such atomic.

    A gap between two atomics can matter only if some thread looks at what an atomic has done.
    """
    is_used = strong_accesses(blocks)
    if len(is_used) < 2 or not any(is_used.values()):
        return {}
    atomics = sorted((step for step in is_used if step.update), key=lambda step: not is_used[step])
    # The copies of an atomic in an unrolled loop are one site.
    sites = list(dict.fromkeys((step.place, step.opcode) for step in atomics))[:PAUSE_SITES]
    return {
        step: Step(pause, immediate=sites.index(site), place=step.place)
        for step in atomics
        if (site := (step.place, step.opcode)) in sites
    }
