"""Traces addresses back to the kernel's arguments and variables that they come from."""

from warpgrade.device.virtual.ir.steps import Argument, BasicBlock, Constant, Row, Step, is_wide

_LOWEST_ADDRESS = 2**22


def address_roots(blocks: list[BasicBlock]) -> dict[Step, frozenset[Row]]:
    """For each access, the arguments and constants behind its address. Empty if none is known."""
    roots: dict[Row, frozenset[Row]] = {}
    nothing: frozenset[Row] = frozenset()

    def roots_of(row: Row) -> frozenset[Row]:
        if isinstance(row, Argument) or (isinstance(row, Constant) and row.bits >= _LOWEST_ADDRESS):
            return frozenset([row]) if row.wide else nothing
        return roots.get(row, nothing)

    steps = [step for block in blocks for step in block.steps]
    arithmetic = [s for s in steps if not s.access and s.results and is_wide(s.results[0])]
    changed = True
    while changed:
        changed = False
        for step in arithmetic:
            known = roots.get(step.results[0], nothing)
            merged = known.union(*map(roots_of, step.arguments))
            if len(merged) > len(known):
                roots[step.results[0]], changed = merged, True
    return {step: roots_of(step.arguments[0]) for step in steps if step.access}
