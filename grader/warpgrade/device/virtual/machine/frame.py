"""How handlers are written: a `Frame` gives emitted code its warp, instruction and operands."""

import functools
from collections.abc import Callable

from warpgrade.device.virtual.jit.flow import call_at, jump_to, once, when
from warpgrade.device.virtual.jit.memory import Array, Struct, load, store
from warpgrade.device.virtual.jit.types import BOOL, U32, Type
from warpgrade.device.virtual.jit.units import Unit, shared
from warpgrade.device.virtual.jit.values import Operand, Value, mask_to_bools, select, vector
from warpgrade.device.virtual.machine.state import ALL_LANES, WARP, Event, Instruction, Warp


def lane_numbers() -> Value:
    return vector(range(WARP), U32)


def stored_as(kind: Type) -> Type:
    """The type in which a row holds `kind`: 32 or 64 bits a lane. A predicate's row is one mask."""
    return kind if kind.bits >= 32 else Type(kind.kind, 32)


class Frame:
    """One warp at one instruction. Operands are numbered from 0, results first."""

    def __init__(self, warp: Value, instruction: Value) -> None:
        self.warp = Struct(Warp, warp)
        self.instruction = Struct(Instruction, instruction)

    @property
    def machine(self) -> Struct:
        machine: Struct = self.warp.machine
        return machine

    def row(self, operand: Value | int) -> Value:
        offset: Value = self.instruction.operands[operand]
        return self.warp.address + offset

    def read(self, operand: Value | int, kind: Type) -> Value:
        if kind == BOOL:
            return load(self.row(operand), U32)
        return load(self.row(operand), stored_as(kind).times(WARP)).to(kind)

    def lanes(self, operand: Value | int, kind: Type) -> Array:
        """An operand's row as an array, for access to single lanes."""
        return Array(self.row(operand), stored_as(kind), WARP)

    def write(self, operand: int, values: Value, mask: Value) -> None:
        row, values = self.row(operand), values.to(stored_as(values.type)).broadcast(WARP)
        with once() as cases:
            with when(mask == ALL_LANES):
                store(row, values)
                cases.stop()
            store(row, select(mask_to_bools(mask), values, load(row, values.type)))

    def write_predicate(self, operand: int, bits: Value, mask: Value) -> None:
        row = self.row(operand)
        store(row, (bits & mask) | (load(row, U32) & ~mask))

    def call(self, unit: Unit, *arguments: Operand) -> Value:
        return unit(self.warp.address, self.instruction.address, *arguments)

    def call_host(self, event: Event, *details: Operand) -> Value:
        """Emit a call to the Python handler of `event`, with up to four details."""
        padded = (*details, 0, 0, 0, 0)[:4]
        return call_at(
            self.machine.host, event, self.warp.address, self.instruction.address, *padded
        )

    def tail_call(self, unit: Unit) -> None:
        jump_to(unit.address(), self.warp.address, self.instruction.address)

    def go_to(self, index: Value) -> None:
        self._dispatch(self.machine.program.offset_by(index))

    def go_to_next(self) -> None:
        self._dispatch(self.instruction.offset_by(1))

    def _dispatch(self, target: Struct) -> None:
        jump_to(target.handlers[self.warp.tainted], self.warp.address, target.address)


def handler(name: str, body: Callable[[Frame], None]) -> Unit:
    """Make a unit that runs `body` and then, unless `body` has jumped, the next instruction."""

    def emit(warp: Value, instruction: Value) -> None:
        frame = Frame(warp, instruction)
        body(frame)
        frame.go_to_next()

    return Unit(name, 2, emit)


def fixed_handler(body: Callable[[Frame], None]) -> Unit:
    """Decorate a handler that has only one variant."""
    return shared(handler(f"warpgrade.{body.__name__}", body))


def subroutine(extra: int = 0) -> Callable[[Callable[..., None]], Unit]:
    """Decorate a unit for `Frame.call`. Its body takes a frame and `extra` more 64-bit values."""

    def define(body: Callable[..., None]) -> Unit:
        @functools.wraps(body)
        def emit(warp: Value, instruction: Value, *arguments: Value) -> None:
            body(Frame(warp, instruction), *arguments)

        return shared(Unit(f"warpgrade.{body.__name__}", 2 + extra, emit))

    return define
