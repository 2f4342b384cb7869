"""Barriers, fences, and the operations across a warp: shuffles, votes, matches and reductions."""

import functools

from warpgrade.device.ptx.syntax import Instruction, Register, Symbol
from warpgrade.device.virtual.detectors.races import order_groups, order_reads
from warpgrade.device.virtual.detectors.taint import taint_shuffled
from warpgrade.device.virtual.instructions.table import Opcode, flatten, lane_type, lowering
from warpgrade.device.virtual.ir.builder import Builder
from warpgrade.device.virtual.ir.costs import CONTROL, Cost
from warpgrade.device.virtual.ir.steps import BasicBlock, TaintRule, Unsupported
from warpgrade.device.virtual.jit.flow import each_distinct, when
from warpgrade.device.virtual.jit.memory import gather, scratch, store
from warpgrade.device.virtual.jit.types import BOOL, S32, U32
from warpgrade.device.virtual.jit.units import Unit
from warpgrade.device.virtual.jit.values import Value, mask_to_bools, popcount, reduce, select
from warpgrade.device.virtual.machine.frame import Frame, fixed_handler, handler, lane_numbers
from warpgrade.device.virtual.machine.scheduling import converge, wait_at_barrier
from warpgrade.device.virtual.machine.state import WARP, Event

_BARRIER = Cost.of("barrier", cycles=0, barrier=1)
_WARP_OPERATION = Cost.of("warp", cycles=24, memory=1)

_NEUTRAL = {"add": 0, "or": 0, "xor": 0, "and": -1, "umin": -1, "umax": 0}
_NEUTRAL |= {"smin": 2**31 - 1, "smax": -(2**31)}


@fixed_handler
def sync_warp(frame: Frame) -> None:
    mask = converge(frame)
    order_groups(frame, frame.read(0, U32) & frame.warp.live, mask)


@fixed_handler
def cast_votes(frame: Frame) -> None:
    block, mask = frame.warp.block, frame.warp.mask
    block.votes += popcount(frame.read(0, BOOL) & mask)
    block.voters += popcount(mask)


@fixed_handler
def read_votes(frame: Frame) -> None:
    block, mask = frame.warp.block, frame.warp.mask
    frame.write(0, block.counted_votes, mask)
    frame.write(1, block.counted_voters, mask)


@fixed_handler
def fence(frame: Frame) -> None:
    """Tell the race detector of a fence. The immediate is 1 if its scope is the grid.

    Memory is always up to date on the virtual GPU, so a fence has no other effect.
    """
    with when(frame.machine.checking):
        frame.call_host(Event.FENCE, frame.instruction.immediate)


def block_barrier(out: Builder, across_grid: bool = False) -> None:
    out.emit(wait_at_barrier, [], [], immediate=across_grid)
    out.block.ends_at_barrier = True
    following = BasicBlock()
    out.end_block(following, then=following)


def _reducing_barrier(out: Builder, op: Opcode, instruction: Instruction) -> None:
    name = op.need("popc", "and", "or")
    op.finish()
    if len(instruction.operands) != 3:
        raise Unsupported("a barrier for part of a block")
    result, _, vote = instruction.operands
    out.emit(cast_votes, [], [out.argument(vote, "pred")])
    block_barrier(out)
    out.emit(read_votes, [votes := out.temporary("u32"), voters := out.temporary("u32")], [])
    if name == "popc":
        out.assemble("mov.u32", result, votes)
    elif name == "and":
        out.assemble("setp.eq.u32", result, votes, voters)
    else:
        out.assemble("setp.ne.u32", result, votes, 0)


@lowering("bar barrier", cost=lambda op: _WARP_OPERATION if op.take("warp") else _BARRIER)
def barrier(out: Builder, op: Opcode, instruction: Instruction) -> None:
    op.ignore("cta", "aligned")
    if op.take("red"):
        _reducing_barrier(out, op, instruction)
        return
    within_warp = op.take("warp")
    op.need("sync")
    op.finish()
    if within_warp:
        out.emit(
            sync_warp, [], [out.argument(instruction.operands[0], "b32")], is_warp_barrier=True
        )
    elif len(instruction.operands) == 1:
        block_barrier(out)
    else:
        raise Unsupported("a barrier for part of a block")


@lowering("membar fence", cost=CONTROL)
def memory_fence(out: Builder, op: Opcode, instruction: Instruction) -> None:
    op.take("sc", "acq_rel", "acquire", "release")
    scope = op.need("cta", "gl", "gpu", "sys")
    op.finish()
    out.emit(fence, [], [], immediate=scope != "cta")


def _converge_for_exchange(frame: Frame, members: int) -> Value:
    mask = converge(frame)
    order_reads(frame, frame.read(members, U32), mask)
    return mask


