"""Hints to the caches. They change no value, and the time model's caches ignore them."""

from warpgrade.device.ptx.syntax import Instruction, Operand
from warpgrade.device.virtual.instructions.table import Opcode, lowering
from warpgrade.device.virtual.ir.builder import Builder
from warpgrade.device.virtual.ir.costs import FREE, MEMORY

_OPERATORS = ("ca", "cg", "cs", "cv", "lu", "wb", "wt", "nc")
_PRIORITIES = ("L1::", "L2::evict_")
_PREFETCH_SIZES = ("L2::64B", "L2::128B", "L2::256B")


def without_hints(op: Opcode, instruction: Instruction) -> tuple[Operand, ...]:
    """Take an access's hints from its opcode, and return its operands without the cache policy."""
    op.ignore(*_PRIORITIES, *_PREFETCH_SIZES)
    while op.take(*_OPERATORS):
        pass
    return instruction.operands[:-1] if op.take("L2::cache_hint") else instruction.operands


@lowering("createpolicy", cost=FREE)
def create_policy(out: Builder, op: Opcode, instruction: Instruction) -> None:
    """A policy is opaque, so any number will do."""
    out.assemble("mov.b64", instruction.operands[0], 0)


@lowering("prefetch prefetchu applypriority", cost=MEMORY)
def prefetch(out: Builder, op: Opcode, instruction: Instruction) -> None:
    """Do nothing: these change no value, and cannot fault."""
