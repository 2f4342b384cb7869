"""Tensor cores, through `mma.sync`, whose fragments have the layouts that PTX fixes.

All its shapes are built of one pattern. The four lanes of *quad* `q` hold row `q` of A, column `q`
of B and row `q` of C and D, in equal parts. The same register of the same member of a quad holds
the same positions along k in A and in B. A product of 16 rows is two of 8, and one step does each.
"""

import functools
import operator
from dataclasses import dataclass

from warpgrade.device.ptx.syntax import TYPE_BYTES, Instruction, Operand
from warpgrade.device.virtual.detectors.taint import set_taint, taint_of
from warpgrade.device.virtual.instructions.table import Opcode, flatten, lowering
from warpgrade.device.virtual.instructions.tensor import multiply_adds, tensor_share
from warpgrade.device.virtual.instructions.whole_warp import gather_warp
from warpgrade.device.virtual.ir.builder import Builder
from warpgrade.device.virtual.ir.costs import Cost
from warpgrade.device.virtual.ir.steps import TaintRule, Unsupported
from warpgrade.device.virtual.jit.flow import when
from warpgrade.device.virtual.jit.formats import decode, encode
from warpgrade.device.virtual.jit.types import F32, F64, S32, S64, U32, Type
from warpgrade.device.virtual.jit.units import Unit
from warpgrade.device.virtual.jit.values import (
    Value,
    intrinsic,
    mask_to_bools,
    maximum,
    minimum,
    rounding,
    select,
)
from warpgrade.device.virtual.machine.frame import Frame, handler
from warpgrade.device.virtual.machine.state import WARP

_QUAD = 4
_BYTES = ("s8", "u8")
_SHAPES = {
    "f16": {"m16n8k8": 1, "m16n8k16": 2},
    "bf16": {"m16n8k8": 1, "m16n8k16": 2},
    "tf32": {"m16n8k4": 1, "m16n8k8": 2},
    **{kind: {"m8n8k16": 1, "m16n8k16": 1, "m16n8k32": 2} for kind in _BYTES},
    "f64": {"m8n8k4": 1},
}
"""For each type of A and B, its shapes, and how many registers B has in each."""
_TYPES = (
    ("f16", "f16", "f16", "f16"),
    *(("f32", kind, kind, "f32") for kind in ("f16", "bf16", "tf32")),
    *(("s32", a, b, "s32") for a in _BYTES for b in _BYTES),
    ("f64", "f64", "f64", "f64"),
)
"""Of D, A, B and C."""
_TF32_BITS = 0xFFFFE000


@dataclass(frozen=True)
class Product:
    """One step: 8 rows of D = A * B + C. Its operands are the registers of each, in that order."""

    a: str
    b: str
    sums: str
    depth: int
    """The number of registers of A, and of B."""
    rounding: str = "rn"
    saturates: bool = False

    @property
    def width(self) -> int:
        """The number of registers of C, and of D. A lane holds two elements of each."""
        return 1 if self.sums == "f16" else 2

    @property
    def operands(self) -> tuple[range, range, range]:
        """The numbers of the operands that hold A, B and C."""
        a, b, c = (self.width + self.depth * index for index in range(3))
        return range(a, b), range(b, c), range(c, c + self.width)


def _elements(frame: Frame, operands: range, kind: str) -> list[Value]:
    """Each lane's elements of a fragment, as doubles or as 32-bit integers. Both are exact."""
    if kind in ("f64", "s32"):
        return [frame.read(operand, F64 if kind == "f64" else S32) for operand in operands]
    words = [frame.read(operand, U32) for operand in operands]
    parts = [word >> shift for word in words for shift in range(0, 32, 8 * TYPE_BYTES[kind])]
    if kind in _BYTES:
        return [part.to(Type(kind[0], 8)).to(S32) for part in parts]
    if kind in ("f16", "bf16"):
        return [decode(part, kind).to(F64) for part in parts]
    return [(part & _TF32_BITS if kind == "tf32" else part).view(F32).to(F64) for part in parts]


def _of_row(values: Value, member: int) -> Value:
    """Give each lane what one member of its own quad holds of A."""
    return values.shuffled([lane - lane % _QUAD + member for lane in range(WARP)])


def _of_column(values: Value, member: int, element: int) -> Value:
    """Give each lane what one member of a quad holds of the column of its `element` of D."""
    return values.shuffled(
        [(2 * (lane % _QUAD) + element) * _QUAD + member for lane in range(WARP)]
    )


def _sums(frame: Frame, product: Product) -> list[Value]:
    """Each lane's two elements of D, before they are rounded or saturated."""
    kinds = product.a, product.b, product.sums
    a, b, c = (_elements(frame, *pair) for pair in zip(product.operands, kinds, strict=True))
    # A dot product of bytes fits in 32 bits, so only the addition of C needs more.
    totals = [value * 0 for value in c] if product.sums == "s32" else list(c)
    is_fused = product.sums == "f64"  # Products of the narrower types are exact in a double.
    for left, right in zip(a, b, strict=True):
        for member in range(_QUAD):
            row = _of_row(left, member)
            for element, total in enumerate(totals):
                column = _of_column(right, member, element)
                totals[element] = (
                    intrinsic("fma", row, column, total) if is_fused else row * column + total
                )
    if product.sums == "s32":
        return [total.to(S64) + given for total, given in zip(totals, c, strict=True)]
    return totals


