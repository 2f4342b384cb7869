"""`mbarrier`: barriers in shared memory, of which `cuda::barrier` and `cuda::pipeline` are made.

A barrier is 64 bits: the arrivals still pending, the arrivals that each phase expects, and the
phase's parity. The token that an arrival returns is the barrier as that arrival found it.

The race detector sees two flags in it. Every arrival releases the low word. The arrival that ends a
phase also releases the high word, and only that one is acquired by a wait. So a wait orders what
came before the arrivals of its own phase, and nothing that a faster thread has done since.
"""

import functools
from dataclasses import replace

from warpgrade.device.ptx import syntax as ptx
from warpgrade.device.virtual.detectors import races
from warpgrade.device.virtual.detectors.races import copies
from warpgrade.device.virtual.instructions import atomics, memory
from warpgrade.device.virtual.instructions.table import Opcode, lowering
from warpgrade.device.virtual.ir.builder import Builder
from warpgrade.device.virtual.ir.costs import MEMORY
from warpgrade.device.virtual.ir.steps import Access, TaintRule, Unsupported
from warpgrade.device.virtual.jit.flow import when
from warpgrade.device.virtual.jit.types import BOOL, Type
from warpgrade.device.virtual.jit.units import Unit
from warpgrade.device.virtual.jit.values import Value, select
from warpgrade.device.virtual.machine import clock
from warpgrade.device.virtual.machine.access import locate
from warpgrade.device.virtual.machine.copy_queues import PARITY_BIT
from warpgrade.device.virtual.machine.frame import Frame, handler
from warpgrade.device.virtual.machine.state import AccessKind

_COUNT_BITS = 20
_COUNT = 2**_COUNT_BITS - 1
_WORD = 4


def _arrived(old: Value, count: Value) -> Value:
    expected = old >> _COUNT_BITS & _COUNT
    next_phase = (old & ~_COUNT | expected) ^ 1 << PARITY_BIT
    return select(old & _COUNT == count, next_phase, old & ~_COUNT | old - count & _COUNT)


def _dropped(old: Value, count: Value) -> Value:
    return _arrived(old - (count << _COUNT_BITS), count)


@functools.cache
def _arrival_handler(drops: bool, address: Type) -> Unit:
    # An arrival acquires nothing, so it is not the race detector's kind of strong access.
    name, update = ("drop", _dropped) if drops else ("arrive", _arrived)
    return atomics.update_handler(name, update, "u64", address, strong=False)


@functools.cache
def _release_handler(address: Type) -> Unit:
    def body(frame: Frame) -> None:
        for request in locate(frame, 0, address, _WORD, writes=True):
            lanes = request.mask & frame.read(1, BOOL)
            with when((frame.machine.checking != 0) & (lanes != 0)):
                races.note_strong_access(frame, frame.machine, replace(request, mask=lanes))

    return handler(f"ptx.mbarrier.release.{address}", body)


def _high_word(barrier: ptx.Operand) -> ptx.Address:
    if not isinstance(barrier, ptx.Address):
        raise Unsupported("these operands")
    return ptx.Address(barrier.base, barrier.offset + _WORD)


def _release(out: Builder, word: ptx.Operand, lanes: ptx.Operand) -> None:
    row, offset = out.address(word)
    out.emit(
        _release_handler(memory.address_type(row)),
        [],
        [row, out.argument(lanes, "pred")],
        immediate=offset,
        access=Access(AccessKind.ATOMIC, "shared", _WORD, counted=False, releases=True),
        rule=TaintRule.ADDRESS,
    )


def _arrive(out: Builder, barrier: ptx.Operand, count: ptx.Operand, drops: bool) -> ptx.Register:
    row, offset = out.address(barrier)
    token, arrivals = out.temporary("u64"), out.argument(count, "u64")
    out.emit(
        _arrival_handler(drops, memory.address_type(row)),
        [token],
        [row, arrivals],
        immediate=offset,
        access=Access(AccessKind.ATOMIC, "shared", 2 * _WORD, aggregates=True),
        rule=TaintRule.ADDRESS,
    )
    pending = out.computed("and.b64", "b64", token, _COUNT)
    _release(out, barrier, ptx.Literal(1))
    _release(out, _high_word(barrier), out.computed("setp.eq.u64", "pred", pending, arrivals))
    return token


def _test(
    out: Builder, result: ptx.Operand, barrier: ptx.Operand, phase: ptx.Operand, is_parity: bool
) -> None:
    word = out.computed("ld.acquire.shared.u32", "u32", _high_word(barrier))
    current = out.computed("shr.u32", "u32", word, PARITY_BIT % 32)
    if is_parity:
        awaited = out.computed("and.b32", "b32", phase, 1)
    else:
        awaited = out.computed("shr.u64", "u64", phase, PARITY_BIT)
    out.assemble("setp.ne.u32", result, current, awaited)
    row, offset = out.address(barrier)
    for unit in (copies.phase_handler, clock.phase_timer):
        out.emit_note(unit(memory.address_type(row)), [row, out.argument(result, "pred")], offset)


@lowering("mbarrier", cost=MEMORY)
def barrier_object(out: Builder, op: Opcode, instruction: ptx.Instruction) -> None:
    action = op.need("init", "inval", "arrive", "arrive_drop", "test_wait", "pending_count")
    is_parity = action == "test_wait" and bool(op.take("parity"))
    op.ignore("shared", "noComplete", "cta", "release", "acquire")
    op.finish()
    match action, instruction.operands:
        case "init", (barrier, count):
            both_counts = out.computed("mul.wide.u32", "u64", count, 2**_COUNT_BITS + 1)
            out.assemble("st.shared.b64", barrier, both_counts)
        case "inval", (barrier,):
            out.assemble("st.relaxed.shared.b64", barrier, 0)
        case "arrive" | "arrive_drop", (token, barrier, *counts):
            count = counts[0] if counts else ptx.Literal(1)
            out.assemble("mov.b64", token, _arrive(out, barrier, count, action == "arrive_drop"))
        case "test_wait", (result, barrier, phase):
            _test(out, result, barrier, phase, is_parity)
        case "pending_count", (result, token):
            out.assemble("and.b32", result, token, _COUNT)
        case _:
            raise Unsupported("these operands")


def arrive_after_copies(out: Builder, op: Opcode, instruction: ptx.Instruction) -> None:
    """`cp.async.mbarrier.arrive`. The bytes are there already, so the arrival comes at once."""
    op.need("arrive")
    counts = op.take("noinc")
    op.ignore("shared")
    op.finish()
    (barrier,) = instruction.operands
    row, offset = out.address(barrier)
    for unit in (copies.track_handler, clock.tracking_timer):
        out.emit_note(unit(memory.address_type(row)), [row], offset)
    if counts:
        _arrive(out, barrier, ptx.Literal(1), drops=False)
    else:  # It adds the pending arrival that it then makes.
        _release(out, barrier, ptx.Literal(1))
