"""Tensor cores, through `wmma`.

PTX does not say which lane holds which element of a fragment, so the layout here is the virtual
GPU's own. Loads and stores become ordinary ones, and are checked and counted as such. They and the
product order the warp's memory accesses as `__syncwarp` does.
"""

import functools
import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warpgrade.device.ptx.syntax import TYPE_BYTES, Address, Group, Instruction, Operand
from warpgrade.device.virtual.instructions.table import Opcode, flatten, lowering
from warpgrade.device.virtual.instructions.whole_warp import sync_lanes
from warpgrade.device.virtual.ir.builder import Builder
from warpgrade.device.virtual.ir.costs import MEMORY, Cost
from warpgrade.device.virtual.ir.steps import Row, Special, Unsupported
from warpgrade.device.virtual.machine.state import WARP
from warpgrade.device.virtual.runtime.run import WarpContext

_SHAPES = ("m16n16k16", "m8n32k16", "m32n8k16", "m16n16k8")
_DTYPES = {
    "f16": "f2",
    "bf16": "u2",
    "tf32": "f4",
    "f32": "f4",
    "s8": "i1",
    "u8": "u1",
    "s32": "i4",
}
_VECTORS = {1: "", 2: ".v2", 4: ".v4"}
_SLOWDOWN = {"s8": 0.5, "u8": 0.5, "tf32": 2, "f64": 16}
"""The time of a multiply-add on an A100's tensor cores, against one in float16."""


@dataclass(frozen=True)
class Fragment:
    """A matrix of `lines` rows or columns, dealt to the lanes in pieces of up to 16 bytes."""

    lines: int
    length: int
    type: str

    @property
    def line_words(self) -> int:
        return self.length * TYPE_BYTES[self.type] // 4

    @property
    def registers(self) -> int:
        return self.lines * self.line_words // WARP

    @property
    def piece_words(self) -> int:
        return min(4, self.registers, self.line_words)

    @functools.cached_property
    def words(self) -> NDArray[np.intp]:
        """For each register and lane, which word of the matrix it holds."""
        register, lane = np.indices((self.registers, WARP))
        piece = register // self.piece_words * WARP + lane
        column = piece // self.lines * self.piece_words + register % self.piece_words
        return np.asarray(piece % self.lines * self.line_words + column)

    def matrix(self, rows: NDArray[Any]) -> NDArray[Any]:
        """Assemble the registers' words into the matrix, one line for each row of the result."""
        flat = np.empty(self.words.size, rows.dtype)
        flat[self.words] = rows[: self.registers]
        return flat.reshape(self.lines, self.line_words)

    def numbers(self, rows: NDArray[np.uint32]) -> NDArray[np.float64]:
        words = self.matrix(rows & np.uint32(0xFFFFE000) if self.type == "tf32" else rows)
        values = words.view(_DTYPES[self.type])
        if self.type == "bf16":
            values = (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float64)


def _fragment(role: str, shape: str, layout: str, kind: str) -> Fragment:
    if kind not in _DTYPES:
        raise Unsupported(f"fragments of .{kind}")
    m, n, k = map(int, re.findall(r"\d+", shape))
    rows, columns = {"a": (m, k), "b": (k, n)}.get(role, (m, n))
    by_column = layout == "col" and role in "ab"
    return Fragment(columns, rows, kind) if by_column else Fragment(rows, columns, kind)


def _element_address(out: Builder, base: Address, line: Row, pitch: Row, byte: Row) -> Address:
    offset = out.computed("mad.lo.u32", "u32", line, pitch, byte)
    return Address(out.computed("mad.wide.u32", "u64", offset, 1, base.base), base.offset)


