"""Comparison and selection."""

import operator
from collections.abc import Callable

from warpgrade.device.virtual.instructions import table
from warpgrade.device.virtual.ir.steps import TaintRule
from warpgrade.device.virtual.jit import formats
from warpgrade.device.virtual.jit.values import Value, constant, mask_to_bools, select

Test = Callable[[Value, Value], Value]

_ORDER: dict[str, Test] = {name: getattr(operator, name) for name in ("eq", "lt", "le", "gt", "ge")}
_INTEGER_TESTS: dict[str, Test] = {
    **_ORDER,
    "ne": operator.ne,
    **{"lo": operator.lt, "ls": operator.le, "hi": operator.gt, "hs": operator.ge},
}
_FLOAT_TESTS: dict[str, Test] = {
    **_ORDER,
    "ne": lambda a, b: (a < b) | (a > b),
    "equ": lambda a, b: ~((a < b) | (a > b)),
    "neu": operator.ne,
    "ltu": lambda a, b: ~(a >= b),
    "leu": lambda a, b: ~(a > b),
    "gtu": lambda a, b: ~(a <= b),
    "geu": lambda a, b: ~(a < b),
    "num": lambda a, b: (a == a) & (b == b),
    "nan": lambda a, b: formats.is_nan(a) | formats.is_nan(b),
}
_COMPARABLE = (*table.BITS, *table.INTEGERS, *table.FLOATS, *table.HALVES)
_ONE = {"f16": 0x3C00, "bf16": 0x3F80, "f32": 1.0}


def _comparison(op: table.Opcode) -> tuple[tuple[str, ...], Callable[..., tuple[Value, ...]]]:
    """The arguments' types, and a function that gives one mask for each number that they pack."""
    is_float = op.type in (*table.FLOATS, *table.HALVES)
    tests = _FLOAT_TESTS if is_float else _INTEGER_TESTS
    test, joiner, flushes = tests[op.need(*tests)], op.take("and", "or", "xor"), op.take("ftz")
    form, shifts = formats.parts(op.type)

    def number(value: Value, shift: int) -> Value:
        value = formats.decode(value >> shift, form) if op.type in table.HALVES else value
        return formats.flushed(value, form) if flushes and is_float else value

    def compute(a: Value, b: Value, *other: Value) -> tuple[Value, ...]:
        masks = (test(number(a, shift), number(b, shift)).mask() for shift in shifts)
        return tuple(getattr(m, f"__{joiner}__")(*other) if joiner else m for m in masks)

    return (op.type, op.type, *(["pred"] if joiner else [])), compute


@table.formula("setp", _COMPARABLE, cost=table.cost_by_type)
def set_predicate(op: table.Opcode) -> table.Formula:
    return table.Formula(("pred",) * len(formats.parts(op.type)[1]), *_comparison(op))


@table.formula("set", _COMPARABLE, cost=table.cost_by_type)
def set_value(op: table.Opcode) -> table.Formula:
    result, (arguments, compare) = op.types[0], _comparison(op)
    kind = table.lane_type(result)
    true = _ONE.get(formats.parts(result)[0], 0xFFFF if op.type.endswith("x2") else -1)

    def compute(*values: Value) -> Value:
        low, *high = (
            select(mask_to_bools(mask), constant(true, kind), 0) for mask in compare(*values)
        )
        return low | high[0] << 16 if high else low

    return table.Formula((result,), arguments, compute)


@table.formula("selp", (*table.BITS, *table.INTEGERS, *table.FLOATS), cost=table.integer_cost)
def select_by_predicate(op: table.Opcode) -> table.Formula:
    arguments = op.type, op.type, "pred"
    return table.Formula(
        (op.type,), arguments, lambda a, b, p: select(mask_to_bools(p), a, b), TaintRule.SELECT
    )


@table.formula("slct", ("s32", "f32"), cost=table.cost_by_type)
def select_by_sign(op: table.Opcode) -> table.Formula:
    kind = op.types[0]
    return table.Formula((kind,), (kind, kind, op.type), lambda a, b, c: select(c >= 0, a, b))
