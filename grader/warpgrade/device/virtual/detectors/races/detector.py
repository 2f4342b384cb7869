"""Reports the conflicts that nothing orders, as errors or, if they prove harmless, as advice."""

import ctypes
import dataclasses
import functools
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from warpgrade.device.virtual.detectors.base import Detector, EventHandler, Rerun
from warpgrade.device.virtual.detectors.damage import array_keys, follows_bad_load, note_damage
from warpgrade.device.virtual.detectors.races.contests import TABLE_BYTES
from warpgrade.device.virtual.detectors.races.fences import Fences, SyncPoint
from warpgrade.device.virtual.detectors.races.handovers import Handovers
from warpgrade.device.virtual.detectors.races.records import AccessRecord, steps_at
from warpgrade.device.virtual.detectors.races.repairs import repair_for
from warpgrade.device.virtual.detectors.races.review import Excuse, Review
from warpgrade.device.virtual.detectors.races.sides import Race, Side
from warpgrade.device.virtual.ir.paths import Paths
from warpgrade.device.virtual.ir.program import RESERVED_SHARED, Program
from warpgrade.device.virtual.ir.roots import address_roots
from warpgrade.device.virtual.ir.steps import Argument, Constant, Row, Step
from warpgrade.device.virtual.machine.state import WARP, AccessKind, Event
from warpgrade.device.virtual.runtime.log import Clues
from warpgrade.device.virtual.runtime.memory import Allocation, Bytes, zeros
from warpgrade.device.virtual.runtime.run import Gpu, Run, WarpContext
from warpgrade.device.virtual.runtime.slots import argument_bits
from warpgrade.findings import Finding, finding_at

_MAX_REVIEWED_SITES = 16
_MAX_LOOKUPS = 256


@dataclass(frozen=True)
class _Suspect:
    """A race of a read, which has been reported as an error but may prove harmless."""

    site: int
    finding: Finding
    description: str
    meets_copy: bool
    """A review does not see when a copy completes, so it can excuse only a dropped value."""


