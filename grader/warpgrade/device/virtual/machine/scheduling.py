"""Compiled code that decides which lanes, which warp and which block run next.

Blocks run one after another. In each, one warp at a time runs from barrier to barrier. Both go from
first to last, unless `runtime.order` has drawn another order. Each lane has a program counter, and
the lanes with the lowest one run. Programs are laid out with a loop's body before its exits and
both arms of a branch before their join, so lanes that diverge reconverge as early as they can.
"""

from collections.abc import Iterator

from warpgrade.device.virtual.jit.flow import count, repeat, return_, when
from warpgrade.device.virtual.jit.memory import Array, Struct, Variable, fill
from warpgrade.device.virtual.jit.types import BOOL, U32, U64
from warpgrade.device.virtual.jit.units import native
from warpgrade.device.virtual.jit.values import (
    Value,
    constant,
    first_lane,
    mask_to_bools,
    maximum,
    minimum,
    popcount,
    reduce,
    select,
)
from warpgrade.device.virtual.machine import clock, counters, state
from warpgrade.device.virtual.machine.frame import Frame, fixed_handler, lane_numbers, subroutine

# After this many iterations of a polling loop with no change in memory, its lanes let others run.
_MAX_IDLE_SPINS = 2
# After this many turns of all its warps with no change in memory, a block counts as stalled.
_MAX_IDLE_TURNS = 4
PAUSE_SITES = 32
"""The bits of `Block.paused_at`."""
_SCATTER = 0x2545F4914F6CDD1D  # An odd multiplier whose product's high bits depend on all others.


def set_pc(warp: Struct, lanes: Value, index: Value) -> None:
    warp.pcs.lanes = select(mask_to_bools(lanes), index, warp.pcs.lanes)


def park(warp: Struct, lanes: Value, index: Value) -> None:
    """Suspend lanes, ready to resume at the instruction `index`."""
    set_pc(warp, lanes, index)
    warp.parked |= lanes


@subroutine()
def pick_lanes(frame: Frame) -> None:
    """Run the parked lanes with the lowest program counter. With none, return to the block."""
    warp = frame.warp
    parked = warp.parked
    with when(parked == 0):
        return_()
    first = warp.pcs[first_lane(parked)]
    with when((warp.pcs.lanes != first).mask() & parked == 0):
        warp.mask, warp.parked, warp.next_parked = parked, 0, state.NOWHERE
        frame.go_to(first)
    pcs = select(mask_to_bools(parked), warp.pcs.lanes, state.NOWHERE)
    lowest = reduce("umin", pcs)
    chosen = pcs == lowest
    warp.mask = chosen.mask()
    warp.parked = parked & ~chosen.mask()
    warp.next_parked = reduce("umin", select(chosen, state.NOWHERE, pcs))
    frame.go_to(lowest)


@fixed_handler
def enter_block(frame: Frame) -> None:
    """The first instruction of each basic block. Its immediate is the block's length."""
    warp, machine, instruction = frame.warp, frame.machine, frame.instruction
    mask, index, fuel = warp.mask, instruction.index, machine.fuel
    with when(index >= warp.next_parked, rarely=True):
        park(warp, mask, index)
        frame.tail_call(pick_lanes)
    with when(fuel < 0, rarely=True):
        park(warp, mask, index)
        return_()
    machine.fuel = fuel - instruction.immediate
    tally = instruction.tally
    tally.executions += 1
    with when(machine.counting):
        tally.lanes += popcount(mask)
        frame.tail_call(clock.time_basic_block)


@fixed_handler
def jump(frame: Frame) -> None:
    frame.go_to(frame.instruction.targets[0])


@fixed_handler
def branch(frame: Frame) -> None:
    warp, targets = frame.warp, frame.instruction.targets
    mask = warp.mask
    taken = frame.read(0, BOOL) & mask
    with when(taken == mask):
        frame.go_to(targets[0])
    with when(taken == 0):
        frame.go_to(targets[1])
    frame.instruction.tally.divergences += 1
    park(warp, taken, targets[0])
    park(warp, mask & ~taken, targets[1])
    frame.tail_call(pick_lanes)


@fixed_handler
def exit_lanes(frame: Frame) -> None:
    warp = frame.warp
    warp.live &= ~warp.mask
    warp.parked |= warp.waiting  # They may have been waiting for the lanes that just left.
    warp.waiting = 0
    frame.tail_call(pick_lanes)


@fixed_handler
def wait_at_barrier(frame: Frame) -> None:
    """The immediate is 1 for a barrier across the grid."""
    warp = frame.warp
    set_pc(warp, warp.mask, frame.instruction.index)
    warp.blocked |= warp.mask
    frame.tail_call(pick_lanes)


