"""Patterns in how the wrong values differ from the right ones. Each returns a sentence, or ""."""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from warpgrade.dtypes import as_builtin, kind_of
from warpgrade.judge.explain.comparison import Comparison
from warpgrade.judge.harness.arguments import Array
from warpgrade.languages import remedies_at
from warpgrade.text import counted

LEAST_VALUES = 4
"""A pattern needs this many different values, or it could hold by chance."""
_SHIFTS = (1, -1, 2, -2)
_ROUNDING_ERROR = 0.01
"""An error below this share of the largest value looks like lost precision."""
_FIT = 1e-3
"""A fitted factor or offset must account for all but this share of each value's error."""


def pattern_of_values(each: Comparison) -> str:
    written = each.wrong & ~each.untouched
    if len(np.unique(each.wanted[written][:4096])) < LEAST_VALUES:
        return ""
    patterns = (
        _axes_swapped, _shifted, _reversed, _copy_of_an_input, _one_value, _scaled, _offset,
        _reordered, _whole_numbers, _wrapped,
    )  # fmt: skip
    return next(filter(None, (pattern(each) for pattern in patterns)), "")


def common_factor(compared: Sequence[Comparison]) -> str:
    """For outputs too small to show a pattern, such as a sum: the same factor in several tests."""
    if any(each.wrong.size >= LEAST_VALUES for each in compared):
        return ""
    got = np.concatenate([each.got[each.wrong] for each in compared])
    wanted = np.concatenate([each.wanted[each.wrong] for each in compared])
    factor = float(np.median(got / wanted).real)
    if len(np.unique(wanted)) >= 3 and factor and np.allclose(got, factor * wanted, _FIT, 0):
        return f"In each test that fails, {compared[0].name} {_times(factor, {})}"
    return ""


def _axes_swapped(each: Comparison) -> str:
    wanted, written = each.wanted, ~each.untouched
    for axes in itertools.combinations(range(wanted.ndim), 2):
        swapped = wanted.swapaxes(*axes)
        # The second is what a transposed result gives when it is stored with the wrong row length.
        forms = swapped.reshape(wanted.shape), wanted.reshape(swapped.shape).swapaxes(*axes)
        if any(each.close(each.got, form)[written].all() for form in forms):
            which = "rows and columns" if wanted.ndim == 2 else "axes {} and {}".format(*axes)
            return (
                f"The axes are swapped: {each.name} holds the right values, with {which} "
                "transposed. Check the order of the indices in each load and store."
            )
    return ""


def _shifted(each: Comparison) -> str:
    axes = each.wanted.ndim
    for axis, shift in itertools.product(reversed(range(axes)), _SHIFTS):
        got, wanted = (np.moveaxis(it, axis, 0) for it in (each.got, each.wanted))
        late, early = slice(abs(shift), None), slice(None, -abs(shift))
        got, wanted = (got[late], wanted[early]) if shift > 0 else (got[early], wanted[late])
        if len(got) >= LEAST_VALUES and each.close(got, wanted).all():
            distance = counted(abs(shift), ("row", "column")[axis] if axes == 2 else "place")
            return (
                f"The values are right but shifted: each is {distance} too "
                f"{'late' if shift > 0 else 'early'}{f' on axis {axis}' * (axes > 2)}. Look for an "
                f"index or a loop's bound that is off by {'one' if abs(shift) == 1 else 'two'}."
            )
    return ""


def _reversed(each: Comparison) -> str:
    for axis in range(axes := each.wanted.ndim):
        if each.close(each.got, np.flip(each.wanted, axis)).all():
            along = f" along axis {axis}" if axes > 1 else ""
            return f"The values are right, but in reverse order{along}."
    return ""


def _copy_of_an_input(each: Comparison) -> str:
    for name, values in each.inputs():
        if np.array_equal(each.got, values):
            return f"All of {each.name} is only a copy of {name}."
    return ""


def _one_value(each: Comparison) -> str:
    first = each.output.got.flat[0]
    return f"Every element of {each.name} is {first!s}." if (each.got == first).all() else ""


def _fits(got: Array, wanted: Array, fitted: Array, rounding: float) -> bool:
    """Whether a fit explains the errors, and is not just as near as the right values are."""
    error = np.abs(got - wanted)
    is_near = np.abs(got - fitted) <= _FIT * np.maximum(
        error, np.median(error)
    ) + rounding * np.abs(got)
    return bool(is_near.all() and np.isfinite(error).all())


def _fits_scaled(got: Array, wanted: Array, factors: Array | float, rounding: float) -> bool:
    """It must also beat a fit of zeros, or any tiny values would pass for one tiny factor."""
    return all(
        _fits(got, rival, factors * wanted, rounding) for rival in (wanted, np.zeros_like(got))
    )


