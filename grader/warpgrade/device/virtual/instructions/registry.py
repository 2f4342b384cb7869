"""Imports every family of instructions, which fills the table, and lists the common ones."""

import itertools
from collections.abc import Iterator

from warpgrade.device.virtual.detectors.bounds import index_handler
from warpgrade.device.virtual.instructions import (  # noqa: F401
    atomics,
    barrier_objects,
    bits,
    cache_hints,
    compare,
    control,
    copies,
    floating,
    integer,
    matrix_moves,
    memory,
    mma,
    moves,
    packed,
    refused,
    sync,
    tensor,
)
from warpgrade.device.virtual.instructions.table import compiled_formula, cost_of, lower_instruction
from warpgrade.device.virtual.jit.types import U32, U64
from warpgrade.device.virtual.jit.units import SHARED_UNITS, Unit

__all__ = ["common_units", "cost_of", "lower_instruction"]

_COMMON_FORMULAS = {
    "add sub mul.lo mad.lo neg min max div rem shr selp": "s32 s64",
    "setp.eq setp.ne setp.lt setp.le setp.gt setp.ge": "s32 s64",
    "add div rem shr selp mov setp.lt setp.le setp.gt setp.ge": "u32 u64",
    "and or xor not shl selp mov": "b32 b64",
    "and or xor not mov": "pred",
    "mul.wide cvt.s64 cvt.u64 cvt.rn.f32": "s32 u32",
    "cvt.u32 cvt.rn.f64": "u64 s64",
    "add sub mul fma.rn div.rn neg abs max min mov selp setp.lt setp.gt": "f32 f64",
    "cvt.f64 ex2.approx.ftz add.ftz mul.ftz fma.rn.ftz": "f32",
    "cvt.rn.f32": "f64",
}


def common_units() -> Iterator[Unit]:
    """The units that most kernels use. Any other is compiled when a kernel first needs it."""
    yield from list(SHARED_UNITS.values())
    for names, kinds in _COMMON_FORMULAS.items():
        for name, kind in itertools.product(names.split(), kinds.split()):
            yield compiled_formula(f"{name}.{kind}")[1]
    for address in (U32, U64):
        for element, elements in ((U32, 1), (U64, 1), (U32, 4)):
            yield memory.load_handler(element, elements, address, False)
            yield memory.store_handler(element, elements, address, False)
        yield from (atomics.atomic_handler("add", kind, address) for kind in ("u32", "f32"))
    yield from map(index_handler, (1, 2, 3))
    yield from map(sync.shuffle_handler, ("down", "bfly", "idx", "up"))
    # A small matrix product runs in far less time than these take to compile.
    yield mma.product_handler(mma.Product("f16", "f16", "f32", depth=2))
    yield matrix_moves.rows_handler(4, U32)
    yield from (matrix_moves.deal_handler(4, transposes) for transposes in (False, True))
