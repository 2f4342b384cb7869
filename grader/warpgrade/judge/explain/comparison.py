"""A wrong output beside the right one, in the forms that the searches for a pattern need."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from warpgrade.dtypes import BFLOAT16, as_builtin, kind_of
from warpgrade.exercise.spec import PRECISIONS, Spec
from warpgrade.judge.harness.answer import WrongOutput
from warpgrade.judge.harness.arguments import Array
from warpgrade.protocol.ledger import Entry

Mask = NDArray[np.bool_]
Index = tuple[int, ...]

_ROUNDING_ULPS = 16
_MOST_ROUNDING = 2**-6
"""Those ulps would be an eighth of a bfloat16 value, and let any pattern fit."""


@dataclass(frozen=True, eq=False)
class Comparison:
    output: WrongOutput
    untouched: Mask
    """The wrong elements that still hold what they did before the call."""
    launches: tuple[Entry, ...]
    """One of each of the program's own kernels and shapes, the latest first."""
    is_on_host: bool = False

    @classmethod
    def of(cls, spec: Spec, output: WrongOutput, launches: Sequence[Entry]) -> Self:
        mismatch, call = output.mismatch, output.call
        untouched, argument = mismatch.never_written, spec.arguments.get(mismatch.name)
        if mismatch.name in call.contents:
            before = call.layouts[mismatch.name].view(call.contents[mismatch.name])
            untouched = mismatch.wrong & (output.got == before)
        elif not argument or argument.role == "zeroed":
            untouched = untouched | (mismatch.wrong & (output.got == 0))
        own = {(it.kernel, it.grid, it.block): it for it in reversed(launches) if not it.library}
        return cls(output, untouched, tuple(own.values()), mismatch.name in spec.host_arrays)

    @property
    def name(self) -> str:
        return self.output.mismatch.name

    @property
    def wrong(self) -> Mask:
        return self.output.mismatch.wrong

    @functools.cached_property
    def got(self) -> Array:
        return _widened(self.output.got)

    @functools.cached_property
    def wanted(self) -> Array:
        return _widened(self.output.wanted)

    @property
    def is_left_out(self) -> bool:
        """Whether all that is wrong is that some elements were not written."""
        return bool((self.untouched == self.wrong).all())

    @property
    def is_untouched(self) -> bool:
        """Whether nothing at all seems to have been written."""
        given = self.output.call.contents.get(self.name)
        if given is not None:
            return self.output.got.tobytes() == given
        return self.is_left_out and not self.output.got[~self.wrong].any()

    @property
    def coarseness(self) -> float:
        """The share of a value that rounding it to bfloat16 can hide. For other types, 0."""
        return 2 * PRECISIONS[BFLOAT16].roundoff if self.output.got.dtype.name == BFLOAT16 else 0

    def inputs(self) -> Iterator[tuple[str, Array]]:
        """The input arrays that have the output's shape."""
        call = self.output.call
        for name, data in call.contents.items():
            if call.layouts[name].shape == self.wrong.shape and name != self.name:
                yield name, _widened(call.layouts[name].view(data))

    def close(self, got: Array, wanted: Array) -> Mask:
        """Like the test's comparison, but always with room for rounding."""
        precision, allowance = PRECISIONS.get(self.output.got.dtype.name), self.output.allowance
        rounding = min(_ROUNDING_ULPS * 2 * precision.roundoff, _MOST_ROUNDING) if precision else 0
        return np.asarray(np.isclose(got, wanted, max(allowance.rtol, rounding), allowance.atol))

    def first_spoilt(self) -> Index | None:
        """The first wrong NaN or infinity, or else the first wrong zero, as 1 / inf gives."""
        got, written = self.output.got, self.wrong & ~self.untouched
        for spoilt in (~np.isfinite(got), got == 0) if kind_of(got) == "f" else ():
            if (chosen := written & spoilt).any():
                return tuple(map(int, np.unravel_index(chosen.argmax(), got.shape)))
        return None

    def element(self, index: Sequence[object]) -> str:
        if not index:
            return self.name
        place = ", ".join(map(str, index))
        return f"element [{place}] of {self.name}" if " " in self.name else f"{self.name}[{place}]"


def _widened(values: Array) -> Array:
    return values.astype(np.result_type(as_builtin(values), np.float64))