@functools.cache
def shuffle_handler(mode: str) -> Unit:
    def body(frame: Frame) -> None:
        mask, lane = _converge_for_exchange(frame, 5), lane_numbers().to(S32)
        amount, shape = frame.read(3, S32) & 31, frame.read(4, S32)
        segment = shape >> 8 & 31
        limit = lane & segment | shape & 31 & ~segment
        wanted = {
            "up": lambda: lane - amount,
            "down": lambda: lane + amount,
            "bfly": lambda: lane ^ amount,
            "idx": lambda: lane & segment | amount & ~segment,
        }[mode]()
        in_range = wanted >= limit if mode == "up" else wanted <= limit
        source = select(in_range, wanted, lane).to(U32) & 31
        values = gather(frame.row(2), source * 4, U32)
        idle = ((frame.read(5, U32) & mask) >> source & 1 == 0).mask() & mask
        with when(idle | frame.warp.tainted, rarely=True):
            store(sources := scratch(4 * WARP), source)
            frame.call(taint_shuffled, sources, idle)
        frame.write(0, values, mask)
        frame.write_predicate(1, in_range.mask(), mask)

    return handler(f"ptx.shfl.{mode}", body)


@functools.cache
def vote_handler(mode: str) -> Unit:
    def body(frame: Frame) -> None:
        mask = _converge_for_exchange(frame, 2)
        voters = frame.read(2, U32) & mask
        yes_votes = voters & frame.read(1, BOOL)
        if mode == "ballot":
            frame.write(0, yes_votes, mask)
            return
        outcomes = {
            "all": yes_votes == voters,
            "any": yes_votes != 0,
            "uni": (yes_votes == voters) | (yes_votes == 0),
        }
        frame.write_predicate(0, outcomes[mode].mask(), mask)

    return handler(f"ptx.vote.{mode}", body)


@functools.cache
def match_handler(mode: str, kind: str) -> Unit:
    def body(frame: Frame) -> None:
        mask = _converge_for_exchange(frame, 3)
        members = frame.read(3, U32) & mask
        for _, alike in each_distinct(frame.read(2, lane_type(kind)), mask):
            unanimous = members & ~alike == 0
            frame.write(
                0, members & alike if mode == "any" else select(unanimous, members, 0), alike
            )
            frame.write_predicate(1, unanimous.mask(), alike)

    return handler(f"ptx.match.{mode}.{kind}", body)


@functools.cache
def reduction_handler(operation: str) -> Unit:
    def body(frame: Frame) -> None:
        mask = _converge_for_exchange(frame, 2)
        values = frame.read(1, U32)
        for members, lanes in each_distinct(frame.read(2, U32), mask):
            given = select(mask_to_bools(members & mask), values, _NEUTRAL[operation])
            frame.write(0, reduce(operation, given), lanes)

    return handler(f"ptx.redux.{operation}", body)


@fixed_handler
def active_mask(frame: Frame) -> None:
    frame.write(0, frame.warp.mask, frame.warp.mask)


def _value_and_flag(out: Builder, instruction: Instruction) -> list[Register]:
    value, flag, *_ = *flatten(instruction.operands[:1]), Symbol("_")
    return [out.result(value, "b32"), out.result(flag, "pred")]


@lowering("shfl", cost=_WARP_OPERATION)
def shuffle(out: Builder, op: Opcode, instruction: Instruction) -> None:
    op.need("sync")
    unit = shuffle_handler(op.need("up", "down", "bfly", "idx"))
    op.finish()
    _, value, amount, shape, members = instruction.operands
    arguments = [out.argument(operand, "b32") for operand in (value, amount, shape, members)]
    out.emit(unit, _value_and_flag(out, instruction), arguments, rule=TaintRule.OWN)


@lowering("vote", cost=_WARP_OPERATION)
def vote(out: Builder, op: Opcode, instruction: Instruction) -> None:
    if not op.take("sync"):
        raise Unsupported("no GPU since Volta has it: use __all_sync, __any_sync or __ballot_sync")
    mode = op.need("all", "any", "uni", "ballot")
    op.finish()
    result, predicate, members = instruction.operands
    arguments = [out.argument(predicate, "pred"), out.argument(members, "b32")]
    out.emit(vote_handler(mode), [out.result(result, op.type)], arguments)


@lowering("match", cost=_WARP_OPERATION)
def match(out: Builder, op: Opcode, instruction: Instruction) -> None:
    op.need("sync")
    unit = match_handler(op.need("any", "all"), "b64" if op.type == "b64" else "b32")
    op.finish()
    _, value, members = instruction.operands
    arguments = [out.argument(value, op.type), out.argument(members, "b32")]
    out.emit(unit, _value_and_flag(out, instruction), arguments)


@lowering("redux", cost=_WARP_OPERATION)
def reduction(out: Builder, op: Opcode, instruction: Instruction) -> None:
    op.need("sync")
    name = op.need("add", "and", "or", "xor", "min", "max")
    op.finish()
    sign = {"s32": "s", "u32": "u", "b32": "u"}[op.type]
    result, value, members = instruction.operands
    arguments = [out.argument(value, "b32"), out.argument(members, "b32")]
    unit = reduction_handler(sign + name if name in ("min", "max") else name)
    out.emit(unit, [out.result(result, "b32")], arguments, rule=TaintRule.GROUP)


@lowering("activemask", cost=_WARP_OPERATION)
def active(out: Builder, op: Opcode, instruction: Instruction) -> None:
    out.emit(active_mask, [out.result(instruction.operands[0], "b32")], [])