@fixed_handler
def poll(frame: Frame) -> None:
    """The first instruction of each loop that waits on memory. It lets other threads run."""
    warp, changes = frame.warp, frame.machine.changes
    spins = select(changes == warp.seen_changes, warp.spins + 1, 0)
    warp.seen_changes = changes
    warp.spins = spins
    with when(spins > _MAX_IDLE_SPINS):
        warp.spins = 0
        set_pc(warp, warp.mask, frame.instruction.index + 1)
        warp.sleeping |= warp.mask
        frame.tail_call(pick_lanes)


@fixed_handler
def pause(frame: Frame) -> None:
    """Follows an atomic, whose number is the immediate. It acts only in a drawn order.

    The first warp of each block to get here lets the block's other warps go ahead. The block that
    started nth is also held after the nth atomic, until the other blocks end or wait for it.
    """
    warp, site = frame.warp, frame.instruction.immediate.to(U32)
    block, bit = warp.block, constant(1, U32) << site
    with when((frame.machine.order_key != 0) & (block.paused_at & bit == 0), rarely=True):
        block.paused_at |= bit
        # Holding the grid's last block would make it end last, as it does in the usual order.
        may_hold = (site == 0) | (block.index != frame.machine.block_count - 1)
        block.is_held |= (may_hold & (block.sequence == site.to(U64))).to(U32)
        set_pc(warp, warp.mask, frame.instruction.index + 1)
        warp.sleeping |= warp.mask
        frame.tail_call(pick_lanes)


@subroutine()
def _wait_for_members(frame: Frame) -> None:
    warp, instruction = frame.warp, frame.instruction
    members = frame.read(instruction.results + instruction.arguments - 1, U32)
    here = warp.mask | ((warp.pcs.lanes == instruction.index).mask() & warp.waiting)
    outside = ((members >> lane_numbers()) & 1 == 0).mask() & here
    with when(outside, rarely=True):
        frame.call_host(state.Event.OUTSIDE_MASK, outside)
    early = (members & (warp.live & ~here) != 0).mask() & here
    set_pc(warp, early, instruction.index)
    warp.waiting = (warp.waiting & ~here) | early
    warp.mask = here & ~early
    return_(here & ~early)


def converge(frame: Frame) -> Value:
    """Wait for the live lanes in the member mask, the last operand. Return the ready lanes."""
    ready = frame.call(_wait_for_members).to(U32)
    with when(ready == 0):
        frame.tail_call(pick_lanes)
    return ready


def _warps(block: Struct) -> Iterator[Struct]:
    for index in count(block.warp_count):
        yield Struct(state.Warp, block.warps + block.warp_bytes * index)


def _warps_in_turn(block: Struct) -> Iterator[Struct]:
    """In a drawn order, each stretch between barriers is reversed, or starts at a later warp."""
    machine, warps = block.machine, block.warp_count
    first, stride = Variable(constant(0, U32)), Variable(constant(1, U32))
    with when(machine.is_reversed, rarely=True):
        first.value = stride.value = warps - 1
        drawn = ((machine.order_key + (block.index << 16) + block.turns) * _SCATTER >> 32).to(U32)
        with when((machine.order_key != 0) & (drawn >> 31 != 0) & (warps > 2)):
            first.value, stride.value = drawn % (warps - 1) + 1, constant(1, U32)
    for _ in count(warps):
        index = first.value
        following = index + stride.value
        first.value = select(following >= warps, following - warps, following)
        yield Struct(state.Warp, block.warps + block.warp_bytes * index)


def _block_for_turn(machine: Struct, turn: Value) -> Value:
    index = Variable(select(machine.is_reversed != 0, machine.block_count - 1 - turn, turn))
    with when(machine.block_order, rarely=True):
        index.value = Array(machine.block_order, U32)[turn].to(U64)
    return index.value


