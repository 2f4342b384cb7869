"""What a test gets back from `run`, and how its outputs are compared with expected values."""

import math
import reprlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warpgrade.dtypes import as_builtin, kind_of
from warpgrade.errors import ExerciseError
from warpgrade.exercise import extents
from warpgrade.exercise.spec import Spec, Tolerance, effective_tolerance
from warpgrade.judge.harness.arguments import UNWRITTEN_BYTE, Arguments, Array
from warpgrade.protocol.ledger import Ledger
from warpgrade.result import Mismatch
from warpgrade.text import suggestion

_RETURNED = "the returned value"
# Compared a piece at a time, so that the float64 temporaries stay small at a card's sizes.
_PIECE = 2**16


@dataclass(frozen=True)
class Allowance:
    rtol: float = 0.0
    atol: float = 0.0


@dataclass(frozen=True, eq=False, repr=False)
class WrongOutput:
    """A comparison that failed, with all that is needed to explain it."""

    call: Arguments
    got: Array
    wanted: Array
    allowance: Allowance
    mismatch: Mismatch
    is_presumed: bool = False
    """Whether the test's own assertion failed, so that `wanted` holds only placeholders."""


class WrongAnswer(AssertionError):
    def __init__(self, message: str, output: WrongOutput | None = None) -> None:
        super().__init__(message)
        self.output = output
        self.mismatch = output.mismatch if output else None


class EndOfReplay(BaseException):
    """Ends a test early when it asks a replay for the returned value, which a replay lacks."""


NOT_REPLAYED = object()
"""Stands for the returned value in a replay."""


@dataclass(frozen=True, repr=False)
class Answer:
    """The outputs of one call of `solve`, and the device's ledger of the call."""

    _spec: Spec
    _arguments: Arguments
    _outputs: dict[str, Array]
    _returned: Any
    ledger: Ledger

    @property
    def returned(self) -> Any:
        if self._returned is NOT_REPLAYED:
            raise EndOfReplay
        return self._returned

    def __getitem__(self, name: str) -> Array:
        if name not in self._outputs:
            raise ExerciseError(f'"{name}" is not an output. {suggestion(name, self._outputs)}')
        return self._outputs[name]

    def assert_close(self, /, **expected: Any) -> None:
        """Each named output matches within its tolerance."""
        self._assert_outputs(expected, exactly=False)

    def assert_equal(self, /, **expected: Any) -> None:
        """Each named output matches exactly, whatever its tolerance."""
        self._assert_outputs(expected, exactly=True)

    def assert_returns(self, expected: Any) -> None:
        """`solve` returned this array, number or text, or this list or dict of them."""
        if not self._spec.returns:
            raise ExerciseError('assert_returns() needs "returns: true" in the spec.')
        if self._returned is not NOT_REPLAYED:
            self._assert_value(_RETURNED, self._returned, expected)

    def _assert_outputs(self, expected: dict[str, Any], *, exactly: bool) -> None:
        if not expected:
            raise ExerciseError("name an output and its expected value, such as out=a + b.")
        for name, value in expected.items():
            actual, wanted = self[name], np.asarray(value)
            if wanted.ndim and wanted.shape != actual.shape:
                raise ExerciseError(
                    f'the value expected of "{name}" has shape {wanted.shape}, not {actual.shape}.'
                )
            own = self._spec.arguments[name]
            allowance = Allowance() if exactly else self._allowance(actual, own)
            self._assert_array(name, actual, np.broadcast_to(wanted, actual.shape), allowance)

    def _assert_value(self, name: str, actual: Any, expected: Any) -> None:
        if isinstance(expected, dict):
            if isinstance(actual, dict) and actual.keys() == expected.keys():
                for key, value in expected.items():
                    self._assert_value(f"{name}[{key!r}]", actual[key], value)
                return None
        elif isinstance(expected, list | tuple):
            if isinstance(actual, list | np.ndarray) and len(actual) == len(expected):
                for index, value in enumerate(expected):
                    self._assert_value(f"{name}[{index}]", actual[index], value)
                return None
        elif isinstance(expected, str | None):
            if isinstance(actual, str | None) and actual == expected:
                return None
        elif isinstance(actual, int | float | np.generic | np.ndarray) or _is_numbers(actual):
            got, wanted = np.asarray(actual), np.asarray(expected)
            if got.shape == wanted.shape and kind_of(got) in "biufc":
                if kind_of(wanted) == "f" and got.dtype.kind in "iu":
                    got = got.astype(wanted.dtype)
                # Judged at the expected precision, or returning float16 would loosen the check.
                if kind_of(got) == "f" and got.dtype != wanted.dtype:
                    got = got.astype(np.result_type(as_builtin(got), as_builtin(wanted)))
                return self._assert_array(name, got, wanted, self._allowance(wanted))
        difference = f"{name} is {_brief(actual)}, but should be {_brief(expected)}."
        raise WrongAnswer(self._in_context(difference))

    def _assert_array(self, name: str, got: Array, wanted: Array, allowance: Allowance) -> None:
        if mismatch := compare(name, got, wanted, allowance):
            difference = f"{mismatch.describe()} {self._cause(mismatch)}".rstrip()
            output = WrongOutput(self._arguments, got, wanted, allowance, mismatch)
            raise WrongAnswer(self._in_context(difference), output)

    def _in_context(self, difference: str) -> str:
        call = self._arguments.describe()
        return f"With {call}: {difference}" if call else difference

    def _allowance(self, values: Array, *own: Tolerance) -> Allowance:
        return allowance_for(self._spec, self._arguments, values, *own)

    def _cause(self, mismatch: Mismatch) -> str:
        """The likely reason why an output was left untouched, if it was."""
        untouched = mismatch.all_zero or mismatch.unwritten == mismatch.wrong.size
        if not untouched or mismatch.name not in self._outputs:
            return ""
        entry = self._spec.entry
        if self._returned is not None and not self._spec.returns:
            return f"{entry} returned a value; write the result into {mismatch.name} in its place."
        return "" if self.ledger.launches else f"{entry} launched no kernel."


