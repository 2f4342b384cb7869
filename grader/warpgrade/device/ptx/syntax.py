"""The syntax tree of a PTX module."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from warpgrade.protocol.commands import Parameter

TYPE_BYTES = {
    **{f"{kind}{bits}": bits // 8 for kind in "bsu" for bits in (8, 16, 32, 64)},
    **{"f16": 2, "bf16": 2, "f16x2": 4, "bf16x2": 4, "f32": 4, "tf32": 4, "f64": 8},
    **{"b128": 16, "pred": 1},
}

INDEX_OPCODE = "@index"
"""The opcode of an index mark. Its operands are the array's name, then each index and extent."""
MASKED_OPCODE = "@masked"
"""That of a mark after a masked load. Its operands are the predicate, then the load's results."""


class PtxError(Exception):
    """The text is not PTX that Warpgrade can read."""


@dataclass(frozen=True, slots=True)
class Register:
    name: str
    """A name that is unique in the module, whatever scope declared it."""
    type: str


@dataclass(frozen=True, slots=True)
class Negated:
    predicate: Register


@dataclass(frozen=True, slots=True)
class Literal:
    value: int | float
    width: int = 0
    """32 or 64 if `value` holds the bits of a float, as in `0f3F800000`, and otherwise 0."""


@dataclass(frozen=True, slots=True)
class Symbol:
    """A variable, function, label or special register, plus a byte offset."""

    name: str
    offset: int = 0


@dataclass(frozen=True, slots=True)
class Address:
    base: Register | Symbol | Literal
    offset: int = 0


@dataclass(frozen=True, slots=True)
class Group:
    """A list of operands: `{a, b}`, `(a, b)` or `a|b`."""

    items: tuple["Operand", ...]


Operand = Register | Negated | Literal | Symbol | Address | Group

Location = tuple[tuple[int, int], ...]
"""An instruction's file number and line, then those of each inlined call, innermost first."""


@dataclass(frozen=True, slots=True)
class Instruction:
    opcode: str
    operands: tuple[Operand, ...]
    location: Location = ()
    guard: Register | Negated | None = None


@dataclass(frozen=True, slots=True)
class Label:
    name: str


@dataclass(frozen=True)
class Variable:
    name: str
    space: str
    type: str
    size: int
    alignment: int
    initial: tuple[Literal | Symbol, ...] = ()
    extern: bool = False


@dataclass
class Function:
    name: str
    parameters: tuple[Variable, ...]
    results: tuple[Variable, ...] = ()
    body: list[Instruction | Label] = field(default_factory=list)
    variables: dict[str, Variable] = field(default_factory=dict)
    max_threads: int | None = None

    def instructions(self) -> list[Instruction]:
        return [item for item in self.body if isinstance(item, Instruction)]

    def parameter_layout(self) -> tuple[Parameter, ...]:
        offsets, _ = pack(self.parameters, 0)
        return tuple(map(Parameter, offsets, (each.size for each in self.parameters)))


@dataclass
class Module:
    kernels: dict[str, Function] = field(default_factory=dict)
    functions: dict[str, Function] = field(default_factory=dict)
    """Device functions that have a body."""
    variables: dict[str, Variable] = field(default_factory=dict)
    files: dict[int, str] = field(default_factory=dict)


def aligned(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def pack(variables: Iterable[Variable], start: int) -> tuple[list[int], int]:
    """Lay variables out one after another. Return their offsets, and where the last ends."""
    offsets = []
    for variable in variables:
        offsets.append(aligned(start, variable.alignment))
        start = offsets[-1] + variable.size
    return offsets, start
