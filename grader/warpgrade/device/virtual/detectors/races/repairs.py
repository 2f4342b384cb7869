"""What to tell a student about a race: the likely mistake, and a change that removes it."""

from typing import NamedTuple

from warpgrade.device.virtual.detectors.races.copy_repairs import repair_for_copy
from warpgrade.device.virtual.detectors.races.handovers import is_adequate_fence
from warpgrade.device.virtual.detectors.races.program_repairs import repair_in_program
from warpgrade.device.virtual.detectors.races.sides import Race, Side, line_of
from warpgrade.device.virtual.ir.steps import Step
from warpgrade.device.virtual.machine import addresses
from warpgrade.device.virtual.machine.state import AccessKind
from warpgrade.device.virtual.runtime.names import source_name
from warpgrade.device.virtual.runtime.run import WarpContext
from warpgrade.languages.schema import CUDA_CPP_WORDS


class Repair(NamedTuple):
    text: str
    cause: object = None
    """Races that have the same cause are one finding, whatever their lines."""


def repair_for(race: Race) -> Repair:
    if race.words.program and not race.is_shared:
        return Repair(repair_in_program(race))
    for diagnose in (
        _narrow_atomic,
        _aliased_arrays,
        _copy,
        _faulty_lock,
        _plain_spin,
        _faulty_flag,
    ):
        if repair := diagnose(race):
            return repair
    return Repair(_unordered(race))


def _narrow_atomic(race: Race) -> Repair | None:
    if race.same_block or not any(side.record.is_block_scoped for side in race.sides):
        return None
    if any(side.kind in (AccessKind.READ, AccessKind.WRITE) for side in race.sides):
        return None
    return Repair(
        "An atomic whose scope is the block, such as atomicAdd_block, is atomic only among the "
        "threads of one block. Between blocks, use the form without _block."
    )


def _aliased_arrays(race: Race) -> Repair | None:
    ours, theirs = (side.steps[0].dynamic_arrays for side in race.sides)
    is_dynamic = addresses.slot_of(race.address) == addresses.DYNAMIC_SHARED_SLOT
    if not (is_dynamic and ours and theirs and ours.isdisjoint(theirs)):
        return None
    first, second = map(_dynamic_name, sorted(race.sides, key=lambda side: side.line))
    parts = f"{first} = whole and {second} = whole + n"
    if race.words != CUDA_CPP_WORDS:
        parts = f"{first} = whole[:n] and {second} = whole[n:]"
    text = (
        f"{first} and {second} are the same memory: every dynamic shared array starts at the same "
        f"address, so they overlap. Declare one, and give each a part of it, as in {parts}."
    )
    return Repair(text, cause=ours | theirs)


def _dynamic_name(side: Side) -> str:
    step = side.steps[0]
    written = source_name(min(step.dynamic_arrays)) or (step.indexing and step.indexing.name)
    return (written or "an array")[:80]


def _copy(race: Race) -> Repair | None:
    return Repair(text) if (text := repair_for_copy(race)) else None


def _faulty_lock(race: Race) -> Repair | None:
    handovers, fence = race.handovers, race.words.fence
    for side, other in (race.sides, race.sides[::-1]):
        is_on_lock = other.kind == AccessKind.WRITE and any(map(handovers.takes_lock, side.steps))
        if is_on_lock and (lock := handovers.lock_held_at(other.steps)):
            return _unfenced_lock(race, lock, None)
    lock, later_lock = (handovers.lock_held_at(side.steps) for side in race.sides)
    if not (lock and later_lock):
        held, free = (lock, race.later) if lock else (later_lock, race.earlier)
        # A block's shared memory is more likely to lack a barrier than a lock.
        if not held or race.is_shared:
            return None
        return Repair(
            f"Line {free.line} runs without the lock that line {line_of(held)} takes. Hold that "
            f"lock there too, with {fence} after taking it and before releasing it."
        )
    ahead = handovers.paths.after(race.earlier.steps, handovers.releases_lock)
    release = next(filter(handovers.releases_lock, ahead), None)
    is_fenced = release and release not in _before_a_fence(race)
    # One thread may take a lock for its whole block, whose threads then need barriers as well.
    is_own = lock in handovers.paths.before(race.earlier.steps, lambda step: step.is_barrier)
    if not is_own and (race.same_block or is_fenced):
        return None
    if is_fenced:
        return Repair(
            "Each thread holds a lock, but not the same one. Choose the lock by the element that "
            "it guards."
        )
    return _unfenced_lock(race, lock, release)


def _unfenced_lock(race: Race, lock: Step, release: Step | None) -> Repair:
    before = "before releasing it, and release it with an atomic exchange"
    if release:
        is_apart = line_of(release) != race.earlier.line
        before = (
            f"before line {line_of(release)} releases it" if is_apart else "before releasing it"
        )
    text = (
        f"{_narrow_fence(race) or 'A lock orders memory only together with fences.'} Put "
        f"{race.words.fence} after line {line_of(lock)} takes the lock, and again {before}."
    )
    return Repair(text, cause=lock.place)


def _before_a_fence(race: Race) -> list[Step]:
    """The steps that can follow the earlier access with no fence that reaches the other thread."""

    def is_fence(step: Step) -> bool:
        return is_adequate_fence(step, not race.same_block)

    return [
        it for it in race.handovers.paths.after(race.earlier.steps, is_fence) if not is_fence(it)
    ]


