"""Integer arithmetic on the two halves or four bytes of a word, as `__vadd4` and its kin use."""

import operator
from collections.abc import Callable

from warpgrade.device.virtual.instructions.table import Formula, Opcode, formula
from warpgrade.device.virtual.ir.costs import Cost
from warpgrade.device.virtual.jit.types import S32, U32
from warpgrade.device.virtual.jit.values import Value, constant, maximum, minimum

_OPERATIONS: dict[str, Callable[[Value, Value], Value]] = {
    "vadd": operator.add,
    "vsub": operator.sub,
    "vavrg": lambda a, b: a + b + (a + b >= 0).to(S32) >> 1,
    "vabsdiff": lambda a, b: maximum(a - b, b - a),
    "vmin": minimum,
    "vmax": maximum,
}
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_NAMES = " ".join(f"{name}{count}" for name in (*_OPERATIONS, "vset") for count in (2, 4))

# Cards since Maxwell build most of these from several plain instructions.
_EMULATED = Cost.of("integer", cycles=16, integer=4)


@formula(_NAMES, ("s32", "u32"), cost=_EMULATED)
def on_packed_integers(op: Opcode) -> Formula:
    name, bits = op.name[:-1], 32 // int(op.name[-1])
    combine = getattr(operator, op.need(*_COMPARISONS)) if name == "vset" else _OPERATIONS[name]
    last_step = op.take("sat", "add")
    lowest = -(2 ** (bits - 1)) if op.types[0] == "s32" else 0

    def compute(a: Value, b: Value, addend: Value) -> Value:
        result = addend if last_step == "add" else constant(0, addend.type)
        for shift in range(0, 32, bits):
            pieces = ((word << 32 - bits - shift >> 32 - bits).to(S32) for word in (a, b))
            value = combine(*pieces).to(S32)
            if last_step == "sat":
                value = minimum(maximum(value, lowest), lowest + 2**bits - 1)
            result += value if last_step == "add" else (value.to(U32) & 2**bits - 1) << shift
        return result

    return Formula(("u32",), (op.types[-2], op.types[-1], "u32"), compute)
