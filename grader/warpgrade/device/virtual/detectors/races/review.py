"""Decides whether the racing reads of a site are harmless, by running the launch again.

The second run taints each value that those reads get, and sees what becomes of it. It also sees
every write that they race with. Memory and the machine are then put back as they were.
"""

import contextlib
import copy
import ctypes
import dataclasses
import functools
import itertools
import math
from collections.abc import Collection, Iterator
from enum import Enum

from warpgrade.device.virtual.detectors.base import EventHandler, Rerun
from warpgrade.device.virtual.detectors.races.contests import MAX_CONTESTS
from warpgrade.device.virtual.detectors.races.fences import Fences
from warpgrade.device.virtual.ir.paths import Paths
from warpgrade.device.virtual.ir.routines import only_computes
from warpgrade.device.virtual.ir.steps import Step, TaintRule
from warpgrade.device.virtual.machine.state import AccessKind, Event, Space, Tally
from warpgrade.device.virtual.runtime.log import FindingLog
from warpgrade.device.virtual.runtime.memory import Allocation, Bytes, zeros
from warpgrade.device.virtual.runtime.run import Run, WarpContext
from warpgrade.protocol.commands import DeviceError

_SAVED_BYTES, _SAVED_BYTES_A_THREAD = 2**22, 2**8
"""The larger of these limits what is saved before a launch, so that saving is never slow."""
_SAVED_BYTES_WITH_REPEATS = 2**28
"""Where the compiler lets threads repeat a load, a right kernel needs the review too."""
_KEPT_BYTES = 2**25
"""Every launch saves into one buffer of this size, since new pages cost more than the copy."""
_ORDERINGS = {"lt", "le", "gt", "ge", "lo", "ls", "hi", "hs", "ltu", "leu", "gtu", "geu"}

Contents = dict[Allocation, tuple[Bytes, Bytes | int]]


class Excuse(Enum):
    """Why a race is only advice. Each value ends the message."""

    DROPPED = (
        "The value that is read is never used, so this does no harm. To be rid of the race, guard "
        "the read as its use is guarded."
    )
    EXTREMUM = (
        "The element is changed only by an atomic minimum or maximum, so the read gets a value "
        "that it once held. That is enough to skip an update that cannot win. If the final value "
        "is needed, read it in a second launch."
    )
    ONE_VALUE = (
        "The read only decides a branch, and every write stores the same value. That is safe if "
        "either outcome is right, as in a search by levels. If only one thread may take the "
        "branch, let an atomic compare-and-swap decide it in place of the read and the write."
    )


class _Harmful(Exception):
    """Ends a second run as soon as no excuse is left."""


@functools.cache
def _kept_buffer() -> Bytes:
    return zeros(_KEPT_BYTES, dense=True)


def _contents(allocations: Collection[Allocation], room: Bytes | None = None) -> Contents:
    """The copies go into `room` as far as they fit."""

    def copy_of(values: Bytes) -> Bytes:
        nonlocal room
        if room is None or room.size < values.size:
            return values.copy()
        part, room = room[: values.size], room[values.size :]
        part[:] = values
        return part

    return {
        each: (copy_of(each.data), copy_of(each.taint) if each.region.dirty else 0)
        for each in allocations
    }


def _restore(contents: Contents) -> None:
    for allocation, (data, taint) in contents.items():
        allocation.write(0, data, taint)


@contextlib.contextmanager
def _preserved(*structures: ctypes.Structure | ctypes.Array[Tally]) -> Iterator[None]:
    saved = [bytes(each) for each in structures]
    try:
        yield
    finally:
        for structure, raw in zip(structures, saved, strict=True):
            ctypes.memmove(ctypes.addressof(structure), raw, len(raw))


