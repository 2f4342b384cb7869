"""Integer arithmetic."""

import operator
from collections.abc import Callable

from warpgrade.device.ptx.syntax import Instruction, Register
from warpgrade.device.virtual.instructions.table import (
    INTEGERS,
    SIGNED,
    Formula,
    Opcode,
    apply_formula,
    cost_by_type,
    formula,
    integer_cost,
    lane_type,
    lowering,
    uniform,
)
from warpgrade.device.virtual.ir.builder import Builder
from warpgrade.device.virtual.ir.costs import INTEGER, Cost
from warpgrade.device.virtual.jit.types import F64, S64, U32, Type
from warpgrade.device.virtual.jit.values import Value, intrinsic, maximum, minimum, select

_CARRY = Register("~carry", "u32")

# Multiplications, and the carries of 64-bit additions, run on the float32 pipe.
_MULTIPLY = Cost.of("integer", cycles=4, float32=1)
_WIDE_MULTIPLY = Cost.of("integer", cycles=10, float32=3)
_WIDE_ADD = Cost.of("integer", cycles=6, integer=1, float32=0.5)
_DIVIDE = Cost.of("integer", cycles=120, integer=10, float32=7, special=3)
_WIDE_DIVIDE = Cost.of("integer", cycles=300, integer=34, float32=38, special=3)


def _widened(value: Value) -> Value:
    return value.to(Type(value.type.kind, 2 * value.type.bits))


def _product(part: str, a: Value, b: Value) -> Value:
    if part == "lo":
        return a * b
    whole = _widened(a) * _widened(b)
    return whole if part == "wide" else (whole >> a.type.bits).to(a.type)


@formula("add sub", INTEGERS, cost=lambda op: _WIDE_ADD if op.is_wide else INTEGER)
def add(op: Opcode) -> Formula:
    if op.take("sat"):
        return uniform(op, 2, lambda a, b: intrinsic(f"s{op.name}.sat", a, b))
    return uniform(op, 2, getattr(operator, op.name))


@formula("mul mad", INTEGERS, cost=lambda op: _WIDE_MULTIPLY if op.is_wide else _MULTIPLY)
def multiply(op: Opcode) -> Formula:
    part, kind = op.need("lo", "hi", "wide"), op.type
    result = f"{kind[0]}{2 * int(kind[1:])}" if part == "wide" else kind
    if op.name == "mul":
        return Formula((result,), (kind, kind), lambda a, b: _product(part, a, b))
    return Formula((result,), (kind, kind, result), lambda a, b, c: _product(part, a, b) + c)


@formula("mul24 mad24", ("s32", "u32"), cost=integer_cost)
def multiply_24_bits(op: Opcode) -> Formula:
    shift = 16 if op.need("lo", "hi") == "hi" else 0

    def compute(a: Value, b: Value, c: Value | int = 0) -> Value:
        return (_widened(a << 8 >> 8) * _widened(b << 8 >> 8) >> shift).to(a.type) + c

    return uniform(op, 2 if op.name == "mul24" else 3, compute)


@formula("div rem", INTEGERS, cost=lambda op: _WIDE_DIVIDE if op.is_wide else _DIVIDE)
def divide(op: Opcode) -> Formula:
    """PTX does not define division by zero. Here it gives all ones, and does not trap."""

    def compute(a: Value, b: Value) -> Value:
        negates = (b == -1) & (op.type in SIGNED)
        safe = select((b == 0) | negates, 1, b)
        # Doubles hold 32-bit quotients exactly, and the processor divides them many at a time.
        quotient = a / safe if a.type.bits == 64 else (a.to(F64) / safe.to(F64)).truncated(S64)
        quotient = select(negates, -a, quotient.to(a.type))
        return select(b == 0, -1, quotient if op.name == "div" else a - quotient * b)

    return uniform(op, 2, compute)


@formula("min max", INTEGERS, cost=integer_cost)
def extreme(op: Opcode) -> Formula:
    return uniform(op, 2, minimum if op.name == "min" else maximum)


@formula("neg", SIGNED, cost=integer_cost)
def negate(op: Opcode) -> Formula:
    return uniform(op, 1, operator.neg)


@formula("abs", SIGNED, cost=integer_cost)
def magnitude(op: Opcode) -> Formula:
    return uniform(op, 1, lambda a: maximum(a, -a))


@formula("sad", INTEGERS, cost=integer_cost)
def sum_of_differences(op: Opcode) -> Formula:
    return uniform(op, 3, lambda a, b, c: c + maximum(a, b) - minimum(a, b))


@formula("dp4a dp2a", ("s32", "u32"), cost=cost_by_type)
def dot_product(op: Opcode) -> Formula:
    terms = int(op.name[2])
    skipped = 2 if terms == 2 and op.need("lo", "hi") == "hi" else 0

    def piece(value: Value, index: int, bits: int) -> Value:
        return (value << 32 - bits * (index + 1) >> 32 - bits).to(U32)

    def compute(a: Value, b: Value, total: Value) -> Value:
        for term in range(terms):
            total += piece(a, term, 32 // terms) * piece(b, skipped + term, 8)
        return total

    return Formula(("u32",), (op.types[0], op.types[1], "u32"), compute)


@formula("carrying", ("s32", "u32", "s64", "u64"), cost=integer_cost)
def carrying(op: Opcode) -> Formula:
    """Addition, subtraction or multiply-add, with a carry in and a carry out."""
    name = op.need("add", "sub", "mad")
    part = op.need("lo", "hi") if name == "mad" else ""
    unsigned = Type("u", lane_type(op.type).bits)
    combine: Callable[[Value, Value], Value] = operator.sub if name == "sub" else operator.add

    def compute(*values: Value) -> tuple[Value, Value]:
        *factors, addend, carry = values
        first = (_product(part, *factors) if part else factors[0]).to(unsigned)
        partial = combine(first, addend.to(unsigned))
        total = combine(partial, carry)
        if name == "sub":
            return total, (partial > first) | (total > partial)
        return total, (partial < first) | (total < partial)

    return Formula((op.type, "u32"), (*(op.type,) * (3 if part else 2), "u32"), compute)


@lowering("add sub mad addc subc madc", cost=integer_cost)
def maybe_carrying(out: Builder, op: Opcode, instruction: Instruction) -> None:
    """Use the internal `carrying` formula if there is a carry, and otherwise the plain one."""
    carry_in, carry_out = op.name.endswith("c"), op.take("cc")
    if not carry_in and not carry_out:
        apply_formula(out, op.text, instruction.operands)
        return
    result, *arguments = instruction.operands
    rest = op.text.removeprefix(op.name).replace(".cc", "")
    sink = _CARRY if carry_out else out.temporary("u32")
    out.assemble(
        f"carrying.{op.name[:3]}{rest}", result, sink, *arguments, _CARRY if carry_in else 0
    )
