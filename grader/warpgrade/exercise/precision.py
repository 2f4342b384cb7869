"""What each floating-point dtype can resolve, and the tolerances that suit it."""

from dataclasses import dataclass

from warpgrade.exercise.spec import Tolerance


@dataclass(frozen=True)
class Precision:
    roundoff: float
    """The largest relative error of one rounding."""
    rtol: float
    atol: float


_SINGLE = Precision(2.0**-24, rtol=1e-5, atol=1e-6)
_DOUBLE = Precision(2.0**-53, rtol=1e-9, atol=1e-12)
PRECISIONS = {
    "float16": Precision(2.0**-11, rtol=2e-3, atol=1e-4),
    "float32": _SINGLE,
    "complex64": _SINGLE,
    "float64": _DOUBLE,
    "complex128": _DOUBLE,
}


def effective(dtype: str, *declared: Tolerance) -> Tolerance:
    """Take each tolerance from the first of `declared` that sets it, or else from the dtype."""
    if dtype not in PRECISIONS:
        return Tolerance(rtol=0, atol=0)
    layers = (*declared, Tolerance(rtol=PRECISIONS[dtype].rtol, atol=PRECISIONS[dtype].atol))
    return Tolerance(
        rtol=next(item.rtol for item in layers if item.rtol is not None),
        atol=next(item.atol for item in layers if item.atol is not None),
        sum_length=next((item.sum_length for item in layers if item.sum_length), None),
    )