def _registers(product: Product, sums: list[Value]) -> list[Value]:
    if product.sums == "f16":
        return [encode(sums[0], "f16") | encode(sums[1], "f16") << 16]
    if product.saturates:
        sums = [minimum(maximum(total, -(2**31)), 2**31 - 1) for total in sums]
    return [total.to({"f32": F32, "f64": F64, "s32": S32}[product.sums]) for total in sums]


def _pass_taint(frame: Frame, product: Product) -> None:
    """An element of D is garbage if any of its row of A or its column of B is, or its own of C."""
    taints = [[taint_of(frame, operand) for operand in each] for each in product.operands]
    origins = (select(it.lanes != 0, it.origin, 0) for each in taints for it in each)
    origin = functools.reduce(maximum, origins) | 1  # An odd origin has been computed with.
    a, b = (
        mask_to_bools(functools.reduce(operator.or_, (it.lanes for it in each)))
        for each in taints[:2]
    )
    spoilt = [taint.lanes for taint in taints[2]]
    for element in range(2):
        for member in range(_QUAD):
            reached = _of_row(a, member) | _of_column(b, member, element)
            spoilt[element % product.width] |= reached.mask()
    for result, lanes in enumerate(spoilt):
        set_taint(taint_of(frame, result), lanes & frame.warp.mask, origin, frame.warp.mask)


@functools.cache
def product_handler(product: Product) -> Unit:
    def body(frame: Frame) -> None:
        with when(frame.warp.tainted, rarely=True):
            _pass_taint(frame, product)
        with rounding(product.rounding):
            for result, values in enumerate(_registers(product, _sums(frame, product))):
                frame.write(result, values, frame.warp.mask)

    return handler(".".join(["ptx.mma", *map(str, vars(product).values())]), body)


def _parse(op: Opcode) -> tuple[Product, int]:
    """The product of each step, and the number of steps."""
    if op.take("sp", "sp::ordered_metadata"):
        raise Unsupported("sparse matrices")
    if tuple(op.types) not in _TYPES:
        raise Unsupported("these types")
    sums, a, b, _ = op.types
    if not (shape := op.take(*_SHAPES[a])):
        raise Unsupported(f"this shape with .{a}")
    if ".row.col." not in op.text:
        raise Unsupported("any layout but .row.col")
    op.ignore("sync", "aligned", "row", "col")
    mode = op.take("rn", "rz", "rm", "rp") if sums == "f64" else ""
    saturates = sums == "s32" and bool(op.take("satfinite"))
    op.finish()
    product = Product(a, b, sums, _SHAPES[a][shape], mode or "rn", saturates)
    return product, 2 if shape.startswith("m16") else 1


def _cost(op: Opcode) -> Cost:
    """One machine instruction, which takes a share of the time of a 16 x 16 x 16 product."""
    share = tensor_share(op)
    # On an A100, 17.7 cycles for a share of 1/4 and 24.7 for 1/2: Sun et al., "Dissecting Tensor
    # Cores via Microbenchmarks", table 3. Other shares extend that line.
    cost = Cost.of("tensor", cycles=11 + 28 * share, other=1 - share, tensor=share)
    return cost.with_flops(2 * multiply_adds(op) // WARP)


def _fragment(group: Operand, registers: int) -> list[Operand]:
    if len(items := flatten([group])) != registers:
        raise ValueError
    return items


@lowering("mma", cost=_cost)
def multiply_accumulate(out: Builder, op: Opcode, instruction: Instruction) -> None:
    product, steps = _parse(op)
    width, depth = product.width, product.depth
    sizes = width * steps, depth * steps, depth, width * steps
    d, a, b, c = (_fragment(*pair) for pair in zip(instruction.operands, sizes, strict=True))
    factor = "f64" if product.a == "f64" else "b32"
    total = "b32" if product.sums == "f16" else product.sums
    # The first step must not overwrite what the second has yet to read.
    overlaps = steps > 1 and not set(d[:width]).isdisjoint([*a, *b, *c[width:]])
    targets = [out.temporary(total) for _ in d] if overlaps else d
    gather_warp(out)
    for step in range(steps):
        rows = slice(step * width, (step + 1) * width)
        arguments = [out.argument(item, factor) for item in (*a[step::steps], *b)]
        arguments += [out.argument(item, total) for item in c[rows]]
        results = [out.result(item, total) for item in targets[rows]]
        out.emit(product_handler(product), results, arguments, rule=TaintRule.OWN)
    if overlaps:
        for register, temporary in zip(d, targets, strict=True):
            out.assemble("mov.b32", register, temporary)
