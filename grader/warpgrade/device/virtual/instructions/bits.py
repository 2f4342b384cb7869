"""Logic, shifts and bit fields."""

import operator

from warpgrade.device.virtual.instructions.table import (
    BITS,
    INTEGERS,
    Formula,
    Opcode,
    formula,
    integer_cost,
    uniform,
)
from warpgrade.device.virtual.ir.costs import FUSED_INTEGER
from warpgrade.device.virtual.ir.steps import TaintRule
from warpgrade.device.virtual.jit.types import S32, U32, U64, Type
from warpgrade.device.virtual.jit.values import (
    Value,
    constant,
    intrinsic,
    leading_zeros,
    minimum,
    popcount,
    select,
)

_WORDS = ("s32", "u32", "s64", "u64")


def _left(value: Value, count: Value) -> Value:
    """Shift left. A count of the width or more gives 0 in PTX, but is undefined in LLVM."""
    bits = value.type.bits
    return select(count >= bits, 0, value << (count & bits - 1).to(value.type))


def _right(value: Value, count: Value) -> Value:
    bits = value.type.bits
    shifted = value >> minimum(count, bits - 1).to(value.type)
    return shifted if value.type.kind == "s" else select(count >= bits, 0, shifted)


def _low_ones(count: Value, kind: Type) -> Value:
    return ~_left(constant(-1, kind), count)


@formula("and or xor", (*BITS, "pred"), cost=integer_cost)
def logic(op: Opcode) -> Formula:
    rule = TaintRule[op.name.upper()] if op.type == "pred" and op.name != "xor" else TaintRule.MIX
    return Formula((op.type,), (op.type,) * 2, getattr(operator, f"__{op.name}__"), rule)


@formula("not", (*BITS, "pred"), cost=integer_cost)
def complement(op: Opcode) -> Formula:
    return uniform(op, 1, operator.invert)


@formula("cnot", BITS, cost=integer_cost)
def logical_not(op: Opcode) -> Formula:
    return uniform(op, 1, lambda a: a == 0)


@formula("lop3", ("b32",), cost=integer_cost)
def truth_table(op: Opcode) -> Formula:
    def compute(a: Value, b: Value, c: Value, table: Value) -> Value:
        result = constant(0, a.type)
        for row in range(8):
            term = (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
            result |= term & -(table >> row & 1)
        return result

    return uniform(op, 4, compute)


@formula("shl", (*BITS, *INTEGERS), cost=FUSED_INTEGER)
@formula("shr", (*BITS, *INTEGERS), cost=integer_cost)
def shift(op: Opcode) -> Formula:
    return Formula((op.type,), (op.type, "u32"), _left if op.name == "shl" else _right)


@formula("shf", ("b32",), cost=integer_cost)
def funnel_shift(op: Opcode) -> Formula:
    leftwards, clamps = op.need("l", "r") == "l", op.need("clamp", "wrap") == "clamp"

    def compute(low: Value, high: Value, count: Value) -> Value:
        both, count = high.to(U64) << 32 | low, minimum(count, 32) if clamps else count & 31
        return both << count >> 32 if leftwards else both >> count

    return uniform(op, 3, compute)


@formula("popc clz", ("b32", "b64"), cost=integer_cost)
def count_bits(op: Opcode) -> Formula:
    return Formula(("u32",), (op.type,), popcount if op.name == "popc" else leading_zeros)


@formula("brev", ("b32", "b64"), cost=integer_cost)
def reverse_bits(op: Opcode) -> Formula:
    return uniform(op, 1, lambda a: intrinsic("bitreverse", a))


@formula("bfind", _WORDS, cost=integer_cost)
def find_highest_bit(op: Opcode) -> Formula:
    as_shift = op.take("shiftamt")

    def compute(a: Value) -> Value:
        magnitude = select(a < 0, ~a, a)
        zeros = leading_zeros(magnitude).to(U32)
        return select(magnitude == 0, -1, zeros if as_shift else -zeros + (a.type.bits - 1))

    return Formula(("u32",), (op.type,), compute)


@formula("bfe", _WORDS, cost=integer_cost)
def extract_field(op: Opcode) -> Formula:
    def compute(a: Value, position: Value, length: Value) -> Value:
        position, length = position & 255, length & 255
        field, kept = _right(a, position), _low_ones(length, a.type)
        negative = (_right(field, length - 1) & 1 != 0) & (length != 0) & (a.type.kind == "s")
        return select(negative, field | ~kept, field & kept)

    return Formula((op.type,), (op.type, "u32", "u32"), compute)


@formula("bfi", ("b32", "b64"), cost=integer_cost)
def insert_field(op: Opcode) -> Formula:
    def compute(field: Value, into: Value, position: Value, length: Value) -> Value:
        replaced = _left(_low_ones(length & 255, into.type), position & 255)
        return (into & ~replaced) | (_left(field, position & 255) & replaced)

    return Formula((op.type,), (op.type, op.type, "u32", "u32"), compute)


@formula("bmsk", ("b32",), cost=integer_cost)
def bit_mask(op: Opcode) -> Formula:
    kept = 31 if op.need("clamp", "wrap") == "wrap" else -1
    return uniform(op, 2, lambda start, width: _left(_low_ones(width & kept, U32), start & kept))


@formula("szext", ("s32", "u32"), cost=integer_cost)
def extend_low_bits(op: Opcode) -> Formula:
    kept = 31 if op.need("clamp", "wrap") == "wrap" else -1

    def compute(a: Value, width: Value) -> Value:
        spare = -minimum(width & kept, 32) + 32
        return _right(_left(a, spare), spare)

    return Formula((op.type,), (op.type, "u32"), compute)


@formula("fns", ("b32",), cost=integer_cost)
def find_nth_set_bit(op: Opcode) -> Formula:
    def compute(mask: Value, base: Value, offset: Value) -> Value:
        offset, found = offset.to(S32), constant(-1, mask.type)
        for bit in range(32):
            upwards = popcount(mask & (2 ** (bit + 1) - 1) & ~_low_ones(base, mask.type))
            downwards = popcount(mask & -(2**bit) & _low_ones(base + 1, mask.type))
            hit = select(offset > 0, upwards == offset, downwards == -offset)
            hit = select(offset == 0, base == bit, hit) & (mask >> bit & 1 != 0)
            found = select(hit, bit, found)
        return found

    return uniform(op, 3, compute)


@formula("prmt", ("b32",), cost=integer_cost)
def permute_bytes(op: Opcode) -> Formula:
    def compute(a: Value, b: Value, selectors: Value) -> Value:
        both, result = b.to(U64) << 32 | a, constant(0, a.type)
        for place in range(4):
            selector = selectors >> 4 * place
            byte = (both >> (selector & 7) * 8).to(U32) & 255
            result |= select(selector & 8 != 0, (byte >> 7) * 255, byte) << 8 * place
        return result

    return uniform(op, 3, compute)
