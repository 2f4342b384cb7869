"""Real sums in another order: the reference, run on inputs shuffled along a summed axis."""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from warpgrade.authoring.verify.answers import inputs_of, outputs_of
from warpgrade.authoring.verify.testers import Call, Calls
from warpgrade.exercise import extents
from warpgrade.exercise.precision import PRECISIONS
from warpgrade.exercise.spec import Spec
from warpgrade.findings import Fault
from warpgrade.judge.harness.arguments import Array
from warpgrade.judge.session.program import Program

_ROUNDING = {2: 2e-2, 4: 1e-3, 8: 1e-3}
"""By item size: the most that rounding changes an output, as a share of its largest value."""


@dataclass(frozen=True)
class Shuffle:
    """The answers differ from the reference's own by rounding, and by nothing more."""

    axis: str
    outputs: Mapping[int, Mapping[str, Array]]
    """By the `id` of the call."""


def shuffles(program: Program, calls: Calls) -> Iterator[Shuffle]:
    made = [call for test in calls.values() for call in test]
    for axis in _summed_axes(program.spec):
        outputs = {}
        for call in made:
            if (shuffled := _shuffled(program, call, axis)) is None:
                break
            outputs[id(call)] = shuffled
        else:
            yield Shuffle(axis, outputs)


def declared_lengths(spec: Spec) -> list[str]:
    lengths = (item.sum_length for item in (spec.correctness, *spec.outputs.values()))
    return [name for length in lengths if length for name in extents.names_in(length)]


def _summed_axes(spec: Spec) -> list[str]:
    """Those that no output has or that a `sum_length` names, if only floats lie along them."""
    arrays = [item for item in spec.arguments.values() if item.shape]
    kept = {extent for item in spec.outputs.values() for extent in item.shape or ()}
    given = dict.fromkeys(extent for it in arrays if it.is_given for extent in it.shape or ())
    return [
        axis
        for axis in given
        if axis.isidentifier()
        and (axis not in kept or axis in declared_lengths(spec))
        and all(it.dtype in PRECISIONS for it in arrays if axis in (it.shape or ()))
    ]


def _shuffled(program: Program, call: Call, axis: str) -> dict[str, Array] | None:
    """None if the order along `axis` matters, as it does to a scan."""
    spec, own = program.spec, outputs_of(program.spec, call.answer)
    order = np.random.default_rng(0).permutation(call.arguments.sizes[axis])
    if len(order) < 2:
        return own

    def along(name: str, values: Array, places: Array) -> Array:
        shape = spec.arguments[name].shape if name in spec.arguments else None
        for number, extent in enumerate(shape or ()):
            values = values.take(places, number) if extent == axis else values
        return values

    inputs = inputs_of(call.arguments).items()
    contents = {name: along(name, values, order).tobytes() for name, values in inputs}
    try:
        answer = program.call(dataclasses.replace(call.arguments, contents=contents))
    except Fault:
        return None
    outputs = {
        name: along(name, it, order.argsort()) for name, it in outputs_of(spec, answer).items()
    }
    same = outputs.keys() == own.keys() and all(_alike(outputs[it], own[it]) for it in own)
    return outputs if same else None


def _alike(first: Array, second: Array) -> bool:
    if first.shape != second.shape or first.dtype.kind != "f":
        return np.array_equal(first, second)
    largest = float(np.abs(second[np.isfinite(second)]).max(initial=0))
    return np.allclose(first, second, 0, _ROUNDING[first.itemsize] * largest, equal_nan=True)
