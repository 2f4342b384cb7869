"""Compiled code that records one thread's steps, and finds the last write to some bytes.

A probed run executes a copy of the kernel's instructions, in which some handlers are replaced by
one that takes notes and then jumps to the original. So the kernel is the very one that runs
unprobed, and a run with no probe pays nothing.
"""

import ctypes
import functools
from ctypes import POINTER, c_uint8, c_uint32, c_uint64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warpgrade.device.ptx.syntax import Register
from warpgrade.device.virtual.ir.program import Program
from warpgrade.device.virtual.ir.steps import Row, Step, is_wide
from warpgrade.device.virtual.jit.flow import count, jump_to, when
from warpgrade.device.virtual.jit.memory import Struct, load
from warpgrade.device.virtual.jit.types import U32, U64
from warpgrade.device.virtual.jit.units import library
from warpgrade.device.virtual.jit.values import Value, has_lane, leading_zeros, popcount, select
from warpgrade.device.virtual.machine.frame import Frame, handler
from warpgrade.device.virtual.machine.state import MAX_OPERANDS, WARP, AccessKind, Instruction
from warpgrade.device.virtual.runtime.memory import zeros
from warpgrade.device.virtual.runtime.run import Run

FIRST_RECORDS, LAST_RECORDS = 2**14, 2**18
"""How many of a thread's steps are kept, from its start and from its end."""
_NEVER = 2**64 - 1


class _Record(ctypes.Structure):
    """One step of the followed thread. `operands` may have garbage above each one's width."""

    _fields_ = [("index", c_uint64), ("clock", c_uint64), ("operands", c_uint64 * MAX_OPERANDS)]


class _StepInfo(ctypes.Structure):
    _fields_ = [
        ("handler", c_uint64),
        ("is_write", c_uint8),
        ("lane_bytes", c_uint8 * MAX_OPERANDS),
    ]


class _Notes(ctypes.Structure):
    """It lies just before the copied instructions, which is how compiled code finds it."""

    _fields_ = [
        ("steps", POINTER(_StepInfo)),
        # The clock counts a run's stores and atomics. It is the same in every replay.
        *((name, c_uint64) for name in ("clock", "stop_at")),
        # The followed thread.
        *((name, c_uint64) for name in ("block", "records", "recorded", "latest")),
        *((name, c_uint32) for name in ("first_thread", "lane")),
        # The watched bytes, and their last write.
        *((name, c_uint64) for name in ("start", "end", "only_block", "required_bits")),
        *((name, c_uint64) for name in ("writes", "write_clock", "write_block", "write_thread")),
        *((name, c_uint64) for name in ("write_index", "write_address")),
    ]


def lane_bytes(row: Row) -> int:
    """The distance between two lanes' values in a row. A predicate has one mask for all."""
    if isinstance(row, Register) and row.type == "pred":
        return 0
    return 8 if is_wide(row) else 4


def is_write(step: Step) -> bool:
    return bool(step.access and step.access.counted and step.access.kind >= AccessKind.ATOMIC)


@functools.lru_cache(maxsize=64)
def _step_table(program: Program) -> ctypes.Array[_StepInfo]:
    table = (_StepInfo * len(program.steps))()
    for info, step, instruction in zip(table, program.steps, program.instructions, strict=True):
        info.handler, info.is_write = instruction.handlers[0], is_write(step)
        rows = (*step.results, *step.arguments)[:MAX_OPERANDS]
        info.lane_bytes[: len(rows)] = [lane_bytes(row) for row in rows]
    return table


