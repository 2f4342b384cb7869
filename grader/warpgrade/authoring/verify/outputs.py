"""Reads and replaces the reference's outputs, and recomputes them with sums in another order.

To change the order, the reference runs again on inputs that are shuffled along a summed axis.
"""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from warpgrade.authoring.verify.grader import Call, Calls
from warpgrade.dtypes import as_builtin, kind_of
from warpgrade.exercise import extents
from warpgrade.exercise.spec import PRECISIONS, Spec
from warpgrade.findings import Fault
from warpgrade.judge.harness.answer import Answer
from warpgrade.judge.harness.arguments import Arguments, Array
from warpgrade.judge.session.program import Program

RETURNED = "returned"
_ROUNDING = {"bfloat16": 5e-2, "float16": 2e-2, "float32": 1e-3, "float64": 1e-3}
"""The most that rounding may change an output, as a share of its largest value."""


def outputs_of(spec: Spec, answer: Answer) -> dict[str, Array]:
    """The answer's outputs by name, including the returned value if it is an array or a number."""
    outputs = {name: answer[name] for name in spec.outputs}
    if spec.returns and isinstance(answer.returned, np.ndarray | np.generic | int | float):
        outputs.setdefault(RETURNED, np.asarray(answer.returned))
    return outputs


def inputs_of(arguments: Arguments) -> dict[str, Array]:
    return {name: arguments.layouts[name].view(data) for name, data in arguments.contents.items()}


def with_output(spec: Spec, answer: Answer, name: str, values: Array) -> Answer:
    if name in spec.outputs:
        outputs = {each: answer[each] for each in spec.outputs} | {name: values}
        return dataclasses.replace(answer, _outputs=outputs)
    is_plain = not isinstance(answer.returned, np.ndarray | np.generic)
    return dataclasses.replace(answer, _returned=values.item() if is_plain else values[()])


@dataclass(frozen=True)
class Shuffle:
    """The outputs with inputs shuffled along `axis`. They differ from the originals by rounding."""

    axis: str
    outputs: Mapping[int, Mapping[str, Array]]
    """Each call's outputs, keyed by the `id` of the `Call`."""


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


def _summed_axes(spec: Spec) -> list[str]:
    """The axes that may be summed over: those that no output has, or that a `sum_length` names.

    Every array with such an axis must hold floats.
    """
    lengths = (item.sum_length for item in (spec.correctness, *spec.outputs.values()))
    declared = {name for length in lengths if length for name in extents.names_in(length)}
    arrays = [item for item in spec.arguments.values() if item.shape]
    kept = {extent for item in spec.outputs.values() for extent in item.shape or ()}
    given = dict.fromkeys(extent for it in arrays if it.is_given for extent in it.shape or ())
    return [
        axis
        for axis in given
        if axis.isidentifier()
        and (axis not in kept or axis in declared)
        and all(it.dtype in PRECISIONS for it in arrays if axis in (it.shape or ()))
    ]


def _shuffled(program: Program, call: Call, axis: str) -> dict[str, Array] | None:
    """The call's outputs with `axis` shuffled, or None if its order matters, as in a scan."""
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
    if first.shape != second.shape or kind_of(first) != "f":
        return np.array_equal(first, second)
    share, first, second = _ROUNDING[first.dtype.name], as_builtin(first), as_builtin(second)
    largest = float(np.abs(second[np.isfinite(second)]).max(initial=0))
    return np.allclose(first, second, 0, share * largest, equal_nan=True)
