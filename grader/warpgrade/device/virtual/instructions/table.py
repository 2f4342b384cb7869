"""The table of instructions, and the two decorators that add to it.

A `formula` computes each lane's results from that lane's arguments, and is all that most
instructions need. A `lowering` does anything else, by emitting steps of its own. Both must declare
what the instruction costs on a card.
"""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from warpgrade.device.ptx.syntax import TYPE_BYTES, Group, Instruction, Operand
from warpgrade.device.virtual.ir import costs
from warpgrade.device.virtual.ir.builder import Builder
from warpgrade.device.virtual.ir.costs import Cost
from warpgrade.device.virtual.ir.steps import TaintRule, Unsupported
from warpgrade.device.virtual.jit.types import BOOL, Type
from warpgrade.device.virtual.jit.units import Unit
from warpgrade.device.virtual.jit.values import Value, rounding
from warpgrade.device.virtual.machine.frame import Frame, handler

SIGNED = ("s16", "s32", "s64")
INTEGERS = (*SIGNED, "u16", "u32", "u64")
BITS = ("b16", "b32", "b64")
HALVES = ("f16", "bf16", "f16x2", "bf16x2")
FLOATS = ("f32", "f64")


def lane_type(name: str) -> Type:
    """The type in which a lane holds a PTX type. Half-precision numbers are held as raw bits."""
    if name == "pred":
        return BOOL
    if name == "b128":
        raise Unsupported("128-bit values")
    return Type(name[0] if name[0] == "s" or name in FLOATS else "u", 8 * TYPE_BYTES[name])


class Opcode:
    """An opcode whose modifiers are taken one by one. Any left over make it unsupported."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.name, *words = text.split(".")
        self.types = [word for word in words if word in TYPE_BYTES]
        self._modifiers = [word for word in words if word not in TYPE_BYTES]

    @property
    def type(self) -> str:
        return self.types[-1]

    @property
    def is_wide(self) -> bool:
        return any(kind.endswith("64") for kind in self.types)

    @property
    def formula_key(self) -> tuple[str, str]:
        return self.name, self.type if self.types else ""

    def take(self, *options: str) -> str:
        """Remove and return the first modifier that is among `options`, or an empty string."""
        for word in self._modifiers:
            if word in options:
                self._modifiers.remove(word)
                return word
        return ""

    def need(self, *options: str) -> str:
        """Like `take`, but the opcode is unsupported if it has none of `options`."""
        if word := self.take(*options):
            return word
        raise Unsupported

    def ignore(self, *prefixes: str) -> None:
        """Remove the modifiers with these prefixes, which are hints that change no result."""
        self._modifiers = [word for word in self._modifiers if not word.startswith(prefixes)]

    def finish(self) -> None:
        if self._modifiers:
            raise Unsupported(f"the modifier .{self._modifiers[0]}")


@dataclass(frozen=True)
class Formula:
    results: tuple[str, ...]
    """PTX types, as are the arguments."""
    arguments: tuple[str, ...]
    compute: Callable[..., Value | tuple[Value, ...]]
    """Emits code from vectors of the arguments to vectors of the results. A predicate is a mask."""
    rule: TaintRule = TaintRule.MIX
    rounding: str = "rn"


FormulaFactory = Callable[[Opcode], Formula]
Lowering = Callable[[Builder, Opcode, Instruction], None]
CostRule = Cost | Callable[[Opcode], Cost]
"""A cost, or a function that works it out. The function must accept unsupported opcodes too."""

_FORMULAS: dict[tuple[str, str], tuple[FormulaFactory, CostRule]] = {}
_LOWERINGS: dict[str, tuple[Lowering, CostRule]] = {}


def formula(
    names: str, types: Iterable[str], *, cost: CostRule
) -> Callable[[FormulaFactory], FormulaFactory]:
    """Declare the opcodes that have one of `names` and end in one of `types`, and their cost."""

    def register(factory: FormulaFactory) -> FormulaFactory:
        _FORMULAS.update({(n, kind): (factory, cost) for n in names.split() for kind in types})
        return factory

    return register


def uniform(op: Opcode, arity: int, compute: Callable[..., Value]) -> Formula:
    """A formula whose arguments and result all have the opcode's type."""
    return Formula((op.type,), (op.type,) * arity, compute)