class Probe:
    """Attach one to a run that is prepared and has not begun."""

    def __init__(self, run: Run, stop_at: int | None = None) -> None:
        """The run returns to Python soon after its clock reaches `stop_at`."""
        self._steps, original = _step_table(run.program), run.program.instructions
        self._memory = zeros(ctypes.sizeof(_Notes) + ctypes.sizeof(original))
        self.notes = _Notes.from_buffer(self._memory.data)
        self.notes.steps, self.notes.block = self._steps, _NEVER
        self.notes.stop_at = _NEVER if stop_at is None else stop_at
        copy = type(original).from_buffer(self._memory.data, ctypes.sizeof(_Notes))
        ctypes.memmove(copy, original, ctypes.sizeof(original))
        words = self._memory[ctypes.sizeof(_Notes) :].view(np.uint64).reshape(len(copy), -1)
        self._handlers = words[:, Instruction.handlers.offset // 8 :][:, :2]
        self._intercept(
            np.frombuffer(memoryview(self._steps), np.dtype(_StepInfo))["is_write"] != 0
        )
        self._run, run.machine.program = run, copy

    def detach(self) -> None:
        self._run.machine.program = self._run.program.instructions

    @property
    def has_stopped(self) -> bool:
        return bool(self.notes.clock >= self.notes.stop_at)

    def watch(self, start: int, size: int, block: int | None, required_bits: int) -> None:
        """Note the writes to these bytes, by one block or by all, of values with these bits set."""
        notes = self.notes
        notes.start, notes.end, notes.required_bits = start, start + size, required_bits
        notes.only_block = _NEVER if block is None else block

    def follow(self, block: int, thread: int) -> None:
        notes = self.notes
        self._records = zeros((FIRST_RECORDS + LAST_RECORDS) * ctypes.sizeof(_Record))
        notes.block, notes.records = block, self._records.ctypes.data
        notes.first_thread, notes.lane = thread - thread % WARP, thread % WARP
        self._intercept(np.ones(len(self._steps), np.bool_))

    def records(self) -> tuple[NDArray[Any], int | None]:
        """The followed thread's steps in order, and the position after any that were lost."""
        records, total = self._records.view(np.dtype(_Record)), self.notes.recorded
        if total <= len(records):
            return records[:total], None
        oldest = FIRST_RECORDS + (total - FIRST_RECORDS) % LAST_RECORDS
        parts = records[:FIRST_RECORDS], records[oldest:], records[FIRST_RECORDS:oldest]
        return np.concatenate(parts), FIRST_RECORDS

    def _intercept(self, chosen: NDArray[np.bool_]) -> None:
        # A tainted warp's own handler ends in a jump to the plain one, so it can stay.
        is_plain = self._handlers == self._handlers[:, :1]
        self._handlers[chosen[:, None] & is_plain] = library().address(_TAKE_NOTES)


# The rest of this file emits compiled code.


def _take_notes(frame: Frame) -> None:
    warp, machine = frame.warp, frame.machine
    notes = Struct(_Notes, machine.program.address - ctypes.sizeof(_Notes))
    info = notes.steps.offset_by(frame.instruction.index)
    in_warp = (warp.block.index == notes.block) & (warp.first_thread == notes.first_thread)
    with when(in_warp & has_lane(warp.mask, notes.lane)):
        with when(notes.latest):
            _finish_record(frame, notes)
        _start_record(frame, notes)
    with when(info.is_write):
        notes.clock += 1
        with when(notes.clock <= notes.stop_at):
            _note_write(frame, notes, info)
        with when(notes.clock >= notes.stop_at, rarely=True):
            machine.granted -= machine.fuel + 1
            machine.fuel = -1
    jump_to(info.handler, warp.address, frame.instruction.address)


def _copy_operand(frame: Frame, notes: Struct, record: Struct, operand: Value) -> None:
    step = notes.steps.offset_by(frame.instruction.index).lane_bytes[operand]
    record.operands[operand] = load(frame.row(operand) + notes.lane * step, U64)


def _start_record(frame: Frame, notes: Struct) -> None:
    number, instruction = notes.recorded, frame.instruction
    wrapped = (number - FIRST_RECORDS) % LAST_RECORDS + FIRST_RECORDS
    record = Struct(_Record, notes.records).offset_by(
        select(number < FIRST_RECORDS, number, wrapped)
    )
    notes.recorded, notes.latest = number + 1, record.address
    record.index, record.clock = instruction.index, notes.clock
    for argument in count(instruction.arguments):
        _copy_operand(frame, notes, record, argument + instruction.results)


def _finish_record(frame: Frame, notes: Struct) -> None:
    """Add the results of the thread's previous step, which are still in their rows."""
    record = Struct(_Record, notes.latest)
    previous = Frame(frame.warp.address, frame.machine.program.offset_by(record.index).address)
    record.clock = notes.clock
    for result in count(previous.instruction.results):
        _copy_operand(previous, notes, record, result)


def _widened(frame: Frame, info: Struct, operand: Value, plus: Value | int = 0) -> Value:
    wide, narrow = frame.read(operand, U64) + plus, (frame.read(operand, U32) + plus).to(U32)
    return select(info.lane_bytes[operand] == 8, wide, narrow)


def _note_write(frame: Frame, notes: Struct, info: Struct) -> None:
    warp, instruction = frame.warp, frame.instruction
    addresses = _widened(frame, info, instruction.results, instruction.immediate)
    values, bits = _widened(frame, info, instruction.results + 1), notes.required_bits
    overlaps = (addresses < notes.end) & (addresses + instruction.width > notes.start)
    lanes = (overlaps & (values & bits == bits)).mask() & warp.mask
    in_block = (notes.only_block == _NEVER) | (notes.only_block == warp.block.index)
    with when((lanes != 0) & in_block, rarely=True):
        lane = leading_zeros(lanes) ^ (WARP - 1)  # The highest lane is the last to write.
        notes.writes += popcount(lanes)
        notes.write_clock, notes.write_index = notes.clock, instruction.index
        notes.write_block, notes.write_thread = warp.block.index, warp.first_thread + lane
        notes.write_address = addresses[lane]


_TAKE_NOTES = handler("warpgrade.take_notes", _take_notes)
