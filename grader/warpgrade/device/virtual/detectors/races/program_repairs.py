"""Repairs for a language such as Triton, whose programmer sees programs and never threads."""

from warpgrade.device.virtual.detectors.races.sides import Race, Side, line_of
from warpgrade.device.virtual.ir.steps import Step
from warpgrade.device.virtual.machine.state import AccessKind


def repair_in_program(race: Race) -> str:
    return _within_a_program(race) if race.same_block else _between_programs(race)


def _within_a_program(race: Race) -> str:
    words, (first, second) = race.words, sorted(side.line for side in race.sides)
    if first == second and min(side.kind for side in race.sides) >= AccessKind.WRITE:
        return (
            "This store's block of pointers holds that address more than once. Check the offsets, "
            f"or combine the values with {words.atomic_add}."
        )
    why = "A program runs as num_warps warps, which do not wait for one another."
    if first == second:
        return f"{why} Load into a variable, call {words.barrier}, and then store."
    repair = f"{why} Put {words.barrier} between lines {first} and {second}"
    is_in_loop = all(race.handovers.paths.loop_around(side.steps[0]) for side in race.sides)
    return f"{repair}, and after line {second} too." if is_in_loop else f"{repair}."


def _between_programs(race: Race) -> str:
    words, (lock, later_lock) = race.words, (_lock_held(race, side) for side in race.sides)
    if any(side.record.is_block_scoped for side in race.sides):
        return 'An atomic with scope="cta" is atomic only within one program. Leave scope out.'
    if lock and later_lock:
        return (
            "A lock orders these only if both programs take the same one, with atomics that have "
            'the default sem="acq_rel", and release it with tl.atomic_xchg after the last access.'
        )
    if held := lock or later_lock:
        free = race.later if lock else race.earlier
        return (
            f"Line {free.line} runs without the lock that line {line_of(held)} takes. Hold that "
            "lock there too."
        )
    if min(side.kind for side in race.sides) >= AccessKind.WRITE:
        return (
            "Give each program elements of its own (the offsets must depend on tl.program_id), or "
            f"combine their values with {words.atomic_add}."
        )
    return (
        f"Programs run at once and in any order. If they add to one element, use "
        f"{words.atomic_add}. If one needs what another writes, finish the work in a second "
        "launch; if it needs the old value, store into a second tensor."
    )


def _lock_held(race: Race, side: Side) -> Step | None:
    """One thread releases a lock for its program, so any step of that line ends the hold."""
    handovers = race.handovers
    releases = {it.place for it in handovers.paths.program.steps if handovers.releases_lock(it)}
    earlier = handovers.paths.before(side.steps, lambda step: step.place in releases)
    return next(filter(handovers.takes_lock, earlier), None)