def lowering(names: str, *, cost: CostRule) -> Callable[[Lowering], Lowering]:
    """Declare the opcodes that have one of `names`, and their cost. It overrides any formula."""

    def register(function: Lowering) -> Lowering:
        _LOWERINGS.update(dict.fromkeys(names.split(), (function, cost)))
        return function

    return register


def integer_cost(op: Opcode) -> Cost:
    """The cost of one simple operation on the integer pipe."""
    if "pred" in op.types:
        return costs.FUSED_INTEGER
    return costs.WIDE_INTEGER if op.is_wide else costs.INTEGER


def cost_by_type(op: Opcode) -> Cost:
    """The cost of one simple operation on the pipe for the opcode's type. It counts no FLOPs."""
    if "f64" in op.types:
        return costs.FLOAT64
    if any(kind in HALVES for kind in op.types):
        return costs.FLOAT16
    return costs.FLOAT32 if "f32" in op.types else integer_cost(op)


@functools.lru_cache(maxsize=4096)
def cost_of(text: str) -> Cost:
    """The declared cost of an opcode. If it has both a formula and a lowering, the formula's.

    An opcode that is not in the table fails the launch when a thread runs it. It still needs a
    cost, since it counts as issued where a predicate skips it.
    """
    op = Opcode(text)
    _, rule = _FORMULAS.get(op.formula_key) or _LOWERINGS.get(op.name) or (None, cost_by_type)
    cost = rule if isinstance(rule, Cost) else rule(op)
    if cost.kind == "float64" and "f64" in op.types:
        in_float32 = cost.in_float32 or cost_of(text.replace(".f64", ".f32"))
        return replace(cost, in_float32=in_float32, widens=text.endswith(".f64.f32"))
    return cost


def flatten(operands: Iterable[Operand]) -> list[Operand]:
    return [i for each in operands for i in (each.items if isinstance(each, Group) else [each])]


@functools.lru_cache(maxsize=4096)
def compiled_formula(text: str) -> tuple[Formula, Unit]:
    op = Opcode(text)
    if op.formula_key not in _FORMULAS:
        raise Unsupported
    factory, _ = _FORMULAS[op.formula_key]
    built = factory(op)
    op.finish()
    kinds = [lane_type(name) for name in (*built.results, *built.arguments)]

    def body(frame: Frame) -> None:
        mask, first = frame.warp.mask, len(built.results)
        with rounding(built.rounding):
            values = built.compute(*(frame.read(i, kinds[i]) for i in range(first, len(kinds))))
            for index, value in enumerate(values if isinstance(values, tuple) else (values,)):
                if kinds[index] == BOOL:
                    frame.write_predicate(index, value, mask)
                else:
                    frame.write(index, value.to(kinds[index]), mask)

    return built, handler(f"ptx.{text}", body)


def apply_formula(out: Builder, text: str, operands: Iterable[Operand]) -> None:
    built, unit = compiled_formula(text)
    flat, first = flatten(operands), len(built.results)
    arguments = [out.argument(*pair) for pair in zip(flat[first:], built.arguments, strict=True)]
    results = [out.result(*pair) for pair in zip(flat[:first], built.results, strict=True)]
    out.emit(unit, results, arguments, rule=built.rule, is_copy=text.startswith("mov."))


def lower_instruction(out: Builder, instruction: Instruction) -> None:
    text = instruction.opcode
    if entry := _LOWERINGS.get(text.partition(".")[0]):
        lower, _ = entry
        lower(out, Opcode(text), instruction)
    else:
        apply_formula(out, text, instruction.operands)