@native
def start_block(address: Value) -> None:
    block = Struct(state.Block, address)
    machine = block.machine
    turn, now = machine.next_block, machine.time + 1
    machine.next_block, machine.time = turn + 1, now
    Array(machine.block_starts, U64)[minimum(turn, machine.last_block_start)] = now
    index = _block_for_turn(machine, turn)
    block.index, block.since, block.barrier_time = index, now, now
    block.started_at = machine.granted - machine.fuel
    block.running, block.sequence = 1, turn
    block.fenced = block.python_calls = block.turns = block.paused_at = 0
    machine.l1_clock += machine.l1_sectors
    fill(block.shared, state.POISON, block.shared_bytes)
    taint = select(machine.trusted != 0, constant(0, U32), state.NEVER_WRITTEN)
    fill(block.shared + block.shared_bytes, taint, block.shared_bytes)
    with when(machine.counting):
        clock.reset(block, _warps(block))
    grid = machine.grid
    position = index % grid[0], index / grid[0] % grid[1], index / grid[0] / grid[1]
    for warp in _warps(block):
        for axis, coordinate in enumerate(position):
            Array(warp.address + machine.block_index_rows[axis], U32, state.WARP).lanes = coordinate
        warp.live = warp.parked = warp.lanes
        warp.pcs.lanes = machine.entry
        warp.agreed = 0
        with when(warp.tainted):
            warp.tainted = 0
            fill(warp.taints, 0, machine.taint_bytes)
        for number in count(machine.tainted_row_count):
            row = Array(machine.tainted_rows, U32)[number]
            own = Struct(state.Taint, warp.taints).offset_by(row)
            own.lanes, own.origin, warp.tainted = state.ALL_LANES, machine.row_origin, 1
        with when(machine.local_bytes):
            local = warp.bases[state.Space.LOCAL]
            fill(local, state.POISON, machine.local_bytes)
            fill(local + machine.local_bytes, state.NEVER_WRITTEN, machine.local_bytes)
            # The stack, which comes first, also holds registers that were never given a value.
            fill(local + machine.local_bytes, 0, machine.stack_bytes)


@native
def align_cycles(address: Value) -> None:
    """Advance every warp's time to that of the slowest, and return that time."""
    block = Struct(state.Block, address)
    slowest = Variable(constant(0, U64))
    for warp in _warps(block):
        clock.charge_loads(warp)
        slowest.value = maximum(slowest.value, warp.cycles)
    for warp in _warps(block):
        warp.cycles = slowest.value
    clock.serve_queue(block)
    return_(slowest.value)


@native
def finish_block(address: Value) -> None:
    block = Struct(state.Block, address)
    machine = block.machine
    block.running = 0
    machine.changes += 1
    with when(machine.counting):
        for warp in _warps(block):
            clock.finish_copies(warp)
        counters.count_shared_touched(block)
        cycles = align_cycles(address)
        machine.block_cycles += cycles
        machine.longest_block = maximum(machine.longest_block, cycles)
        instructions = machine.granted - machine.fuel - block.started_at
        machine.busiest_block = maximum(machine.busiest_block, instructions)


@native
def release_barrier(address: Value) -> None:
    """Release a block's threads, which are all at a barrier. Return 1 if it is a grid barrier."""
    block = Struct(state.Block, address)
    machine = block.machine
    barrier, split = Variable(constant(state.NOWHERE, U32)), Variable(constant(0, U32))
    for warp in _warps(block):
        with when(warp.blocked):
            first = warp.pcs[first_lane(warp.blocked)]
            barrier.value = select(barrier.value == state.NOWHERE, first, barrier.value)
            split.value |= (warp.pcs.lanes != barrier.value).mask() & warp.blocked
    instruction = machine.program.offset_by(barrier.value)
    with when(split.value, rarely=True):
        Frame(block.warps, instruction.address).call_host(state.Event.SPLIT_BARRIER)
    for warp in _warps(block):
        warp.pcs.lanes += 1
        warp.parked, warp.blocked, warp.agreed = warp.blocked, 0, 0
    machine.time += 1
    block.barrier_time = machine.time
    block.turns += 1
    block.counted_votes, block.counted_voters = block.votes, block.voters
    block.votes = block.voters = 0
    with when(machine.counting):
        align_cycles(address)
    return_(instruction.immediate)


@native
def run_blocks(address: Value) -> None:
    """Run the block in this slot, and then further blocks, until there is a `Status` to return."""
    block = Struct(state.Block, address)
    machine = block.machine
    idle = Variable(constant(0, U32))
    with repeat() as turn:
        with when(block.running == 0):
            with when(machine.next_block >= machine.block_count):
                return_(state.Status.FINISHED)
            start_block(address)
        changes = machine.changes
        live, runnable = Variable(constant(0, U32)), Variable(constant(0, U32))
        for warp in _warps_in_turn(block):
            warp.parked |= warp.sleeping
            warp.sleeping = 0
            pick_lanes(warp.address, 0)
            with when((warp.waiting != 0) & (warp.parked | warp.sleeping == 0), rarely=True):
                Frame(warp.address, machine.program.address).call_host(state.Event.STUCK_WARP)
            with when(machine.fuel < 0, rarely=True):
                return_(state.Status.OUT_OF_FUEL)
            live.value |= warp.live
            runnable.value |= warp.parked | warp.sleeping
        with when(live.value == 0):
            finish_block(address)
            turn.again()
        with when(runnable.value):
            idle.value = select(machine.changes == changes, idle.value + 1, 0)
            with when((idle.value > _MAX_IDLE_TURNS) | (block.is_held != 0)):
                return_(state.Status.STALLED)
            turn.again()
        with when(release_barrier(address)):
            return_(state.Status.AT_GRID_BARRIER)