def _narrow_fence(race: Race) -> str:
    fence = next((step for step in _before_a_fence(race) if step.is_fence), None)
    return f"The fence at line {line_of(fence)} reaches only its own block." if fence else ""


def _plain_spin(race: Race) -> Repair | None:
    read = next((side for side in race.sides if side.kind == AccessKind.READ), None)
    if not read or not any(map(race.handovers.spins, read.steps)):
        return None
    return Repair(
        f"Line {read.line} waits on a plain read, which a compiler may make only once. Set and "
        f"read the flag with atomics, with {race.words.fence} before setting it and after "
        "seeing it."
    )


def _faulty_flag(race: Race) -> Repair | None:
    """The later thread has tested a flag or a ticket, and the earlier one goes on to set one."""
    handovers, paths, words = race.handovers, race.handovers.paths, race.words
    test = next(filter(handovers.is_tested, paths.before(race.later.steps)), None)
    flags = [step for step in paths.after(race.earlier.steps) if handovers.sets_flag(step)]
    if not (test and flags) or (race.same_block and not paths.loop_around(test)):
        return None
    signals = (it for it in flags if handovers.is_tested(it) or it.update in ("", "exch"))
    flag = next(signals, flags[0])
    if flag in race.earlier.steps or test in race.later.steps:
        return None
    # A library builds barriers for a block or a tile from flags, with the fences that they need.
    if test.waits_for_phase or (race.same_block and test.place == flag.place):
        return None
    unbarred = paths.after(race.earlier.steps, lambda step: step.is_barrier)
    is_alone = race.same_block or race.context.run.layout.threads == 1 or flag not in unbarred
    gather = f"put {words.barrier} after line {race.earlier.line}, where every thread reaches it."
    if flag not in _before_a_fence(race):
        text = f"Line {line_of(flag)} can signal before the rest of its block is done: {gather}"
        return None if is_alone else Repair(text, cause=flag.place)
    text = (
        f"{_narrow_fence(race) or 'A flag orders memory only together with fences.'} Put "
        f"{words.fence} before line {line_of(flag)} signals, and after line {line_of(test)} sees "
        "the signal."
    )
    if not is_alone:
        text += f" If one thread signals for others, also {gather}"
    return Repair(text, cause=flag.place)


def _unordered(race: Race) -> str:
    """The repair for a race that no lock or flag was meant to prevent."""
    kinds, words = {side.kind for side in race.sides}, race.words
    same_line = race.earlier.steps[0].place == race.later.steps[0].place
    if min(kinds) >= AccessKind.WRITE and (same_line or not race.same_block):
        return (
            "Give each thread a place of its own (check the index), or combine their values with "
            f"an atomic operation such as {words.atomic_add}."
        )
    if same_line and AccessKind.ATOMIC not in kinds:
        return _within_a_line(race)
    if not race.same_block:
        return (
            f"Blocks run in any order, and {words.barrier} does not reach across them. Use "
            "atomics, or finish the work in a second launch."
        )
    repair = _add_barrier(race)
    if race.context.warp.mask != race.context.warp.live:
        repair += " Put it outside any branch that only some threads take."
    if race.is_shared or race.earlier.kind >= AccessKind.ATOMIC:
        return repair
    return f"{repair} That orders one block only: if others read it too, store into a second array."


def _within_a_line(race: Race) -> str:
    update = (
        f"If threads update one element, use an atomic operation such as {race.words.atomic_add}."
    )
    if not race.is_shared:
        return f"{update} If each reads what a neighbour writes, store into a second array."
    read, write = sorted(race.sides, key=lambda side: side.kind)
    barrier = race.barrier

    def separates(step: Step) -> bool:
        return step.is_barrier or (race.same_warp and step.is_warp_barrier)

    split = f"read into a variable, call {barrier}, and then store"
    guard = "guard it so that only threads whose result is needed run it, as in `if (t < stride)`"
    unbarred = race.handovers.paths.after(write.steps, separates)
    if not set(unbarred).isdisjoint(read.steps):
        return (
            f"{update} If each reads what a neighbour writes, put {barrier} between one step and "
            f"the next. If a step itself writes elements that it reads, also {split}."
        )
    if len(read.steps) <= len(write.steps):  # Unlike a step of a reduction, it reads one element.
        return f"{update} If each reads what a neighbour writes, {split}."
    return (
        "The read and the write are in the same step, so a barrier after it does not order them. "
        f"{update} In a reduction, {guard}, or use a shuffle within a warp. Otherwise {split}."
    )


def _add_barrier(race: Race) -> str:
    barrier, earlier, later = race.barrier, race.earlier, race.later
    if not (earlier.line and later.line) or earlier.line == later.line:
        return f"Put the two on separate lines, with {barrier} between them."
    first, second = sorted(race.sides, key=lambda side: side.line)
    written_first = first.kind >= AccessKind.ATOMIC
    if written_first and _has_barrier(race.context, first.line, second.line):
        purpose = "all read before the next round writes"
        return f"Add {barrier} after line {second.line}, so that {purpose}."
    purpose = "all have read first"
    if written_first:
        is_read = second.kind < AccessKind.ATOMIC
        purpose = "the write is done before it is read" if is_read else "the first write is done"
    return f"Add {barrier} between lines {first.line} and {second.line}, so that {purpose}."


def _has_barrier(context: WarpContext, first: int, second: int) -> bool:
    program = context.run.program
    places = [block.place for block in program.blocks if block.ends_at_barrier]
    places += (step.place for step in program.steps if step.waits_for_phase)
    return any(place and first < place.line < second for place in places)
