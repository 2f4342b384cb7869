"""Follows values that the host sent, to see whether any ends up in an output.

They are tainted as garbage is. An address or a comparison drops the taint, so a value that only
steers leaves none behind.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from warpgrade.device.ptx.syntax import Register
from warpgrade.device.replay.steering import WORD_BYTES
from warpgrade.device.virtual.detectors.base import Detector
from warpgrade.device.virtual.detectors.taint import NUMBERS
from warpgrade.device.virtual.ir.steps import Argument, TaintRule
from warpgrade.device.virtual.machine.addresses import PARAMETER_SLOT
from warpgrade.device.virtual.machine.state import ROW_ALIGNMENT
from warpgrade.device.virtual.runtime.memory import Bytes
from warpgrade.device.virtual.runtime.run import Gpu, Run
from warpgrade.protocol import commands as cmd

_NUMBERS = NUMBERS[:-17:-1]
"""The last origins, since those of garbage are given out from the first."""


class HostValues(Detector):
    def __init__(self, gpu: Gpu) -> None:
        super().__init__(gpu)
        self._offsets: Sequence[int] = ()
        self._number = 0
        self._rules: dict[int, int] = {}

    def follow(
        self,
        commands: Sequence[cmd.Command[Any]],
        execute: Callable[[cmd.Command[Any]], object],
        sent: Mapping[int, Sequence[int]],
        outputs: Sequence[cmd.Span],
        downloads: Collection[int],
    ) -> int | None:
        """Run the commands, and return the index of one whose `sent` words reach an output."""
        first_at = {commands[index].origin: index for index in sorted(sent, reverse=True)}
        numbers = {at: _NUMBERS[turn % len(_NUMBERS)] for turn, at in enumerate(first_at)}
        reached: set[int] = set()
        for index, command in enumerate(commands):
            self._offsets, self._number = sent.get(index, ()), numbers.get(command.origin, 0)
            execute(command)
            if self._offsets and isinstance(command, cmd.Upload | cmd.Fill):
                self._taint_written(command)
            elif index in downloads and isinstance(command, cmd.Download):
                reached.update(np.unique(self._taint(command.address, command.size)).tolist())
        for span in outputs:
            reached.update(np.unique(self._taint(span.address, span.size)).tolist())
        return next((first_at[at] for at, number in numbers.items() if number in reached), None)

    def before_run(self, run: Run) -> None:
        program, offsets = run.program, self._offsets
        tainted = [
            at // ROW_ALIGNMENT
            for row, at in program.rows.items()
            if isinstance(row, Argument)
            and any(row.offset - WORD_BYTES < it < row.offset + row.size for it in offsets)
        ]
        self._rows = np.array(tainted, np.uint32)
        machine = run.machine
        machine.tainted_rows, machine.tainted_row_count = self._rows.ctypes.data, len(tainted)
        machine.row_origin = self._number
        run.layout.taint_parameters(
            [it + n for it in offsets for n in range(WORD_BYTES)], self._number
        )
        run.memory.regions[PARAMETER_SLOT].dirty = bool(offsets)
        for index, step in enumerate(program.steps):
            if step.results and all(_is_predicate(row) for row in step.results):
                self._rules[index] = program.instructions[index].taint_rule
                program.instructions[index].taint_rule = TaintRule.INDICES

    def after_run(self, run: Run) -> None:
        run.machine.tainted_row_count = 0
        run.layout.taint_parameters([], 0)
        while self._rules:
            index, rule = self._rules.popitem()
            run.program.instructions[index].taint_rule = rule

    def _taint_written(self, command: cmd.Upload | cmd.Fill) -> None:
        if isinstance(command, cmd.Fill):
            self._taint(command.address, len(command.pattern) * command.count)[:] = self._number
        else:
            written = self._taint(command.address, len(command.data))
            for offset in self._offsets:
                written[offset : offset + WORD_BYTES] = self._number
        if allocation := self.gpu.memory.nearest(command.address):
            allocation.region.dirty = 1

    def _taint(self, address: int, size: int) -> Bytes:
        if not (allocation := self.gpu.memory.nearest(address)):
            return np.zeros(0, np.uint8)
        return allocation.taint[max(address - allocation.start, 0) :][:size]


def _is_predicate(row: object) -> bool:
    return isinstance(row, Register) and row.type == "pred"
