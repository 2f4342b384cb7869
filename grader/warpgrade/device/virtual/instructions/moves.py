"""Moves, packing, and conversions between types and between address spaces.

Generic and specific addresses are equal on the virtual GPU, so converting one is a move.
"""

from dataclasses import replace

from warpgrade.device.ptx.syntax import TYPE_BYTES, Group, Instruction
from warpgrade.device.virtual.instructions.table import (
    BITS,
    FLOATS,
    HALVES,
    INTEGERS,
    Formula,
    Opcode,
    apply_formula,
    formula,
    lane_type,
    lowering,
    uniform,
)
from warpgrade.device.virtual.ir.builder import Builder
from warpgrade.device.virtual.ir.costs import FREE, FUSED_INTEGER, INTEGER, Cost
from warpgrade.device.virtual.ir.steps import Unsupported
from warpgrade.device.virtual.jit import formats
from warpgrade.device.virtual.jit.types import F32, F64, U32, Type
from warpgrade.device.virtual.jit.values import Value, constant, intrinsic, maximum, minimum, select
from warpgrade.device.virtual.machine import addresses

_WHOLE = (*INTEGERS, "s8", "u8")
_SCALAR_HALVES = ("f16", "bf16")

_CONVERT = Cost.of("conversion", cycles=14, special=1)
_CONVERT_FLOATS = Cost.of("conversion", cycles=6, float16=1)
# One instruction that occupies two pipes.
_CONVERT_FLOAT64 = Cost("float64", cycles=18, demand={"issue": 1, "special": 1, "float64": 1})


@formula("mov", TYPE_BYTES, cost=FREE)
def copy(op: Opcode) -> Formula:
    return uniform(op, 1, lambda a: a)


@formula("pack unpack", ("b8", *BITS), cost=FREE)
def packing(op: Opcode) -> Formula:
    whole, piece = op.types
    kind, bits = lane_type(whole), lane_type(piece).bits
    shifts = range(0, kind.bits, bits)

    def pack(*pieces: Value) -> Value:
        result = constant(0, kind)
        for value, shift in zip(pieces, shifts, strict=True):
            result |= value.to(kind) << shift
        return result

    if op.name == "pack":
        return Formula((whole,), (piece,) * len(shifts), pack)
    return Formula((piece,) * len(shifts), (whole,), lambda a: tuple(a >> s for s in shifts))


@lowering("mov", cost=FREE)
def move(out: Builder, op: Opcode, instruction: Instruction) -> None:
    op.finish()
    bits, text = 8 * TYPE_BYTES[op.type], op.text
    for name, operand in zip(("unpack", "pack"), instruction.operands, strict=True):
        if isinstance(operand, Group) and len(operand.items) > 1:
            text = f"{name}.b{bits}.b{bits // len(operand.items)}"
    apply_formula(out, text, instruction.operands)


@lowering("cvta", cost=FREE)
def convert_address(out: Builder, op: Opcode, instruction: Instruction) -> None:
    op.take("to")
    op.need("global", "shared", "shared::cta", "local", "const", "param")
    op.finish()
    out.assemble(f"mov.{op.type}", *instruction.operands)


@lowering("isspacep", cost=INTEGER)
def is_in_space(out: Builder, op: Opcode, instruction: Instruction) -> None:
    slots = {
        "shared": addresses.SHARED_SLOTS,
        "local": addresses.LOCAL_SLOTS,
        "global": range(addresses.NEAR_SLOTS, 2 ** (64 - addresses.NEAR_BITS)),
    }
    space = op.take(*slots)
    op.finish()
    if not space:
        raise Unsupported
    result, address = instruction.operands
    slot = out.computed("shr.u64", "u64", address, addresses.NEAR_BITS)
    within = out.computed("sub.u64", "u64", slot, slots[space].start)
    out.assemble("setp.lt.u64", result, within, len(slots[space]))


def _conversion_cost(op: Opcode) -> Cost:
    if "f64" in op.types:
        is_avoidable = op.text.endswith((".f64.f32", ".f32.f64"))
        return replace(_CONVERT_FLOAT64, in_float32=FREE if is_avoidable else None)
    if not any(kind in ("f32", *HALVES) for kind in op.types):
        return FUSED_INTEGER
    has_integer = any(kind in _WHOLE for kind in op.types)
    is_simple = not has_integer and not op.take("sat", "rni", "rzi", "rmi", "rpi")
    return _CONVERT_FLOATS if is_simple else _CONVERT


def _limits(kind: Type) -> tuple[int, int]:
    lowest = -(2 ** (kind.bits - 1)) if kind.kind == "s" else 0
    return lowest, lowest + 2**kind.bits - 1


@formula("cvt", _WHOLE, cost=_conversion_cost)
def from_integer(op: Opcode) -> Formula:
    result, source = op.types
    target = lane_type(result)
    if result in _WHOLE:
        (low, high), (least, most) = _limits(target), _limits(lane_type(source))
        if op.take("sat"):
            bounds = max(low, least), min(high, most)
            return Formula(
                (result,), (source,), lambda a: minimum(maximum(a, bounds[0]), bounds[1])
            )
        return Formula((result,), (source,), lambda a: a)
    mode = op.need("rn", "rz", "rm", "rp")
    if mode == "rm" and source[0] == "u":
        mode = "rz"  # The same for unsigned input, but avoids a -0 on processors without AVX-512.
    if result in FLOATS:
        return Formula((result,), (source,), lambda a: a.to(target), rounding=mode)
    if result not in _SCALAR_HALVES:
        raise Unsupported

    def to_half(a: Value) -> Value:
        if a.type.bits == 64:
            # Fold the bits that a double would lose into one that it keeps, to round only once.
            large = (a >> 53 != 0) & (a >> 53 != -1)
            a = select(large & (a & 2047 != 0), a & ~2047 | 2048, a)
        return formats.encode(a.to(F64), result, mode)

    return Formula((result,), (source,), to_half)


@formula("cvt", (*FLOATS, *_SCALAR_HALVES), cost=_conversion_cost)
def from_float(op: Opcode) -> Formula:
    result, source = op.types
    form, shifts = formats.parts(result)
    whole = op.take("rni", "rzi", "rmi", "rpi")[:2]
    mode = op.take(*formats.INTEGRAL) or "rn"
    flushes, saturates, rectifies = op.take("ftz"), op.take("sat"), op.take("relu")
    if result not in _WHOLE and form not in formats.FORMATS:
        raise Unsupported

    def convert(a: Value) -> Value:
        a = formats.decode(a, source) if source in _SCALAR_HALVES else a
        a = formats.flushed(a, "f32") if flushes and source == "f32" else a
        a = intrinsic(formats.INTEGRAL[whole], a) if whole else a
        if result in _WHOLE:
            target = lane_type(result)
            not_a_number = 2 ** (target.bits - 1) if source == "f64" or target.bits == 64 else 0
            return select(formats.is_nan(a), not_a_number, a.to(target))
        a = formats.saturated(a) if saturates else a
        a = select(a < 0.0, 0.0, a) if rectifies else a
        if form in _SCALAR_HALVES:
            return formats.encode(a, form, mode)
        if form == "f64":
            return a.to(F64)
        if form == "tf32" or mode != "rn":
            a = formats.rounded(a.to(F64), form, mode)
        a = formats.flushed(a.to(F32), "f32") if flushes else a.to(F32)
        return a.view(U32) if form == "tf32" else a

    if len(shifts) == 2:
        return Formula((result,), (source,) * 2, lambda a, b: convert(a) << 16 | convert(b))
    return Formula((result,), (source,), convert)
