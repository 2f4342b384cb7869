"""Atomic updates. The lanes of a warp apply theirs one at a time, in the machine's order."""

import functools
import operator
from collections.abc import Callable

from warpgrade.device.ptx.syntax import Instruction
from warpgrade.device.virtual.detectors import streams
from warpgrade.device.virtual.detectors.uninitialized import taint_memory, taint_results
from warpgrade.device.virtual.instructions import memory
from warpgrade.device.virtual.instructions.cache_hints import without_hints
from warpgrade.device.virtual.instructions.floating import on_halves
from warpgrade.device.virtual.instructions.table import FLOATS, HALVES, Opcode, lane_type, lowering
from warpgrade.device.virtual.ir.builder import Builder
from warpgrade.device.virtual.ir.steps import Access, Constant, Step, TaintRule, Unsupported
from warpgrade.device.virtual.jit.flow import count, once, when
from warpgrade.device.virtual.jit.memory import Variable, load, store
from warpgrade.device.virtual.jit.types import U64, Type
from warpgrade.device.virtual.jit.units import Unit
from warpgrade.device.virtual.jit.values import Value, constant, maximum, minimum, select
from warpgrade.device.virtual.machine.access import Request, lanes_in_turn, load_elements, locate
from warpgrade.device.virtual.machine.frame import Frame, handler
from warpgrade.device.virtual.machine.state import ALL_LANES, WARP, AccessKind
from warpgrade.model.demand import Update

_UPDATES: dict[str, Callable[..., Value]] = {
    "add": operator.add,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "min": minimum,
    "max": maximum,
    "inc": lambda old, limit: select(old >= limit, 0, old + 1),
    "dec": lambda old, limit: select((old == 0) | (old > limit), limit, old - 1),
    "exch": lambda old, new: new,
    "cas": lambda old, expected, new: select(old == expected, new, old),
}
_RESULT, _ADDRESS, _VALUE = range(3)
_UNROLLED = 8


@functools.cache
def atomic_handler(name: str, type_name: str, address: Type) -> Unit:
    return update_handler(name, _UPDATES[name], type_name, address, strong=True)


def update_handler(
    name: str, update: Callable[..., Value], type_name: str, address: Type, strong: bool
) -> Unit:
    """A handler that replaces a value in memory with `update` of it, and returns the old one."""
    kind = lane_type(type_name)
    raw, operands = Type("u", kind.bits), range(_VALUE, _VALUE + 1 + (name == "cas"))
    if type_name in HALVES:
        update = functools.partial(on_halves, type_name, update)

    def update_lanes(frame: Frame, request: Request) -> Value:
        """Return the taint of what they have read, all combined."""
        offsets, flip = frame.machine.offsets, frame.machine.lane_flip
        results, *rows = (frame.lanes(operand, kind) for operand in (_RESULT, *operands))
        changed, taint = Variable(constant(0, raw)), Variable(constant(0, raw))

        def apply(lane: Value) -> None:
            old = load(request.data + (offset := offsets[lane]), kind)
            new = update(old, *(row[lane].to(kind) for row in rows)).to(kind)
            store(request.data + offset, new)
            results[lane] = old
            changed.value |= new.view(raw) ^ old.view(raw)
            if name == "exch":
                store(request.taint + offset, constant(0, raw))
            else:
                taint.value |= load(request.taint + offset, raw)

        with once() as cases:
            with when((request.mask == ALL_LANES) & (flip == 0)):
                for group in count(WARP // _UNROLLED):
                    for lane in range(_UNROLLED):
                        apply(group.to(U64) * _UNROLLED + lane)
                cases.stop()
            for turn in lanes_in_turn(request.mask, flip):
                apply(turn)
        frame.machine.changes += changed.value != 0
        return taint.value

    def body(frame: Frame) -> None:
        for request in locate(frame, _ADDRESS, address, kind.size, writes=True):
            memory.observe(frame, request, streams.UPDATED, strong)
            region, mask = request.region, request.mask
            if name == "exch":  # It clears the taint, so that must be read first.
                (taint,) = load_elements([request.taint], request.offsets, raw)
                with when((taint != 0).mask(), rarely=True):
                    frame.call(taint_results, region.address, mask)
            with when(update_lanes(frame, request), rarely=True):
                frame.call(taint_results, region.address, mask)
            with when(frame.warp.tainted, rarely=True):
                for source in (operands[-1],) if name == "exch" else (_RESULT, operands[-1]):
                    frame.call(taint_memory, region.address, mask, source, 0)

    return handler(f"ptx.atom.{name}.{type_name}.{address}", body)


@lowering("atom red", cost=memory.access_cost)
def atomic(out: Builder, op: Opcode, instruction: Instruction) -> None:
    name, order = op.need(*_UPDATES), op.take("relaxed", "acquire", "release", "acq_rel")
    space, kind = op.take(*memory.SPACES).partition(":")[0], op.type
    scope = op.take(*memory.SCOPES)
    operands = list(without_hints(op, instruction))
    op.take("noftz")
    op.finish()
    is_float = kind in (*FLOATS, *HALVES)
    if kind == "pred" or (is_float and name != "add"):
        raise Unsupported
    target = operands.pop(0) if op.name == "atom" else None
    row, offset = out.address(operands[0])
    values = [out.argument(operand, kind) for operand in operands[1:]]
    if len(values) != 1 + (name == "cas"):
        raise ValueError
    if _drop_implied_fence(out, op):
        order = ""
    access = Access(
        AccessKind.ATOMIC,
        space,
        lane_type(kind).size,
        releases=order in ("release", "acq_rel"),
        acquires=order in ("acquire", "acq_rel"),
        is_block_scoped=scope == "cta" and space != "shared",
        aggregates=not is_float and name in ("add", "min", "max", "and", "or", "xor"),
    )
    result = out.result(target, kind) if target else out.temporary(kind)
    unit = atomic_handler(name, kind, memory.address_type(row))
    out.emit(
        unit, [result], [row, *values], immediate=offset, access=access, rule=TaintRule.ADDRESS
    )


def _drop_implied_fence(out: Builder, op: Opcode) -> bool:
    """Clang makes `atomicCAS` a fence and an acquire. CUDA promises neither, so neither counts."""
    steps = out.block.steps
    is_clangs = op.text.startswith("atom.acquire.sys.") and ".cas." in op.text
    fence = next((step for step in reversed(steps) if step.is_fence or step.access), None)
    if not (is_clangs and fence and fence.opcode == "fence.sc.sys"):
        return False
    steps.remove(fence)
    return True


def shared_update(step: Step) -> Update:
    """How a card does an atomic in shared memory. Its banks can only add 32-bit integers."""
    name, kind = step.opcode.split(".")[-2:]
    if "f" in kind or (kind.endswith("64") and name not in ("cas", "exch")):
        return "loop"
    return "increment" if name == "add" and step.arguments[1:] == [Constant(1)] else "native"