def _by_line(each: Comparison, ratios: Array) -> list[tuple[str, Array]]:
    """The typical ratio or difference of each row, and of each column."""
    axes = each.wanted.ndim
    lines = [("row", (axes - 1,)), ("column", tuple(range(axes - 1)))] if axes > 1 else []
    return [
        (name, np.nanmedian(ratios, along, keepdims=True))
        for name, along in lines
        if math.prod(ratios.shape[axis] for axis in along) >= LEAST_VALUES
    ]


def _scaled(each: Comparison) -> str:
    got, wanted = each.got[each.wrong], each.wanted[each.wrong]
    factor = float(np.median((got / wanted)[wanted != 0]).real)
    if factor and _fits_scaled(got, wanted, factor, each.coarseness):
        factor = float(f"{factor:.3g}") if each.coarseness else factor
        return f"Every wrong value {_times(factor, each.output.call.sizes)}"
    for line, factors in _by_line(each, each.got / each.wanted):
        if factors.all() and _fits_scaled(each.got, each.wanted, factors, each.coarseness):
            return (
                f"Each {line} is right but for a factor of its own. Check what the whole {line} is "
                "multiplied or divided by."
            )
    return ""


def _times(factor: float, sizes: Mapping[str, int]) -> str:
    if math.isclose(factor, -1, rel_tol=_FIT):
        return "has the wrong sign: it is off by a constant factor of -1."
    meanings = {
        text.format(name): size**power
        for text, power in (("{}", 1), ("1/{}", -1), ("sqrt({})", 0.5), ("1/sqrt({})", -0.5))
        for name, size in sizes.items()
        if size > 4
    }
    known = (text for text, value in meanings.items() if math.isclose(factor, value, rel_tol=1e-4))
    meaning = next((f", which equals {text}" for text in known), "")
    digits = 4 if abs(factor - 1) > _ROUNDING_ERROR else 7
    return (
        f"is off by a constant factor of {factor:.{digits}g}{meaning}. Look for a scale that is "
        "missing or applied twice."
    )


def _offset(each: Comparison) -> str:
    got, wanted = each.got[each.wrong], each.wanted[each.wrong]
    offset = float(np.median(got - wanted).real)
    if _fits(got, wanted, wanted + offset, each.coarseness):
        return (
            f"Every wrong value is too {'large' if offset > 0 else 'small'} by the same amount, "
            f"{abs(offset):.5g}. Look for a missing or extra term, or a wrong start of a sum."
        )
    for line, offsets in _by_line(each, each.got - each.wanted):
        if _fits(each.got, each.wanted, offsets + each.wanted, each.coarseness):
            return (
                f"Each {line} is off by an amount of its own. Check the term that the whole {line} "
                "shares."
            )
    return ""


def _reordered(each: Comparison) -> str:
    # Only exact values count, since any two long sorted lists of like values are close.
    got, wanted = each.output.got, each.output.wanted.astype(each.output.got.dtype)
    if np.array_equal(np.sort(as_builtin(got), None), np.sort(as_builtin(wanted), None)):
        return "All the right values are there, but in other places. Check the indices."
    return ""


def _whole_numbers(each: Comparison) -> str:
    is_whole = kind_of(each.output.got) == "f" and (each.got == np.round(each.got)).all()
    if is_whole and (np.abs(each.got - each.wanted) < 1).all():
        return "Every value has lost its fraction. Look for an integer variable or division."
    return ""


def _wrapped(each: Comparison) -> str:
    errors = (each.got - each.wanted)[each.wrong]
    for bits in (32, 16, 8) if each.output.got.dtype.kind in "iu" else ():
        if not (errors % 2**bits).any():
            return (
                f"Every wrong value is off by a multiple of 2^{bits}, as when an integer of {bits} "
                "bits overflows. Use a wider type."
            )
    return ""


def small_errors(compared: Sequence[Comparison]) -> str:
    """Errors that are widespread, and small in every test."""
    shares = [np.abs(it.got - it.wanted).max() / np.abs(it.wanted).max() for it in compared]
    is_widespread = any(it.wrong.sum() > max(it.wrong.size / 4, LEAST_VALUES) for it in compared)
    is_float = all(kind_of(each.output.got) == "f" for each in compared)
    if is_float and is_widespread and np.max(shares) < _ROUNDING_ERROR:
        remedies = remedies_at(None, [it.language for it in compared[0].launches])
        return (
            f"The errors are small, at most {max(shares):.1e} of the largest value. That suggests "
            "lost precision, as from a narrow type or a difference of large numbers, or else a "
            f"small term that is missing. {remedies.keep_precision}"
        ).rstrip()
    return ""