def presumed_wrong(answer: Answer) -> WrongOutput | None:
    """The likely reason why a test's own assertion failed: an untouched output, or a NaN in one."""
    for name, got in answer._outputs.items():
        unwritten = _is_unwritten(got.reshape(-1)).reshape(got.shape)
        wrong = unwritten if unwritten.all() else ~np.isfinite(got) & ~unwritten
        wanted = np.where(wrong, np.zeros_like(got), got)
        if mismatch := compare(name, got, wanted, Allowance()) if wrong.any() else None:
            return WrongOutput(answer._arguments, got, wanted, Allowance(), mismatch, True)
    return None


def allowance_for(spec: Spec, call: Arguments, values: Array, *own: Tolerance) -> Allowance:
    """How far `values` may be off. `own` is the output's tolerance, if it has one."""
    tolerance = effective_tolerance(values.dtype.name, *own, spec.correctness)
    terms = extents.evaluate(tolerance.sum_length or "1", call.sizes)
    growth = math.sqrt(max(terms, 1))
    return Allowance((tolerance.rtol or 0) * growth, (tolerance.atol or 0) * growth)


def _is_numbers(value: Any) -> bool:
    """Whether it is a list that makes an array, as a host array inside a returned list is."""
    try:
        return isinstance(value, list) and np.asarray(value).dtype.kind in "biuf"
    except ValueError:
        return False


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    return reprlib.repr(value.item() if isinstance(value, np.generic) else value)


def compare(name: str, actual: Array, expected: Array, allowance: Allowance) -> Mismatch | None:
    """The arrays must have the same shape. A NaN is right only where a NaN is expected."""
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
        expected=as_output(wanted[first : first + 1], got)[0],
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
    differs: NDArray[np.bool_] = got != as_output(wanted, got)
    if kind_of(got) in "iu" and allowance != Allowance():
        exact = wanted.astype(np.float64)
        allowed = allowance.atol + allowance.rtol * np.abs(exact)
        return np.asarray(differs & ~(np.abs(got - exact) <= allowed))
    if kind_of(got) not in "fc" or not differs.any():
        return differs
    wide = np.result_type(as_builtin(got), as_builtin(wanted), np.float64)
    with np.errstate(all="ignore"):
        close = np.isclose(
            got.astype(wide), wanted.astype(wide), allowance.rtol, allowance.atol, equal_nan=True
        )
    return np.asarray(differs & (~close | _is_unwritten(got)))


def as_output(wanted: Array, got: Array) -> Array:
    """Round `wanted` to the output's float type, which is the best that a kernel could do."""
    if kind_of(got) not in "fc" or kind_of(wanted) not in ("biuf" + kind_of(got)):
        return wanted
    with np.errstate(over="ignore"):
        return as_builtin(wanted).astype(got.dtype, copy=False)


def _is_unwritten(values: Array) -> NDArray[np.bool_]:
    as_bytes = np.ascontiguousarray(values).view(np.uint8).reshape(values.size, values.itemsize)
    return np.asarray((as_bytes == UNWRITTEN_BYTE[0]).all(axis=1))
