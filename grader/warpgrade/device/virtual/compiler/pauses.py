"""Chooses the atomics after which a drawn order lets other warps and blocks go first."""

from warpgrade.device.virtual.ir.steps import BasicBlock, Row, Step
from warpgrade.device.virtual.machine.scheduling import PAUSE_SITES, pause
from warpgrade.device.virtual.machine.state import AccessKind


def pauses(blocks: list[BasicBlock]) -> dict[Step, Step]:
    """The step to run after each such atomic.

    A gap between two atomics can matter only if some thread looks at what an atomic has done.
    """
    steps = [step for block in blocks for step in block.steps]
    plain = (AccessKind.READ, AccessKind.WRITE)
    strong = [step for step in steps if step.access and step.access.kind not in plain]
    if len(strong) < 2:
        return {}
    used: set[Row | None] = {block.condition for block in blocks}
    used.update(row for step in steps for row in step.arguments)
    strong.sort(key=lambda step: used.isdisjoint(step.results))
    if used.isdisjoint(strong[0].results):
        return {}
    atomics = [step for step in strong if step.update]
    # The copies of an atomic in an unrolled loop are one site.
    sites = list(dict.fromkeys((step.place, step.opcode) for step in atomics))[:PAUSE_SITES]
    return {
        step: Step(pause, immediate=sites.index(site), place=step.place)
        for step in atomics
        if (site := (step.place, step.opcode)) in sites
    }
