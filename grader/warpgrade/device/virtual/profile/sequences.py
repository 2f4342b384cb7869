"""The machine instructions that the assembler makes of each PTX instruction.

The counts are those of the usual path through what `ptxas` 12.9 emits for sm_80. A fraction stands
for an instruction that is often fused with its neighbour.
"""

import functools
from dataclasses import dataclass
from typing import cast

from warpgrade.device.virtual.profile.kinds import kind_of
from warpgrade.model.demand import Demand, Unit


@dataclass(frozen=True)
class Sequence:
    demand: Demand
    cycles: float
    """Until its result can be used. These differ little from Volta to Hopper."""


def _made_of(cycles: float, other: float = 0, **pipes: float) -> Sequence:
    demand = cast(dict[Unit, float], pipes)
    return Sequence({"issue": sum(pipes.values()) + other, **demand}, cycles)


_PLAIN = {
    "move": _made_of(0),
    "integer": _made_of(4, integer=1),
    "float16": _made_of(6, float16=1),
    "float32": _made_of(4, float32=1),
    "float64": _made_of(8, float64=1),
    "special": _made_of(22, special=1, float32=1),
    "conversion": _made_of(14, special=1),
    "tensor": _made_of(32, tensor=1),
    "warp": _made_of(24, memory=1),
    "memory": _made_of(4, other=1),
    "control": _made_of(0, other=1),
    "barrier": _made_of(0, barrier=1),
}
# Integer multiplications, and the carries of wide additions, run on the float32 pipe.
_MULTIPLY = _made_of(4, float32=1)
_WIDE_MULTIPLY = _made_of(10, float32=3)
_WIDE_ADD = _made_of(6, integer=1, float32=0.5)
_WIDE_LOGIC = _made_of(5, integer=1.5)
_FUSED = _made_of(2, integer=0.5)
_DIVIDE = _made_of(120, integer=10, float32=7, special=3)
_WIDE_DIVIDE = _made_of(300, integer=34, float32=38, special=3)
_REFINED = _made_of(50, other=2, special=1, float32=5, integer=1)
_REFINED_FLOAT64 = _made_of(110, other=2, special=1, float64=8, integer=4)
_WIDEN = Sequence({"issue": 1, "special": 1, "float64": 1}, 18)
_ROOTS_AND_QUOTIENTS = ("div", "rcp", "sqrt", "rsqrt")


@functools.lru_cache(maxsize=4096)
def sequence_of(opcode: str) -> Sequence:
    (name, *words), kind = opcode.split("."), kind_of(opcode)
    if kind == "integer":
        return _integer(name, words)
    if kind == "float64" and name in ("cvt", *_ROOTS_AND_QUOTIENTS):
        return _WIDEN if name == "cvt" else _REFINED_FLOAT64
    if kind == "special" and name in _ROOTS_AND_QUOTIENTS and not {"approx", "full"} & {*words}:
        return _REFINED
    if kind == "conversion" and not any(word[0] in "su" or word[-1] == "i" for word in words):
        return _PLAIN["float16"]
    return _PLAIN[kind]


def _integer(name: str, words: list[str]) -> Sequence:
    wide = any(word.endswith("64") for word in words)
    if name in ("div", "rem"):
        return _WIDE_DIVIDE if wide else _DIVIDE
    if name in ("mul", "mad"):
        return _WIDE_MULTIPLY if wide else _MULTIPLY
    if name in ("cvt", "shl") or "pred" in words:
        return _FUSED
    if not wide:
        return _PLAIN["integer"]
    return _WIDE_ADD if name in ("add", "sub") else _WIDE_LOGIC


def in_float32(opcode: str) -> Sequence:
    """What it would be if float64 had never come in."""
    if opcode.startswith("cvt") and opcode.endswith((".f64.f32", ".f32.f64")):
        return _PLAIN["move"]
    return sequence_of(opcode.replace(".f64", ".f32"))
