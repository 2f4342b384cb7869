"""What a register's bits mean. PTX often moves a float as an integer, so it must be inferred."""

import functools
import math
from collections.abc import Iterator

import numpy as np

from warpgrade.device.virtual.instructions.table import FLOATS, HALVES, Opcode, compiled_formula
from warpgrade.device.virtual.ir.program import Program
from warpgrade.device.virtual.ir.steps import Row, Step, TaintRule, Unsupported
from warpgrade.device.virtual.jit.formats import parts
from warpgrade.device.virtual.jit.units import Unit

FLOAT_TYPES = (*FLOATS, *HALVES)
_NUMPY_TYPES = {"f16": np.float16, "f32": np.float32, "f64": np.float64}
_PLAUSIBLE = 1e-20, 1e20
"""Bits of no known type count as a float if they make one of such a size."""


@functools.cache
def _formula_types(unit: Unit) -> tuple[str, ...]:
    try:
        formula, _ = compiled_formula(unit.name.removeprefix("ptx."))
    except Unsupported:
        return ()
    return (*formula.results, *formula.arguments)


def operand_types(step: Step) -> tuple[str, ...]:
    """The PTX types of an arithmetic step's results and arguments. Empty for any other step."""
    return () if is_move(step) else _formula_types(step.handler)


def is_move(step: Step) -> bool:
    return step.is_copy or step.rule == TaintRule.SELECT or is_shuffle(step)


def is_shuffle(step: Step) -> bool:
    return step.handler.name.startswith("ptx.shfl.")


def is_matrix_step(step: Step) -> bool:
    """Whether it is part of an instruction whose matrices are spread over the warp's lanes."""
    return step.opcode.startswith(("wmma.", "mma.", "ldmatrix.", "movmatrix."))


def mixes_fragments(step: Step) -> bool:
    """Whether it is a product or an exchange, whose results come from other lanes' fragments."""
    return is_matrix_step(step) and step.rule == TaintRule.OWN


def _typed_rows(step: Step) -> Iterator[tuple[Row, str]]:
    yield from zip((*step.results, *step.arguments), operand_types(step), strict=False)
    # Compilers give a copied float's loads and stores an unsigned type of 32 or 64 bits.
    for kind in Opcode(step.opcode).types[-1:] if step.access else ():
        if kind[0] != "u" or step.opcode.startswith(("atom", "red")):
            yield from ((row, kind) for row in (*step.results, *step.arguments[1:]))


@functools.lru_cache(maxsize=64)
def row_types(program: Program) -> dict[Row, str]:
    """The type of each register that is used as a number, or that a move links to one that is."""
    types: dict[Row, str] = {}
    for step in program.steps:
        for row, kind in _typed_rows(step):
            if kind in FLOAT_TYPES or (kind[0] in "su" and row not in types):
                types[row] = kind
    moves = [(step.results[0], step.arguments[0]) for step in program.steps if is_move(step)]
    for pair in (*moves, *reversed(moves)):
        if known := types.get(pair[0]) or types.get(pair[1]):
            types.update({row: known for row in pair if row not in types})
    return types


def floats_in(bits: int, kind: str) -> list[float]:
    """The one or two numbers in a value of a floating-point type."""
    form, shifts = parts(kind)
    return [float(_as_float(bits >> shift, form)) for shift in shifts]


def _as_float(bits: int, form: str) -> np.floating:
    if form == "bf16":
        bits, form = bits << 16, "f32"
    dtype = np.dtype(_NUMPY_TYPES[form])
    number: np.floating = np.frombuffer((bits % 2**64).to_bytes(8, "little"), dtype)[0]
    return number


def number_text(bits: int, size: int, kind: str = "") -> str:
    """A value of `size` bytes, in the fewest digits that tell it from its neighbours."""
    bits %= 1 << 8 * size
    if not kind.endswith(str(8 * size)) and not (kind.endswith("x2") and size == 4):
        kind = kind[0] if kind[:1] in ("s", "u") else _guess(bits, size)
    if kind in FLOAT_TYPES:
        form, shifts = parts(kind)
        texts = [str(_as_float(bits >> shift, form)) for shift in shifts]
        return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"
    # Addition is the same for both signs, so only a narrow unsigned type is believed.
    is_signed = kind[0] == "s" or size >= 4
    return str(int.from_bytes(bits.to_bytes(size, "little"), "little", signed=is_signed))


def _guess(bits: int, size: int) -> str:
    if size < 4:
        return "u"
    magnitude = abs(floats_in(bits, kind := f"f{8 * size}")[0])
    # A small negative integer has the bits of a NaN, but not those of a NaN that arithmetic gives.
    is_negative_integer = bits >> 8 * size - 16 == 0xFFFF
    is_special = not math.isfinite(magnitude) and not is_negative_integer
    return kind if is_special or _PLAUSIBLE[0] < magnitude < _PLAUSIBLE[1] else "s"
