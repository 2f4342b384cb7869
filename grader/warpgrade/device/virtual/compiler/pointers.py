"""Follows the addresses of shared and local variables, to speed up a checked build of C++.

Such a build keeps arrays in local memory, and names no state space in most of its accesses.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable

from warpgrade.device.virtual.ir.paths import reachable
from warpgrade.device.virtual.ir.program import Storage
from warpgrade.device.virtual.ir.steps import BasicBlock, Constant, Row
from warpgrade.device.virtual.machine.addresses import DYNAMIC_SHARED_SLOT, slot_of
from warpgrade.device.virtual.machine.state import Space


class Pointers:
    def __init__(self, blocks: list[BasicBlock], storage: Storage) -> None:
        self._storage = storage
        self._accesses = [step for block in blocks for step in block.steps if step.access]
        self._outputs: dict[Row, list[Row]] = defaultdict(list)
        self._escaped: set[Row] = set()
        """What is stored to memory or given to Python, and so cannot be followed."""
        self._constants: dict[int, set[Row]] = defaultdict(set)
        for step in (step for block in blocks for step in block.steps):
            if step.access or step.action:
                self._escaped.update(step.arguments[bool(step.access) :])
            for row in step.arguments:
                if isinstance(row, Constant):
                    self._constants[slot_of(row.bits)].add(row)
                if not step.access:
                    self._outputs[row] += (it for it in step.results if it.type != "pred")

    def _into(self, slots: Iterable[int]) -> set[Row] | None:
        """The rows that may point into these slots, or None if any may."""
        rows = reachable((row for slot in slots for row in self._constants[slot]), self._outputs)
        return rows if self._escaped.isdisjoint(rows) else None

    def mark_unshared(self) -> None:
        """A write that may be to shared memory makes the race detector watch every read near it."""
        slots = (variable.slot for variable in self._storage.of(Space.SHARED))
        shared = self._into((DYNAMIC_SHARED_SLOT, *slots))
        for step in self._accesses:
            if shared is not None and step.access and step.arguments[0] not in shared:
                step.access = dataclasses.replace(step.access, may_be_shared=False)

    def interleave_locals(self) -> None:
        """Interleave the lanes' copies of each local variable whose accesses are all known.

        Lanes mostly use the same index, and an access is then one run of bytes, not a gather.
        """
        for key, variable in self._storage.variables.items():
            if variable.space == Space.LOCAL and (rows := self._into([variable.slot])):
                accesses = (step.access for step in self._accesses if step.arguments[0] in rows)
                widest = max((access.width for access in accesses if access), default=0)
                if widest and variable.size % widest == 0:
                    self._storage.variables[key] = dataclasses.replace(variable, piece_bytes=widest)
