"""What to tell a student about a race with an asynchronous copy: which wait or barrier it lacks."""

from warpgrade.device.virtual.detectors.races.sides import Race, Side, line_of
from warpgrade.device.virtual.ir.steps import Step
from warpgrade.device.virtual.machine.copy_queues import (
    MAX_COPIES,
    MAX_GROUPS,
    CopyQueue,
    queue_offset,
)
from warpgrade.device.virtual.machine.state import CELL_BYTES, WARP


def repair_for_copy(race: Race) -> str:
    """Empty if neither side is a copy, or if the usual repair fits.

    Either thread may have run first, so the order of the two sides does not tell a use that comes
    too early from a copy that does. The paths through the kernel do.
    """
    earlier, later = race.sides
    if earlier.record.is_in_flight:
        return _still_in_flight(race)
    if not (earlier.is_copy or later.is_copy):
        return ""
    copy, use = (earlier, later) if earlier.is_copy else (later, earlier)
    return _unordered(race, copy, use)


def _unordered(race: Race, copy: Side, use: Side) -> str:
    if wait := _unbarred_wait(race, use):
        return _barrier_after(race, wait)
    steps = race.context.run.program.steps
    if any(step.opcode.startswith("cp.async.mbarrier") for step in steps) and not use.is_copy:
        return _around_the_use(copy, use)
    has_wait = any(step.waits_for_copies or step.waits_for_phase for step in steps)
    if not (has_wait or use.is_copy) and _leads_to(race, copy, use):
        return _add_wait(race, use, newer=None)
    return _barrier_before(race, copy, use) if _leads_to(race, use, copy) else ""


def _since_barrier(race: Race, side: Side) -> list[Step]:
    """The steps from which a side can be reached with no barrier in between, the nearest first."""
    return race.handovers.paths.before(side.steps, lambda step: step.is_barrier)


def _leads_to(race: Race, first: Side, second: Side) -> bool:
    return not set(_since_barrier(race, second)).isdisjoint(first.steps)


def _unbarred_wait(race: Race, use: Side) -> Step | None:
    return next((step for step in _since_barrier(race, use) if step.waits_for_copies), None)


def _barrier_after(race: Race, wait: Step) -> str:
    return (
        f"A wait covers only its own thread's copies. Put {race.barrier} after the wait at line "
        f"{line_of(wait)}, where every thread reaches it."
    )


def _barrier_before(race: Race, copy: Side, use: Side) -> str:
    return (
        f"The copy can start while other threads are still at line {use.line}. Put {race.barrier} "
        f"after that line, and before line {copy.line} copies into the same place."
    )


def _around_the_use(copy: Side, use: Side) -> str:
    return (
        f"Line {use.line} must wait for its copy, and the next copy for line {use.line}. With a "
        f"pipeline, put consumer_wait() before line {use.line}, consumer_release() after it, and "
        f"producer_acquire() before line {copy.line}. With a barrier object, put arrive_and_wait() "
        f"on both sides of line {use.line}."
    )


def _still_in_flight(race: Race) -> str:
    copy, use = race.sides
    theirs, ours = _queue(race, copy), _queue(race, use)
    their_lane, our_lane = (side.record.thread % WARP for side in race.sides)
    number = _number_of_copy(race, theirs)
    group = _group_of(theirs, their_lane, number)
    # The two threads run the same code, so their counts of groups tell which of them is ahead.
    is_behind = not race.same_warp and ours.committed[our_lane] <= group
    is_recent = copy.record.time >= race.context.block.barrier_time
    if is_behind and is_recent and _leads_to(race, use, copy):
        return _unordered(race, copy, use)
    if number < theirs.tracked[their_lane]:
        return (
            f"A barrier object tracks the copy, and {race.words.barrier} does not complete it. "
            f"Wait on that object before line {use.line}, as with arrive_and_wait(), or with a "
            "pipeline's consumer_wait()."
        )
    if ours.awaited[our_lane] > group:
        if wait := _unbarred_wait(race, use):
            return _barrier_after(race, wait)
        return (
            "A wait covers only its own thread's copies. Every thread that copies must commit and "
            f"wait, and only then reach the barrier before line {use.line}."
        )
    if (newer := ours.committed_at_wait[our_lane] - group - 1) >= 0:
        wait = race.context.run.program.steps[ours.last_wait[our_lane]]
        repair = _tighten_wait(wait, newer, is_first_group=group == 0)
    else:
        newer = (ours.committed[our_lane] or theirs.committed[their_lane]) - group - 1
        repair = _add_wait(race, use, newer if newer >= 0 else None)
    if use.is_copy:
        return f"Give each copy in flight a stage of its own, or finish the first. {repair}"
    return repair


def _wait_call(newer: int) -> str:
    return f"__pipeline_wait_prior({newer}) or cp.async.wait_group {newer}"


def _tighten_wait(wait: Step, newer: int, *, is_first_group: bool) -> str:
    text = (
        f"The wait at line {line_of(wait)} leaves too many groups in flight: it can leave "
        f"{newer}, as in {_wait_call(newer)}."
    )
    if is_first_group:
        return text
    return f"{text} If a loop's last rounds copy nothing, commit an empty group in each instead."


def _add_wait(race: Race, use: Side, newer: int | None) -> str:
    """`newer` is how many groups follow the copy's, or None if it is in no group."""
    if newer is None:
        text = (
            f"A wait covers only copies that are committed. Before line {use.line}, commit it with "
            f"__pipeline_commit() or cp.async.commit_group, and then wait with {_wait_call(0)}."
        )
    else:
        text = (
            f"Wait for it before line {use.line}, with {_wait_call(newer)}, or with the library's "
            "cooperative_groups::wait(group) or consumer_wait()."
        )
    return f"{text} If other threads use the copy, {race.words.barrier} must come after the wait."


def _queue(race: Race, side: Side) -> CopyQueue:
    offset = queue_offset(side.record.thread // WARP)
    return CopyQueue.from_address(race.context.block.copies + offset)


def _group_of(queue: CopyQueue, lane: int, number: int) -> int:
    """The group that holds a copy. For one that is not committed, the next group."""
    committed: int = queue.committed[lane]
    groups = range(max(committed - MAX_GROUPS, 0), committed)
    holding = (it for it in groups if number < queue.group_ends[it % MAX_GROUPS * WARP + lane])
    return next(holding, committed)


def _number_of_copy(race: Race, queue: CopyQueue) -> int:
    """The number of the earlier thread's latest copy to the place of the race."""
    lane, cell = race.earlier.record.thread % WARP, race.cell - race.context.block.shared
    for number in reversed(range(queue.oldest, queue.started)):
        copy = queue.copies[number % MAX_COPIES]
        if copy.lanes >> lane & 1 and 0 <= cell - copy.cells[lane] < copy.cell_count * CELL_BYTES:
            return number
    return int(queue.started)