class Races(Detector):
    def __init__(self, gpu: Gpu) -> None:
        super().__init__(gpu)
        self._pointers: weakref.WeakKeyDictionary[Program, _Pointers] = weakref.WeakKeyDictionary()

    # Most runs need neither, so these two are made on first use in each.

    @functools.cached_property
    def _handovers(self) -> Handovers:
        return Handovers(Paths(self._run.program))

    @functools.cached_property
    def _fences(self) -> Fences:
        return Fences(self._run)

    def event_handlers(self) -> Mapping[Event, EventHandler]:
        return {
            Event.CONFLICT: self._on_conflict,
            Event.STRONG_ACCESS: lambda *details: self._fences.strong_access(*details),
            Event.FENCE: lambda *details: self._fences.fence(*details),
        }

    def before_run(self, run: Run) -> None:
        machine = run.machine
        self._run = run
        vars(self).pop("_handovers", None)
        vars(self).pop("_fences", None)
        self._sites: dict[int, list[Step]] = {}
        self._suspects: list[_Suspect] = []
        self._repeats: dict[int, tuple[Finding, Clues]] = {}
        """By site, races of what may be only a spare thread's read. A review decides on them."""
        self._ordered_pairs: set[tuple[int, int, bool]] = set()
        self._is_advised = False
        self._contests: Bytes | None = None
        machine.contests = machine.contest_count = 0
        # Reads of an allocation that the launch cannot write need no check.
        watched = _allocations(run, run.program.written_pointers)
        machine.watch = 0 if watched is None else machine.launch
        for allocation in watched or ():
            allocation.region.watched = machine.launch
        self._review = self._prepare_review(run, watched) if run.settings.checks else None
        if run.settings.checks:
            self._mark_atomics(run)

    def _mark_atomics(self, run: Run) -> None:
        """An allocation that only atomics use needs no check."""
        pointers, machine = self._pointers_of(run.program), run.machine
        if pointers.updated and (others := _allocations(run, pointers.others)) is not None:
            for allocation in (_allocations(run, pointers.updated) or frozenset()) - others:
                allocation.region.only_atomics = machine.launch

    def _pointers_of(self, program: Program) -> "_Pointers":
        if (pointers := self._pointers.get(program)) is None:
            pointers = self._pointers[program] = _Pointers(program)
        return pointers

    def _prepare_review(self, run: Run, watched: frozenset[Allocation] | None) -> Review:
        read = _allocations(run, self._pointers_of(run.program).read)
        live = run.memory.live.values()
        return Review(
            run, set(live) if read is None else read, live if watched is None else watched
        )

    def after_run(self, run: Run) -> None:
        note_damage(run)

    def review(self, run: Run, rerun: Rerun) -> None:
        review, self._review = self._review, None
        if not (self._suspects or self._repeats):
            return
        sites = list(dict.fromkeys(suspect.site for suspect in self._suspects))

        def excuse_for(site: int) -> Excuse | None:
            return review.excuse(site, self._handovers.paths, rerun) if review else None

        for site in sites[:_MAX_REVIEWED_SITES]:
            if excuse := excuse_for(site):
                for suspect in (each for each in self._suspects if each.site == site):
                    if excuse == Excuse.DROPPED or not suspect.meets_copy:
                        run.log.excuse(suspect.finding, f"{suspect.description} {excuse.value}")
        # A site that also races between blocks has its finding, which is the likelier cause.
        for site, (finding, clues) in self._repeats.items():
            if site not in sites and excuse_for(site) != Excuse.DROPPED:
                run.log.add(finding, clues)

    def _side(self, run: Run, record: AccessRecord) -> Side:
        if record.site not in self._sites:
            self._sites[record.site] = steps_at(run.program, record.site)
        return Side(record, self._sites[record.site])

    def _on_conflict(
        self, context: WarpContext, address: int, cell: int, old_bits: int, new_bits: int
    ) -> bool:
        """Return whether compiled code should note all races between these two sites."""
        run, old, new = context.run, AccessRecord.unpack(old_bits), AccessRecord.unpack(new_bits)
        block, now = run.block_at(old.time), SyncPoint.of(context, 1 << new.thread % WARP)
        same_block = block == now.block
        if same_block and _only_scopes_conflict(old, new):
            return False
        if old.kind == AccessKind.ATOMIC and self._took_last_ticket(run, cell, now):
            return False
        sides = self._side(run, old), self._side(run, new)
        race = Race(context, *sides, address, cell, same_block, self._handovers)
        if not old.is_in_flight and self._fences.orders(old.time, old.thread, block, now):
            self._advise_on_fence(race, block, now)
            self._fences.tell_warp(context)
            return False
        if not _is_within_library(race) and self._report(race, block):
            if self._contests is None:
                self._contests = zeros(TABLE_BYTES)
                run.machine.contests = self._contests.ctypes.data
            return True
        run.program.tallies[context.index].reported = 1
        return False

    def _took_last_ticket(self, run: Run, address: int, now: SyncPoint) -> bool:
        """Whether this access follows a test of the word's latest atomic.

        The atomics on one word form a chain, so the thread that sees the last has seen them all.
        """
        cell = (ctypes.c_uint64 * 3).from_address(address)
        latest = max(cell[2], cell[1], key=lambda bits: AccessRecord.unpack(bits).time)
        ticket = AccessRecord.unpack(latest)
        if ticket.is_block_scoped or ticket.kind not in (AccessKind.POLL, AccessKind.ATOMIC):
            return False
        if not any(map(self._handovers.is_tested, self._side(run, ticket).steps)):
            return False
        if not self._fences.orders(ticket.time, ticket.thread, run.block_at(ticket.time), now):
            return False
        for slot in (1, 2):  # The ticket stands for the rest, and must outlast the next read.
            if AccessRecord.unpack(cell[slot]).kind == AccessKind.ATOMIC:
                cell[slot] = latest
        return True

    def _report(self, race: Race, block: int) -> bool:
        """Report an error, and return whether a review is to look into it."""
        context, run = race.context, race.context.run
        earlier, later = _notes(race, block)
        unordered = "no barrier in between" if race.same_block else "nothing to order them"
        if race.earlier.record.is_in_flight:
            unordered = "the copy still in flight"
        description = (
            f"{context.element_at(race.address)} is {earlier} and {later}, with {unordered}."
        )
        repair = repair_for(race)
        finding = _finding(race, block, f"{description} {repair.text}")
        steps = [*race.earlier.steps, *race.later.steps]
        is_astray = follows_bad_load(run, self._handovers.paths, steps)
        clues = Clues(array_keys(race.address, *steps), repair.cause, is_astray)
        read = min(race.sides, key=lambda side: side.kind)
        is_read = read.kind <= AccessKind.VOLATILE_READ
        if is_read and run.words.program and race.same_block and not race.is_shared:
            self._repeats.setdefault(read.record.site, (finding, clues))
            return True
        run.log.add(finding, clues)
        if not is_read or any(map(self._handovers.spins, read.steps)):
            return False
        if any(side.record.is_block_scoped for side in race.sides) and not race.same_block:
            return False
        meets_copy = any(side.is_copy for side in race.sides)
        self._suspects.append(_Suspect(read.record.site, finding, description, meets_copy))
        return True

    def _advise_on_fence(self, race: Race, block: int, now: SyncPoint) -> None:
        """A lock or a flag has ordered two accesses. See that a fence follows where it is taken."""
        run, old, across_grid = race.context.run, race.earlier.record, not race.same_block
        pair = old.site, race.later.record.site, across_grid
        if self._is_advised or pair in self._ordered_pairs or _is_within_library(race):
            return
        self._ordered_pairs.add(pair)
        taker = self._fences.unfenced_taker(old.time, old.thread, block, now)
        side = race.later
        # In another order the earlier thread would have taken the lock second.
        if not taker:
            side = race.earlier
            taker = self._handovers.lock_held_at(side.steps, unfenced_for_grid=across_grid)
        if not (taker and taker.place and side.line) or (taker.access and taker.access.acquires):
            return
        self._is_advised = True
        what = "takes a lock" if self._handovers.takes_lock(taker) else "reads a flag"
        reach = " that reaches other blocks" if across_grid else ""
        message = (
            f"Line {taker.place.line} {what}, and line {side.line} then uses "
            f"{race.context.element_at(race.address)} with no fence{reach} in between. A GPU may "
            "serve that access early or from an old copy, and so miss the other thread's work. "
            f"Put {run.words.fence} after line {taker.place.line}."
        )
        notes = {"note": "no fence since then", "other_note": what}
        place = side.steps[0].place
        run.report("race", place, message, other=taker.place, severity="advice", **notes)


