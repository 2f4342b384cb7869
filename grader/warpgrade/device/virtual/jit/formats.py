"""Floating-point formats that the processor has no arithmetic for, and flushing and clamping.

Half-precision numbers are widened to doubles, computed there and rounded once at the end.
"""

from dataclasses import dataclass

from warpgrade.device.virtual.jit.types import F32, F64, U16, U32, U64
from warpgrade.device.virtual.jit.values import Value, constant, intrinsic, maximum, minimum, select

INTEGRAL = {"rn": "roundeven", "rz": "trunc", "rm": "floor", "rp": "ceil", "rna": "round"}
_CANONICAL_NAN = 0x7FFF
_HALF_TO_SINGLE = 2.0**112


@dataclass(frozen=True)
class Format:
    fraction_bits: int
    lowest_exponent: int

    @property
    def largest(self) -> float:
        return (2 - 2.0**-self.fraction_bits) * 2.0 ** (1 - self.lowest_exponent)


FORMATS = {
    "f16": Format(10, -14),
    "bf16": Format(7, -126),
    "tf32": Format(10, -126),
    "f32": Format(23, -126),
    "f64": Format(52, -1022),
}


def is_nan(value: Value) -> Value:
    return value != value


def magnitude(value: Value) -> Value:
    return intrinsic("fabs", value)


def with_sign_of(size: Value | float, sign: Value) -> Value:
    size = size if isinstance(size, Value) else constant(size, sign.type)
    return intrinsic("copysign", size, sign)


def flushed(value: Value, name: str) -> Value:
    """Replace the numbers that are subnormal in the named format with zeros."""
    tiny = magnitude(value) < 2.0 ** FORMATS[name].lowest_exponent
    return select(tiny, with_sign_of(0.0, value), value)


def saturated(value: Value) -> Value:
    """Clamp to the range 0 to 1. NaN becomes 0."""
    return select(value > 0.0, select(value < 1.0, value, 1.0), 0.0)


def rounded(value: Value, name: str, mode: str = "rn") -> Value:
    """Round a double to a narrower format, in the given direction. The result is still a double."""
    target = FORMATS[name]
    exponent = minimum(maximum(value.view(U64) >> 52 & 2047, target.lowest_exponent + 1023), 2046)
    step = exponent - target.fraction_bits
    units = intrinsic(INTEGRAL[mode], value * ((-step + 2046) << 52).view(F64))
    result = units * (step << 52).view(F64)
    stays_finite = {"rz": value == value, "rm": value > 0.0, "rp": value < 0.0}.get(mode)
    limit = constant(float("inf"), value.type)
    if stays_finite is not None:
        limit = select(stays_finite & (magnitude(value) < limit), target.largest, limit)
    return select(magnitude(result) > target.largest, with_sign_of(limit, value), result)


def decode(bits: Value, name: str) -> Value:
    """Convert the `f16` or `bf16` in the low 16 bits to a float32, which is always exact."""
    bits = bits.to(U16).to(U32)
    if name == "bf16":
        return (bits << 16).view(F32)
    size = (bits & 0x7FFF) << 13
    finite = (size.view(F32) * _HALF_TO_SINGLE).view(U32)
    size = select(bits & 0x7C00 == 0x7C00, size | 0x7F800000, finite)
    return (size | (bits & 0x8000) << 16).view(F32)


def encode(value: Value, name: str, mode: str = "rn") -> Value:
    """Round a float to `f16` or `bf16`, and return its 16 bits."""
    single = rounded(value.to(F64), name, mode).to(F32)
    bits = single.view(U32) >> 16
    if name == "f16":
        size = (magnitude(single) * (1 / _HALF_TO_SINGLE)).view(U32) >> 13
        bits = bits & 0x8000 | minimum(size, 0x7C00)
    return select(is_nan(single), _CANONICAL_NAN, bits)


def fused_for_halves(a: Value, b: Value, c: Value) -> Value:
    """Compute `a * b + c` in doubles, rounded to odd so that a second rounding is still correct."""
    product = a * b
    total = product + c
    share = total - product
    error = (product - (total - share)) + (c - share)
    bits = total.view(U64)
    nudged = select((error > 0.0) == (total > 0.0), bits + 1, bits - 1)
    return select((magnitude(error) > 0.0) & (bits & 1 == 0), nudged, bits).view(F64)


def parts(name: str) -> tuple[str, range]:
    """The format of a half-precision type, and the shift of each number packed in it."""
    return name.removesuffix("x2"), range(0, 32 if name.endswith("x2") else 16, 16)
