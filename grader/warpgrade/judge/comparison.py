"""Where an output differs from what was expected, and how to say so."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from warpgrade.judge.arguments import UNWRITTEN_BYTE, Array
from warpgrade.result import Mismatch

# Compared a piece at a time, so that the float64 temporaries stay small at a card's sizes.
_PIECE = 2**16


@dataclass(frozen=True)
class Allowance:
    rtol: float = 0.0
    atol: float = 0.0


def compare(name: str, actual: Array, expected: Array, allowance: Allowance) -> Mismatch | None:
    """The arrays have one shape. A NaN is right only where a NaN is expected."""
    got, wanted = actual.reshape(-1), expected.reshape(-1)
    wrong = np.zeros(got.size, np.bool_)
    for start in range(0, got.size, _PIECE):
        piece = slice(start, start + _PIECE)
        wrong[piece] = _differs(got[piece], wanted[piece], allowance)
    if not wrong.any():
        return None
    first = int(wrong.argmax())
    unwritten = wrong & _is_unwritten(got)
    return Mismatch(
        name,
        index=tuple(int(axis) for axis in np.unravel_index(first, actual.shape)),
        expected=_as_output(wanted[first : first + 1], got)[0],
        actual=got[first],
        allowed=allowance.atol + allowance.rtol * abs(complex(wanted[first])),
        count=int(wrong.sum()),
        unwritten=int(unwritten.sum()),
        first_is_unwritten=bool(unwritten[first]),
        all_zero=not got.any(),
        wrong=wrong.reshape(actual.shape),
        never_written=unwritten.reshape(actual.shape),
    )


def _differs(got: Array, wanted: Array, allowance: Allowance) -> NDArray[np.bool_]:
    differs: NDArray[np.bool_] = got != _as_output(wanted, got)
    if got.dtype.kind not in "fc" or not differs.any():
        return differs
    wide = np.result_type(got, wanted, np.float64)
    with np.errstate(all="ignore"):
        close = np.isclose(
            got.astype(wide), wanted.astype(wide), allowance.rtol, allowance.atol, equal_nan=True
        )
    return np.asarray(differs & (~close | _is_unwritten(got)))


def _as_output(wanted: Array, got: Array) -> Array:
    """Rounded to the output's float type, which is the best that any kernel could do."""
    if got.dtype.kind not in "fc" or not np.can_cast(wanted.dtype, got.dtype, "same_kind"):
        return wanted
    with np.errstate(over="ignore"):
        return wanted.astype(got.dtype, copy=False)


def _is_unwritten(values: Array) -> NDArray[np.bool_]:
    as_bytes = np.ascontiguousarray(values).view(np.uint8).reshape(values.size, values.itemsize)
    return np.asarray((as_bytes == UNWRITTEN_BYTE[0]).all(axis=1))
