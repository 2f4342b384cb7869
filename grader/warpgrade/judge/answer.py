"""What a hidden test gets back from `run`."""

import math
import reprlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from warpgrade.errors import ExerciseError
from warpgrade.exercise import extents
from warpgrade.exercise.precision import effective
from warpgrade.exercise.spec import Spec, Tolerance
from warpgrade.judge.arguments import Arguments, Array
from warpgrade.judge.comparison import Allowance, compare
from warpgrade.protocol.ledger import Ledger
from warpgrade.result import Mismatch
from warpgrade.text import suggestion

_RETURNED = "the returned value"


class WrongAnswer(AssertionError):
    def __init__(self, message: str, mismatch: Mismatch | None = None) -> None:
        super().__init__(message)
        self.mismatch = mismatch


class EndOfReplay(BaseException):
    """A test asked for the returned value, which a replay lacks. It has checked all it can."""


NOT_REPLAYED = object()
"""In the place of a returned value."""


@dataclass(frozen=True, repr=False)
class Answer:
    """The outputs of one call of `solve`, and the device's account of the call."""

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
        elif isinstance(actual, int | float | np.generic | np.ndarray):
            got, wanted = np.asarray(actual), np.asarray(expected)
            if got.shape == wanted.shape and got.dtype.kind in "biufc":
                if wanted.dtype.kind == "f" and got.dtype.kind in "iu":
                    got = got.astype(wanted.dtype)
                # Judged at the expected precision, or returning float16 would loosen the check.
                got = got.astype(np.result_type(got, wanted)) if got.dtype.kind == "f" else got
                return self._assert_array(name, got, wanted, self._allowance(wanted))
        difference = f"{name} is {_brief(actual)}, but should be {_brief(expected)}."
        raise WrongAnswer(self._in_context(difference))

    def _assert_array(self, name: str, got: Array, wanted: Array, allowance: Allowance) -> None:
        if mismatch := compare(name, got, wanted, allowance):
            difference = f"{mismatch.describe()} {self._cause(mismatch)}".rstrip()
            raise WrongAnswer(self._in_context(difference), mismatch)

    def _in_context(self, difference: str) -> str:
        call = self._arguments.describe()
        return f"With {call}: {difference}" if call else difference

    def _allowance(self, values: Array, *own: Tolerance) -> Allowance:
        return allowance_for(self._spec, self._arguments, values, *own)

    def _cause(self, mismatch: Mismatch) -> str:
        """The likely reason for an output that is as it was before the call."""
        untouched = mismatch.all_zero or mismatch.unwritten == mismatch.wrong.size
        if not untouched or mismatch.name not in self._outputs:
            return ""
        if self._returned is not None and not self._spec.returns:
            return f"solve returned a value; write the result into {mismatch.name} in its place."
        return "" if self.ledger.launches else "solve launched no kernel."


def allowance_for(spec: Spec, call: Arguments, values: Array, *own: Tolerance) -> Allowance:
    """How far `values` may be off. `own` is the output's tolerance, if it has one."""
    tolerance = effective(values.dtype.name, *own, spec.correctness)
    terms = extents.evaluate(tolerance.sum_length or "1", call.sizes)
    growth = math.sqrt(max(terms, 1))
    return Allowance((tolerance.rtol or 0) * growth, (tolerance.atol or 0) * growth)


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    return reprlib.repr(value.item() if isinstance(value, np.generic) else value)
