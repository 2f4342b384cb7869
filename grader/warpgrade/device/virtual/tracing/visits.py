"""Puts a thread's history in the student's terms: the lines that it ran, and what it did there."""

import functools
import itertools
from collections.abc import Iterator

from warpgrade.device.virtual.ir.program import Program
from warpgrade.device.virtual.ir.steps import Step
from warpgrade.device.virtual.machine import addresses, scheduling
from warpgrade.device.virtual.machine.state import AccessKind
from warpgrade.device.virtual.runtime.run import Run
from warpgrade.device.virtual.tracing.history import History, array_at, is_private
from warpgrade.device.virtual.tracing.numbers import is_matrix_step, is_shuffle
from warpgrade.findings import Place
from warpgrade.protocol.tracing import Action, Trace, Visit

MAX_ACTIONS_OF_A_VISIT = 16
"""A loop on one line makes more. They begin a new visit, so that a trace's size is bounded."""

_Turn = tuple[Place, list[int], bool]
"""A line, the positions of its steps that have actions, and whether a gap comes before it."""


def trace_of(history: History, first: int, last: int, end: int | None = None) -> Trace:
    """The `first` and the `last` visits of the thread, up to the position `end`."""
    turns = list(_turns(history, len(history) if end is None else end + 1))
    if len(turns) > first + last:
        place, positions, _ = turns[-last]
        turns[first : len(turns) - last + 1] = [(place, positions, True)]
    visits = (
        Visit(place, tuple(it for each in positions for it in _actions(history, each)), after_gap)
        for place, positions, after_gap in turns
    )
    return Trace(history.thread_name, history.run.title, history.run.launch.origin, tuple(visits))


def atomic_operation(step: Step) -> str:
    """Such as "add". Empty if the step is no read-modify-write."""
    is_update = step.access and step.access.kind == AccessKind.ATOMIC and step.results
    return step.handler.name.split(".")[2] if is_update else ""


def _turns(history: History, end: int) -> Iterator[_Turn]:
    turn: _Turn | None = None
    after_gap, roles = False, _roles(history.run.program)
    for position in range(end):
        step, (shows_line, acts) = history.step(position), roles[history.indices[position]]
        after_gap |= position == history.after_gap
        if (
            step.access
            and acts
            and (_is_bookkeeping(history, position) or history.gives_no_row(position))
        ):
            continue
        if step.place and shows_line:
            is_full = acts and turn and len(turn[1]) >= MAX_ACTIONS_OF_A_VISIT
            if not turn or turn[0] != step.place or after_gap or is_full:
                yield from [turn] if turn else ()
                turn, after_gap = (step.place, [], after_gap), False
        if turn and acts:
            turn[1].append(position)
    yield from [turn] if turn else ()


@functools.lru_cache(maxsize=64)
def _roles(program: Program) -> list[tuple[bool, bool]]:
    """For each step, whether it shows that its line has run, and whether it has an action.

    A move often has the line of some declaration, and the arithmetic of an address may run long
    before its access.
    """
    accessing = {step.place for step in program.steps if step.access and step.access.counted}

    def shows_line(step: Step) -> bool:
        if step.is_copy or step.opcode.startswith(("cvta", "ld.param")):
            return False
        is_arithmetic = bool(step.results) and step.place not in accessing
        return is_arithmetic or step.handler is scheduling.branch or step.action is not None

    return [(_has_action(step) or shows_line(step), _has_action(step)) for step in program.steps]


def _has_action(step: Step) -> bool:
    if step.access:
        return step.access.counted
    return is_shuffle(step) or _synchronisation(step) is not None


def _synchronisation(step: Step) -> Action | None:
    if step.handler is scheduling.wait_at_barrier:
        return Action("barrier", "across the grid" if step.immediate else "across the block")
    if step.is_warp_barrier and not is_matrix_step(step):
        return Action("barrier", "across the warp")
    if step.opcode.startswith(("membar", "fence")):
        return Action("fence", "for the block" if ".cta" in step.opcode else "for the grid")
    return None


def _actions(history: History, position: int) -> Iterator[Action]:
    step = history.step(position)
    if action := _synchronisation(step):
        yield action
    elif is_shuffle(step):
        given, got = history.arguments(position)[0], history.results(position)[0]
        texts = [history.text(step.arguments[0], bits, 4) for bits in (given, got)]
        lane = history.source_lane(position)
        yield Action("shuffle", f"gives {texts[0]}, and gets {texts[1]} from lane {lane}")
    elif step.opcode.startswith("mbarrier"):
        name = next(history.elements(position)).name
        yield Action("barrier", f"{step.opcode.split('.')[1].replace('_', ' ')} on {name}")
    else:
        yield from _accesses(history, position)


def _is_bookkeeping(history: History, position: int) -> bool:
    """Whether an access is to memory that the compiler uses in the place of registers."""
    address = history.address(position)
    if not is_private(address):
        return False
    if addresses.slot_of(address) == addresses.STACK_SLOT:
        return True
    array = array_at(history.run, history.indices[position], address)
    return not array or not array.shape


def _accesses(history: History, position: int) -> Iterator[Action]:
    step = history.step(position)
    for element in history.elements(position):
        exists = _exists(history.run, element.span.address)
        if operation := atomic_operation(step):
            pairs = zip(itertools.repeat(step.results[0]), history.arguments(position)[1:])
            operands = ", ".join(history.text(row, bits, element.span.size) for row, bits in pairs)
            held = f"which held {element.value}" if exists else "which is out of bounds"
            yield Action("atomic", f"{operation}({operands}) on {element.name}, {held}")
        else:
            outcome = f" = {element.value}" if exists else ", which is out of bounds"
            yield Action("load" if step.results else "store", element.name + outcome)


def _exists(run: Run, address: int) -> bool:
    if allocation := run.memory.nearest(address):
        return 0 <= address - allocation.start < allocation.size
    variable = run.layout.variables.get(addresses.slot_of(address))
    return variable is not None and 0 <= address - addresses.start_of(variable.slot) < variable.size
