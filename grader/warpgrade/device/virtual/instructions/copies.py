"""Asynchronous copies from global to shared memory.

The bytes are copied at once, which is one of the orders that PTX allows. The race detector holds
the kernel to all the others: see `detectors/races/copies.py`.
"""

from dataclasses import replace

from warpgrade.device.ptx import syntax as ptx
from warpgrade.device.virtual.detectors.races import copies
from warpgrade.device.virtual.instructions.barrier_objects import arrive_after_copies
from warpgrade.device.virtual.instructions.cache_hints import without_hints
from warpgrade.device.virtual.instructions.memory import address_type
from warpgrade.device.virtual.instructions.table import Opcode, lowering
from warpgrade.device.virtual.ir.builder import Builder
from warpgrade.device.virtual.ir.costs import MEMORY
from warpgrade.device.virtual.ir.steps import BasicBlock, Unsupported
from warpgrade.device.virtual.machine import clock

_VECTORS = {4: "", 8: ".v2", 16: ".v4"}


def _start(out: Builder, target: ptx.Address, size: int, words: ptx.Group) -> None:
    out.assemble(f"st.shared{_VECTORS[size]}.b32", target, words)
    row, offset = out.address(target)
    out.emit_note(copies.start_handler(address_type(row), size), [row], offset)


def _copy(out: Builder, target: ptx.Address, source: ptx.Address, size: int) -> None:
    words = ptx.Group(tuple(out.temporary("b32") for _ in range(size // 4)))
    out.assemble(f"ld.global{_VECTORS[size]}.b32", words, source)
    _start(out, target, size, words)


def _copy_part(
    out: Builder, target: ptx.Address, source: ptx.Address, size: int, given: ptx.Operand
) -> None:
    """Copy the first `given` bytes, and fill the rest with zeros."""
    whole, done = BasicBlock(), BasicBlock()
    out.end_block(whole, BasicBlock(), condition=out.computed("setp.ge.u32", "pred", given, size))
    _start(out, target, size, ptx.Group((ptx.Literal(0),) * (size // 4)))
    for byte in range(size - 1):
        out.end_block(
            done, BasicBlock(), condition=out.computed("setp.le.u32", "pred", given, byte)
        )
        value = out.computed("ld.global.u8", "b32", ptx.Address(source.base, source.offset + byte))
        out.assemble("st.shared.u8", ptx.Address(target.base, target.offset + byte), value)
        store = out.block.steps[-1]
        store.access = store.access and replace(store.access, is_rewrite=True)
    out.end_block(done, then=whole)
    _copy(out, target, source, size)
    out.end_block(done, then=done)


def _commit_or_wait(out: Builder, action: str, instruction: ptx.Instruction) -> None:
    if action != "wait_group":  # `wait_all` is a commit, and then a wait for every group.
        out.emit_note(copies.commit_group, [])
        out.emit_note(clock.time_commit, [])
    if action != "commit_group":
        (spared,) = instruction.operands if action == "wait_group" else (ptx.Literal(0),)
        for unit in (copies.wait_for_groups, clock.time_group_wait):
            out.emit_note(unit, [out.argument(spared, "u32")])


@lowering("cp", cost=MEMORY)
def copy_asynchronously(out: Builder, op: Opcode, instruction: ptx.Instruction) -> None:
    op.need("async")
    if action := op.take("commit_group", "wait_group", "wait_all"):
        op.finish()
        _commit_or_wait(out, action, instruction)
        return
    if op.take("mbarrier"):
        arrive_after_copies(out, op, instruction)
        return
    op.need("ca", "cg")
    target, source, size, *rest = without_hints(op, instruction)
    op.ignore("shared", "global")
    op.finish()
    if not (
        isinstance(target, ptx.Address)
        and isinstance(source, ptx.Address)
        and isinstance(size, ptx.Literal)
    ):
        raise Unsupported("these operands")
    given = rest[0] if rest else size
    if isinstance(given, ptx.Negated) or (isinstance(given, ptx.Register) and given.type == "pred"):
        given = out.computed("selp.u32", "u32", 0, size, given)
    if given == size:
        _copy(out, target, source, int(size.value))
    else:
        _copy_part(out, target, source, int(size.value), given)