def _only_scopes_conflict(old: AccessRecord, new: AccessRecord) -> bool:
    is_plain = {AccessKind.READ, AccessKind.WRITE} & {old.kind, new.kind}
    return (old.is_block_scoped or new.is_block_scoped) and not is_plain


def _is_within_library(race: Race) -> bool:
    # Only cooperative groups use this memory, and they count on a shuffle to order it.
    if (array := race.context.array_at(race.address)) and array.name == RESERVED_SHARED.name:
        return True
    # In Triton's sum of products, lanes that hold one partial sum store it to one word, and a fused
    # multiply-add has rounded it differently in each.
    stores = all(side.kind == AccessKind.WRITE and not side.is_copy for side in race.sides)
    if race.words.program and race.is_shared and race.same_warp and stores:
        return True
    return all(side.steps[0].is_in_library for side in race.sides)


def _verb(side: Side) -> str:
    if side.is_copy:
        return "copied asynchronously"
    if side.kind == AccessKind.ATOMIC:
        return "updated atomically"
    return "read" if side.kind < AccessKind.ATOMIC else "written"


def _notes(race: Race, block: int) -> tuple[str, str]:
    context, old, new = race.context, race.earlier.record, race.later.record
    first, second = context.run.thread_name(old.thread, block), context.thread(new.thread % WARP)
    if race.words.program and race.same_block:
        first, second = f"one thread of {first}", "another of its threads"
    return f"{_verb(race.earlier)} by {first}", f"{_verb(race.later)} by {second}"


def _finding(race: Race, block: int, message: str) -> Finding:
    run, (earlier, later) = race.context.run, _notes(race, block)
    other = run.place_of(race.earlier.steps[0])
    finding = finding_at(race.context.place, "race", message, run.title, other)
    return dataclasses.replace(finding, note=later, other_note=earlier)


class _Pointers:
    """For a kernel's accesses to global memory, the arguments and constants behind each address."""

    def __init__(self, program: Program) -> None:
        self.read: set[frozenset[Row]] = set()
        """Of reads and atomics."""
        self.updated: set[frozenset[Row]] = set()
        """Of atomics with the grid's scope, which never conflict with one another."""
        self.others: set[frozenset[Row]] = set()
        for step, roots in address_roots(program.blocks).items():
            if (access := step.access) and access.space in ("", "global"):
                self.read.update([roots] if access.kind <= AccessKind.ATOMIC else ())
                is_safe = step.update and not access.is_block_scoped
                (self.updated if is_safe else self.others).add(roots)


def _allocations(run: Run, pointers: Iterable[frozenset[Row]]) -> frozenset[Allocation] | None:
    """The allocations that these pointers lead into, or None if one could lead anywhere."""
    known, key = run.memory.lookups, (frozenset(pointers), run.launch.parameters)
    found: frozenset[Allocation] | None = known.get(key)
    if found is None:
        found = frozenset()
        for roots in key[0]:
            values = [row.bits for row in roots if isinstance(row, Constant)]
            values += [argument_bits(key[1], row) for row in roots if isinstance(row, Argument)]
            if not (allocations := set(filter(None, map(run.memory.nearest, values)))):
                return None
            found |= allocations
        if len(known) >= _MAX_LOOKUPS:
            known.clear()
        known[key] = found
    return found
