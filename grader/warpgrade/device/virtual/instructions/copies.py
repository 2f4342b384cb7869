"""Asynchronous copies from global to shared memory."""

from warpgrade.device.ptx import syntax as ptx
from warpgrade.device.virtual.instructions.barrier_objects import arrive_after_copies
from warpgrade.device.virtual.instructions.table import Opcode, lowering
from warpgrade.device.virtual.ir.builder import Builder
from warpgrade.device.virtual.ir.costs import MEMORY
from warpgrade.device.virtual.ir.steps import BasicBlock, Unsupported

_VECTORS = {4: "", 8: ".v2", 16: ".v4"}


def _copy(out: Builder, target: ptx.Address, source: ptx.Address, size: int) -> None:
    words = ptx.Group(tuple(out.temporary("b32") for _ in range(size // 4)))
    out.assemble(f"ld.global{_VECTORS[size]}.b32", words, source)
    out.assemble(f"st.shared{_VECTORS[size]}.b32", target, words)


def _copy_part(
    out: Builder, target: ptx.Address, source: ptx.Address, size: int, given: ptx.Operand
) -> None:
    """Copy the first `given` bytes, and fill the rest with zeros."""
    whole, done = BasicBlock(), BasicBlock()
    out.end_block(whole, BasicBlock(), condition=out.computed("setp.ge.u32", "pred", given, size))
    out.assemble(
        f"st.shared{_VECTORS[size]}.b32", target, ptx.Group((ptx.Literal(0),) * (size // 4))
    )
    for byte in range(size - 1):
        out.end_block(
            done, BasicBlock(), condition=out.computed("setp.le.u32", "pred", given, byte)
        )
        value = out.computed("ld.global.u8", "b32", ptx.Address(source.base, source.offset + byte))
        out.assemble("st.shared.u8", ptx.Address(target.base, target.offset + byte), value)
    out.end_block(done, then=whole)
    _copy(out, target, source, size)
    out.end_block(done, then=done)


@lowering("cp", cost=MEMORY)
def copy_asynchronously(out: Builder, op: Opcode, instruction: ptx.Instruction) -> None:
    """`cp.async`. The copy is made at once, which is one of the orders that PTX allows."""
    op.need("async")
    if op.take("commit_group", "wait_group", "wait_all"):
        op.finish()
        return
    if op.take("mbarrier"):
        arrive_after_copies(out, op, instruction)
        return
    op.need("ca", "cg")
    op.ignore("shared", "global", "L2::1", "L2::2", "L2::6")
    op.finish()
    target, source, size, *rest = instruction.operands
    if not (
        isinstance(target, ptx.Address)
        and isinstance(source, ptx.Address)
        and isinstance(size, ptx.Literal)
    ):
        raise Unsupported("these operands")
    given = rest[0] if rest else size
    if isinstance(given, ptx.Register) and given.type == "pred":
        given = out.computed("selp.u32", "u32", 0, size, given)
    if given == size:
        _copy(out, target, source, int(size.value))
    else:
        _copy_part(out, target, source, int(size.value), given)