class Review:
    def __init__(
        self, run: Run, read: Collection[Allocation], watched: Collection[Allocation]
    ) -> None:
        """Call before the run starts, with the allocations that it may read and may write."""
        self._run, self._read, self._start = run, read, run.machine.time
        self._before: Contents = {}
        if not (updated := [it for it in watched if it in read]):
            return
        threads = math.prod(run.launch.grid) * math.prod(run.launch.block)
        least = _SAVED_BYTES_WITH_REPEATS if run.words.program else _SAVED_BYTES
        limit = max(least, _SAVED_BYTES_A_THREAD * threads)
        updated.sort(key=lambda it: (it.size, it.start))
        totals = itertools.accumulate(each.size for each in updated)
        self._before = _contents(updated[: sum(total <= limit for total in totals)], _kept_buffer())

    def excuse(self, site: int, paths: Paths, rerun: Rerun) -> Excuse | None:
        run, machine = self._run, self._run.machine
        written = [it for it in run.memory.live.values() if it.region.watched == machine.launch]
        is_unsaved = any(it in self._read and it not in self._before for it in written)
        if is_unsaved or machine.contest_count >= MAX_CONTESTS:
            return None
        after, end = _contents(written), machine.time
        again = copy.copy(run)
        again.settings = dataclasses.replace(run.settings, counters=False)
        again.log, again.printed = FindingLog(), []
        evidence = _Evidence(again, paths)
        try:
            with _preserved(machine, run.program.tallies):
                _restore({each: self._before[each] for each in written if each in self._before})
                # Preparing a run advances both by one, and the notes of the first run hold times.
                machine.time, machine.launch = self._start - 1, machine.launch - 1
                machine.followed_site, machine.tracing = site + 1, 0
                rerun(again, evidence.handlers())
                pairs = zip(run.program.steps, run.program.tallies, strict=True)
                met_again = any(tally.reported and _is_load(step) for step, tally in pairs)
                return evidence.excuse() if met_again and machine.time == end else None
        except (_Harmful, DeviceError):
            return None
        finally:
            _restore(after)


class _Evidence:
    """What a second run has shown of the followed reads, and of the writes that they race with."""

    def __init__(self, run: Run, paths: Paths) -> None:
        self._fences, self._paths = Fences(run), paths
        self._excuses = list(Excuse)
        """Those that still hold, the best first."""
        self._value: tuple[int, ...] | None = None
        self._is_extremum: dict[Step, bool] = {}

    def excuse(self) -> Excuse:
        return self._excuses[0]

    def handlers(self) -> dict[Event, EventHandler]:
        return {
            Event.STRONG_ACCESS: self._fences.strong_access,
            Event.FENCE: self._fences.fence,
            Event.CONFLICT: self._on_write,
            Event.USED_UNWRITTEN: self._on_use,
            Event.RUN_ACTION: self._on_action,
        }

    def _rule_out(self, *excuses: Excuse) -> None:
        self._excuses = [each for each in self._excuses if each not in excuses]
        if not self._excuses:
            raise _Harmful

    def _on_use(self, context: WarpContext, *_: int) -> None:
        if context.run.words.program and only_computes(context.run.program, context.step):
            return
        self._rule_out(Excuse.DROPPED)
        if not self._paths.is_branch(context.step):
            self._rule_out(Excuse.ONE_VALUE)

    def _on_action(self, context: WarpContext, *_: int) -> None:
        """Taint is not followed into Python, as for a print, so take it that the value is used."""
        assert context.step.action
        if context.warp.tainted:
            self._on_use(context)
        context.step.action(context)

    def _on_write(self, context: WarpContext, lane: int, space: int, *_: int) -> None:
        step = context.step
        if space != Space.GLOBAL:
            self._rule_out(Excuse.EXTREMUM, Excuse.ONE_VALUE)
        if step not in self._is_extremum:
            self._is_extremum[step] = _is_extremum(step, self._paths)
        if not self._is_extremum[step]:
            self._rule_out(Excuse.EXTREMUM)
        assert step.access
        stored, bits = step.arguments[1 + (step.update == "cas") :], 8 * step.access.element_bytes
        value = tuple(int(context.row(row)[lane]) % 2**bits for row in stored)
        self._value = self._value or value
        if value != self._value or step.update not in ("", "exch", "cas", "or", "and"):
            self._rule_out(Excuse.ONE_VALUE)
        context.run.program.tallies[context.index].reported = Excuse.ONE_VALUE not in self._excuses
        context.block.python_calls -= 1  # The first run kept to its budget without this call.


def _is_load(step: Step) -> bool:
    return step.access is not None and step.access.kind < AccessKind.ATOMIC


def _is_extremum(step: Step, paths: Paths) -> bool:
    """Whether it is an atomic minimum or maximum. For floats, that is a loop of compare-and-swap.

    Such a loop compares the old value with its own, and does no arithmetic on the way to the swap.
    """
    if step.update != "cas":
        return step.update in ("min", "max")

    def compares(use: Step) -> bool:
        name, *modifiers = use.opcode.split(".")
        return name in ("min", "max") or (name == "setp" and not _ORDERINGS.isdisjoint(modifiers))

    def computes(use: Step) -> bool:
        moves = use.is_copy or use.rule == TaintRule.SELECT or use.opcode.startswith(("mov", "cvt"))
        return not (moves or compares(use) or use.opcode.startswith("setp"))

    uses = paths.uses(step, until=computes)
    arithmetic = (use for use in uses if computes(use) and not use.access)
    feeds_swap = any(step in paths.uses(use) for use in arithmetic)
    return any(map(compares, uses)) and not feeds_swap
