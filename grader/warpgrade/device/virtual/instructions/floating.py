"""Floating-point arithmetic, in every precision.

The `.approx` instructions give the correctly rounded result or one within an ulp of it, which is
inside the error that PTX allows them but not bit for bit what a card gives.
"""

import operator
from collections.abc import Callable

from warpgrade.device.virtual.instructions.table import (
    FLOATS,
    HALVES,
    CostRule,
    Formula,
    Opcode,
    cost_by_type,
    formula,
    uniform,
)
from warpgrade.device.virtual.ir.costs import Cost
from warpgrade.device.virtual.jit import formats
from warpgrade.device.virtual.jit.types import F64, U32
from warpgrade.device.virtual.jit.values import Value, constant, intrinsic, select

_ALL_FLOATS = (*FLOATS, *HALVES)
_FUNCTIONS = {"sin": "sin", "cos": "cos", "lg2": "log2", "ex2": "exp2", "tanh": "tanh"}

_APPROXIMATE = Cost.of("special", cycles=22, special=1, float32=1)
# An exact quotient or root is an approximate one, refined by several more instructions.
_REFINED = Cost.of("special", cycles=50, other=2, special=1, float32=5, integer=1)
_REFINED_FLOAT64 = Cost.of("float64", cycles=110, other=2, special=1, float64=8, integer=4)


def _with_flops(flops: int, cost: Callable[[Opcode], Cost] = cost_by_type) -> CostRule:
    """Add FLOPs to a cost. They count twice for a type that packs two numbers."""
    return lambda op: cost(op).with_flops(flops * (2 if op.text.endswith("x2") else 1))


def _quotient_cost(op: Opcode) -> Cost:
    if op.is_wide:
        return _REFINED_FLOAT64
    return _APPROXIMATE if op.take("approx", "full") else _REFINED


def on_halves(name: str, compute: Callable[..., Value], *packed: Value) -> Value:
    """Apply a function of doubles to each number in values of a half-precision type."""
    form, shifts = formats.parts(name)
    result = constant(0, U32.times(packed[0].type.lanes))
    for shift in shifts:
        value = compute(*(formats.decode(each >> shift, form).to(F64) for each in packed))
        result |= formats.encode(value, form) << shift
    return result


def _arithmetic(op: Opcode, arity: int, compute: Callable[..., Value]) -> Formula:
    """A formula with the modifiers that floating-point instructions share."""
    is_half, form = op.type in HALVES, formats.parts(op.type)[0]
    mode = op.take("rn") if is_half else op.take("rn", "rz", "rm", "rp")
    flushes, saturates, rectifies = op.take("ftz"), op.take("sat"), op.take("relu")

    def modified(*values: Value) -> Value:
        result = compute(*(formats.flushed(value, form) if flushes else value for value in values))
        if flushes:
            result = formats.flushed(formats.rounded(result, form) if is_half else result, form)
        if rectifies:
            result = select(result < 0.0, 0.0, result)
        return formats.saturated(result) if saturates else result

    if is_half:
        return uniform(op, arity, lambda *packed: on_halves(op.type, modified, *packed))
    return Formula((op.type,), (op.type,) * arity, modified, rounding=mode or "rn")


def _reciprocal(value: Value) -> Value:
    return constant(1.0, value.type) / value


@formula("add sub mul", _ALL_FLOATS, cost=_with_flops(1))
def basic(op: Opcode) -> Formula:
    return _arithmetic(op, 2, getattr(operator, op.name))


@formula("fma mad", _ALL_FLOATS, cost=_with_flops(2))
def fused(op: Opcode) -> Formula:
    if op.type in HALVES:
        return _arithmetic(op, 3, formats.fused_for_halves)
    return _arithmetic(op, 3, lambda a, b, c: intrinsic("fma", a, b, c))


@formula("div", FLOATS, cost=_with_flops(1, _quotient_cost))
def divide(op: Opcode) -> Formula:
    if op.take("approx", "full") != "approx":
        return _arithmetic(op, 2, operator.truediv)
    # A card multiplies by the reciprocal, which is zero for the very largest divisors.
    return _arithmetic(
        op,
        2,
        lambda a, b: select(formats.magnitude(b) > 2.0**126, a * (_reciprocal(b) * 0.0), a / b),
    )


@formula("rcp sqrt rsqrt", FLOATS, cost=_with_flops(1, _quotient_cost))
def root_or_reciprocal(op: Opcode) -> Formula:
    op.take("approx")

    def compute(a: Value) -> Value:
        if op.name == "rsqrt":
            return _reciprocal(intrinsic("sqrt", a.to(F64))).to(a.type)
        return _reciprocal(a) if op.name == "rcp" else intrinsic("sqrt", a)

    return _arithmetic(op, 1, compute)


@formula(" ".join(_FUNCTIONS), ("f32", *HALVES), cost=_with_flops(1, lambda op: _APPROXIMATE))
def transcendental(op: Opcode) -> Formula:
    op.need("approx")
    return _arithmetic(op, 1, lambda a: intrinsic(_FUNCTIONS[op.name], a))


@formula("neg abs", _ALL_FLOATS, cost=cost_by_type)
def sign(op: Opcode) -> Formula:
    return _arithmetic(op, 1, operator.neg if op.name == "neg" else formats.magnitude)


@formula("min max", _ALL_FLOATS, cost=cost_by_type)
def extreme(op: Opcode) -> Formula:
    name = f"{op.name}imum" if op.take("NaN") else f"{op.name}imumnum"
    return _arithmetic(op, 2, lambda a, b: intrinsic(name, a, b))


@formula("copysign", FLOATS, cost=cost_by_type)
def copy_sign(op: Opcode) -> Formula:
    return uniform(op, 2, lambda a, b: formats.with_sign_of(b, a))


@formula("testp", FLOATS, cost=cost_by_type)
def classify(op: Opcode) -> Formula:
    smallest, infinity = 2.0 ** formats.FORMATS[op.type].lowest_exponent, float("inf")
    tests: dict[str, Callable[[Value], Value]] = {
        "finite": lambda size: size < infinity,
        "infinite": lambda size: size == infinity,
        "number": lambda size: size == size,
        "notanumber": formats.is_nan,
        "normal": lambda size: ((size >= smallest) & (size < infinity)) | (size == 0.0),
        "subnormal": lambda size: (size < smallest) & (size > 0.0),
    }
    test = tests[op.need(*tests)]
    return Formula(("pred",), (op.type,), lambda a: test(formats.magnitude(a)).mask())
