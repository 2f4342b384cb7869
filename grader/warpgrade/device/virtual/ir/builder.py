"""The builder through which an instruction's lowering emits steps and basic blocks."""

import itertools
import struct
from collections.abc import Callable
from typing import Any, Protocol

from warpgrade.device.ptx import syntax as ptx
from warpgrade.device.virtual.ir.costs import FREE, INTEGER
from warpgrade.device.virtual.ir.steps import (
    BasicBlock,
    Constant,
    Indexing,
    Row,
    Step,
    TaintRule,
    Unsupported,
    is_wide,
)
from warpgrade.device.virtual.jit.units import Unit
from warpgrade.device.virtual.machine.frame import Frame, fixed_handler
from warpgrade.device.virtual.machine.state import MAX_OPERANDS, Event
from warpgrade.findings import Place


@fixed_handler
def run_action(frame: Frame) -> None:
    frame.call_host(Event.RUN_ACTION)


class Scope(Protocol):
    """The function that is being lowered."""

    def lower(self, instruction: ptx.Instruction) -> None: ...

    def symbol(self, symbol: ptx.Symbol) -> tuple[Row, int]:
        """Return a row and an offset whose sum is the symbol's value."""

    def argument_offset(self, operand: ptx.Operand) -> int | None:
        """The offset of an address in the kernel's parameters, or None if it is not there."""

    def label(self, operand: ptx.Operand) -> BasicBlock: ...

    def call(self, target: ptx.Operand, results: ptx.Group, arguments: ptx.Group) -> None: ...

    def leave(self) -> None: ...


def literal_bits(literal: ptx.Literal, kind: str) -> int:
    value = literal.value
    if kind == "pred":
        return 2**32 - 1 if value else 0
    if kind in ("f32", "f64") and literal.width != 8 * ptx.TYPE_BYTES[kind]:
        if literal.width:
            raw = int(value).to_bytes(literal.width // 8, "little")
            (value,) = struct.unpack("<f" if literal.width == 32 else "<d", raw)
        return int.from_bytes(struct.pack("<f" if kind == "f32" else "<d", value), "little")
    if isinstance(value, float):
        raise Unsupported(f"a decimal literal of type .{kind}")
    return value % (1 << max(8 * ptx.TYPE_BYTES[kind], 32))


class Builder:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.block = BasicBlock()
        self.opcode, self.cost = "", INTEGER
        self.place: Place | None = None
        self.indexing: Indexing | None = None
        """The latest index mark, which belongs to the next access."""
        self.refused: set[str] = set()
        self._numbers = itertools.count()
        self._deferred: list[ptx.Instruction] = []

    def temporary(self, kind: str) -> ptx.Register:
        return ptx.Register(f"~{next(self._numbers)}", kind)

    def assemble(self, opcode: str, *operands: Any) -> None:
        """Lower a simpler instruction as part of the current one. Operands may be rows."""
        pending, self._deferred = self._deferred, []
        given = tuple(ptx.Literal(item) if isinstance(item, int) else item for item in operands)
        self.scope.lower(ptx.Instruction(opcode, given))
        self._deferred = pending

    def computed(self, opcode: str, kind: str, *operands: Any) -> ptx.Register:
        """Assemble an instruction into a new temporary register, and return that register."""
        result = self.temporary(kind)
        self.assemble(opcode, result, *operands)
        return result

    def argument(self, operand: ptx.Operand | Row, kind: str) -> Row:
        """Turn an operand into a row that is as wide as the PTX type `kind`."""
        wide = ptx.TYPE_BYTES[kind] == 8
        if isinstance(operand, ptx.Literal):
            return Constant(literal_bits(operand, kind), wide)
        if isinstance(operand, ptx.Negated):
            return self.computed("not.pred", "pred", operand.predicate)
        if isinstance(operand, ptx.Address | ptx.Group):
            raise Unsupported("these operands")
        row, offset = (
            self.scope.symbol(operand) if isinstance(operand, ptx.Symbol) else (operand, 0)
        )
        if isinstance(row, Constant):
            return Constant((row.bits + offset) % 2 ** (64 if wide else 32), wide)
        if offset:
            row = self.computed("add.u32", "u32", row, offset)
        if is_wide(row) != wide:
            return self.computed(*(("cvt.u64.u32", "u64") if wide else ("cvt.u32.u64", "u32")), row)
        return row

    def result(self, operand: ptx.Operand, kind: str) -> ptx.Register:
        """The register to which a step should write a result of the PTX type `kind`.

        Loads and conversions may name a register that is wider than their type. The step then
        writes a temporary, which is extended into that register afterwards.
        """
        if operand == ptx.Symbol("_"):
            return self.temporary(kind)
        if not isinstance(operand, ptx.Register) or (
            ptx.TYPE_BYTES[kind] == 8 and not is_wide(operand)
        ):
            raise Unsupported("these operands")
        if is_wide(operand) and ptx.TYPE_BYTES[kind] < 8:
            narrow, sign = self.temporary("b32"), "s" if kind[0] == "s" else "u"
            self._deferred.append(ptx.Instruction(f"cvt.{sign}64.{sign}32", (operand, narrow)))
            return narrow
        return operand

    def address(self, operand: ptx.Operand) -> tuple[Row, int]:
        if not isinstance(operand, ptx.Address):
            raise Unsupported("these operands")
        base = operand.base
        if isinstance(base, ptx.Symbol):
            row, offset = self.scope.symbol(base)
            return row, offset + operand.offset
        return self.argument(base, "u64") if isinstance(base, ptx.Literal) else base, operand.offset

    def emit(
        self, handler: Unit, results: list[ptx.Register], arguments: list[Row], **more: Any
    ) -> None:
        step = Step(
            handler,
            results,
            arguments,
            opcode=self.opcode,
            cost=self.cost,
            place=self.place,
            **more,
        )
        if step.action is None and len(results) + len(arguments) > MAX_OPERANDS:
            raise Unsupported("so many operands")
        if step.access and step.access.counted:
            step.indexing, self.indexing = self.indexing, None
        self.block.steps.append(step)
        pending, self._deferred = self._deferred, []
        for instruction in pending:
            self.scope.lower(instruction)

    def emit_note(self, handler: Unit, arguments: list[Row], immediate: int = 0) -> None:
        """Emit a step that only keeps a detector's notes, and so takes no modelled time."""
        self.emit(handler, [], arguments, immediate=immediate, rule=TaintRule.OWN)
        self.block.steps[-1].cost = FREE

    def discard_deferred(self) -> None:
        self._deferred = []

    def run_in_python(
        self,
        action: Callable[[Any], None],
        results: list[ptx.Register] | None = None,
        arguments: list[Row] | None = None,
    ) -> None:
        """Emit a step that calls `action` with a `WarpContext`."""
        self.emit(run_action, results or [], arguments or [], action=action, rule=TaintRule.OWN)

    def end_block(
        self, *successors: BasicBlock, condition: Row | None = None, then: BasicBlock | None = None
    ) -> None:
        """End the current basic block, and continue in `then`.

        The default is the last successor after a conditional branch, and otherwise a new block.
        """
        self.block.successors = list(successors)
        self.block.condition = condition
        self.block.place = self.place
        self.block = then or (successors[-1] if condition else BasicBlock())