def _transfer(out: Builder, op: Opcode, verb: str, operands: tuple[Operand, ...]) -> None:
    role, layout, shape = op.need("a", "b", "c", "d"), op.need("row", "col"), op.need(*_SHAPES)
    space = {"": "", "global": ".global"}.get(op.take("global", "shared", "shared::cta"), ".shared")
    op.finish()
    fragment, size = _fragment(role, shape, layout, op.type), TYPE_BYTES[op.type]
    values, base, *stride = operands if verb == "ld" else (operands[1], operands[0], *operands[2:])
    if not isinstance(base, Address):
        raise Unsupported("these operands")
    crosswise = layout == "col" and role in "cd"
    packed = fragment.lines if crosswise else fragment.length
    pitch = out.computed("mul.lo.u32", "u32", stride[0] if stride else packed, size)
    registers, step = flatten([values]), fragment.piece_words

    def move(kind: str, value: Operand, at: Address) -> None:
        out.assemble(f"{verb}{space}{kind}", *((value, at) if verb == "ld" else (at, value)))

    sync_lanes(out)
    for first in range(0, fragment.registers, step):
        piece = out.computed("add.u32", "u32", Special("%laneid"), first // step * WARP)
        line = out.computed("and.b32", "u32", piece, fragment.lines - 1)
        across = out.computed("shr.u32", "u32", piece, fragment.lines.bit_length() - 1)
        if not crosswise:
            byte = out.computed("mul.lo.u32", "u32", across, 4 * step)
            words = Group(tuple(registers[first : first + step]))
            move(f"{_VECTORS[step]}.b32", words, _element_address(out, base, line, pitch, byte))
            continue
        byte, each = out.computed("mul.lo.u32", "u32", line, size), 4 // size
        for word, register in enumerate(registers[first : first + step]):
            parts = Group(tuple(out.temporary("b32") for _ in range(each)))
            if verb == "st":
                out.assemble("mov.b32", parts, register)
            for index, part in enumerate(parts.items):
                column = out.computed("mad.lo.u32", "u32", across, step * each, word * each + index)
                move(f".b{8 * size}", part, _element_address(out, base, column, pitch, byte))
            if verb == "ld":
                out.assemble("mov.b32", register, parts)
    for spare, original in zip(registers[fragment.registers :], registers * 4, strict=False):
        out.assemble("mov.b32", spare, original)
    sync_lanes(out)


def _multiply(out: Builder, op: Opcode, operands: tuple[Operand, ...]) -> None:
    layouts, shape = (op.need("row", "col"), op.need("row", "col")), op.need(*_SHAPES)
    op.finish()
    kinds = op.types if len(op.types) == 4 else [op.types[0], "f16", "f16", op.types[1]]
    d, a, b, c = (
        _fragment(role, shape, layout, kind)
        for role, layout, kind in zip("dabc", ("row", *layouts, "row"), kinds, strict=True)
    )
    a_rows, b_rows, c_rows = (
        [out.argument(item, "b32") for item in flatten([group])[: fragment.registers]]
        for group, fragment in zip(operands[1:], (a, b, c), strict=True)
    )
    d_rows = [out.result(item, "b32") for item in flatten(operands[:1])]
    counts = [len(rows) for rows in (d_rows, a_rows, b_rows, c_rows)]
    if counts != [fragment.registers for fragment in (d, a, b, c)]:
        raise ValueError

    def product(left: NDArray[Any], right: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        return left.T if layouts[0] == "col" else left, right.T if layouts[1] == "col" else right

    def origins(context: WarpContext, fragment: Fragment, rows: list[Row]) -> NDArray[Any]:
        words = fragment.matrix(np.array([context.origins(row) for row in rows]))
        return words.repeat(4 // TYPE_BYTES[fragment.type], axis=1)

    def action(context: WarpContext) -> None:
        # Linking may have put constants in place of registers, as for an accumulator of zeros.
        given = iter(context.step.arguments)
        a_rows, b_rows, c_rows = ([next(given) for _ in range(f.registers)] for f in (a, b, c))
        left, right = product(a.numbers(context.rows(a_rows)), b.numbers(context.rows(b_rows)))
        with np.errstate(all="ignore"):
            total = np.einsum("ik,kj->ij", left, right) + c.numbers(context.rows(c_rows))
            result = (total.astype(np.int64) if d.type == "s32" else total).astype(_DTYPES[d.type])
        if context.warp.tainted:
            left, right = product(origins(context, a, a_rows), origins(context, b, b_rows))
            tainted = np.maximum.outer(left.max(axis=1), right.max(axis=0))
            tainted = np.maximum(tainted, origins(context, c, c_rows)).reshape(d.words.size, -1)
            for row, lanes in zip(d_rows, tainted.max(axis=1)[d.words], strict=True):
                context.set_origins(row, lanes)
        for row, words in zip(d_rows, result.ravel().view(np.uint32)[d.words], strict=True):
            context.row(row)[:] = words

    sync_lanes(out)
    out.run_in_python(action, d_rows, [*a_rows, *b_rows, *c_rows])


def multiply_adds(op: Opcode) -> int:
    """Those of the whole warp, by the opcode's shape."""
    shape = re.search(r"m(\d{1,3})n(\d{1,3})k(\d{1,3})", op.text)
    return math.prod(map(int, shape.groups())) if shape else 0


def tensor_share(op: Opcode) -> float:
    """A product's time, against that of 16 x 16 x 16 in float16. Its second type is that of A."""
    return multiply_adds(op) / 16**3 * _SLOWDOWN.get("".join(op.types[1:2]), 1)


def _cost(op: Opcode) -> Cost:
    if not op.take("mma"):
        return MEMORY
    share = tensor_share(op)
    # An estimate: a card runs it as two instructions of half the size, which overlap.
    cost = Cost.of("tensor", cycles=18 + 14 * share, other=1 - share, tensor=share)
    return cost.with_flops(2 * multiply_adds(op) // WARP)


@lowering("wmma", cost=_cost)
def warp_matrix(out: Builder, op: Opcode, instruction: Instruction) -> None:
    verb = op.need("load", "store", "mma")
    op.ignore("sync", "aligned")
    if verb == "mma":
        _multiply(out, op, instruction.operands)
    else:
        _transfer(out, op, "ld" if verb == "load" else "st", instruction.operands)
