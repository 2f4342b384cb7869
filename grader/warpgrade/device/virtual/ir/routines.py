"""Finds the branches and look-ups that only work a value out, as those inside `tanh` or a division.

In Triton the programmer cannot see them, so a value that reaches one has not yet been used.
"""

import weakref

from warpgrade.device.virtual.ir.paths import reachable
from warpgrade.device.virtual.ir.program import Program
from warpgrade.device.virtual.ir.roots import address_roots
from warpgrade.device.virtual.ir.steps import BasicBlock, Constant, Step

_FOUND: weakref.WeakKeyDictionary[Program, set[Step]] = weakref.WeakKeyDictionary()


def only_computes(program: Program, step: Step) -> bool:
    """Whether it accesses a table or a local array, or is a branch that decides no other access."""
    if program not in _FOUND:
        private = _private_accesses(program)
        _FOUND[program] = private | _private_branches(program, private)
    return step in _FOUND[program]


def _private_accesses(program: Program) -> set[Step]:
    return {
        step
        for step, roots in address_roots(program.blocks).items()
        if step.access and step.access.space != "shared"
        if step.access.space in ("local", "param") or {type(root) for root in roots} == {Constant}
    }


def _private_branches(program: Program, private: set[Step]) -> set[Step]:
    onward = {block: block.local_successors for block in program.blocks}
    visible = {
        block
        for block in program.blocks
        if any((step.access or step.action) and step not in private for step in block.steps)
    }
    bits = {block: 1 << index for index, block in enumerate(program.blocks)}
    inevitable = _inevitable(onward, bits)

    def decided_by(branch: BasicBlock) -> set[BasicBlock]:
        joins = inevitable[branch] & ~bits[branch]
        arms = {
            block: [after for after in successors if not joins & bits[after]]
            for block, successors in onward.items()
        }
        return reachable(arms[branch], arms)

    return {
        program.steps[span[-1]]
        for block, span in program.spans.items()
        if block.condition and visible.isdisjoint(decided_by(block))
    }


def _inevitable(
    onward: dict[BasicBlock, list[BasicBlock]], bits: dict[BasicBlock, int]
) -> dict[BasicBlock, int]:
    """For each block, the bits of those on every path from it to the end: its post-dominators."""
    found = dict.fromkeys(onward, -1)
    changed = True
    while changed:
        changed = False
        for block, successors in reversed(onward.items()):
            common = -1 if successors else 0
            for after in successors:
                common &= found[after]
            if found[block] != common | bits[block]:
                found[block], changed = common | bits[block], True
    return found
