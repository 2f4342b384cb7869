"""Puts made-up answers to the tests: lazy ones must fail, and differently rounded ones pass."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from warpgrade.authoring.verify.answers import inputs_of, outputs_of, with_output
from warpgrade.authoring.verify.harmless import HARMLESS_FILE, Harmless, Probe
from warpgrade.authoring.verify.orders import Shuffle
from warpgrade.authoring.verify.reference import Groundwork
from warpgrade.authoring.verify.testers import Call
from warpgrade.authoring.verify.verification import Verification
from warpgrade.errors import ExerciseError
from warpgrade.exercise import extents
from warpgrade.exercise.precision import PRECISIONS, effective
from warpgrade.exercise.spec import Spec
from warpgrade.judge import baseline
from warpgrade.judge.correctness import Tester
from warpgrade.judge.harness.answer import Answer
from warpgrade.judge.harness.arguments import Arguments, Array
from warpgrade.judge.request import no_progress

Forge = Callable[[Call, Array], Array]
"""Makes an output up, from a call and the reference's output."""

_NAMES = {"zeros": "zeros", "copy": "a copy of an input", "float16": "float16"}
_DRIFT = 0.75
"""Times the roundoff and the root of the length: three standard deviations of a running sum."""


@dataclass(frozen=True)
class Forgery:
    check: Probe
    words: str
    forge: Forge


def check_tolerances(work: Groundwork, harmless: Harmless, found: Verification) -> None:
    spec = work.rig.exercise.spec
    calls = [call for test in work.calls.values() for call in test]
    waived = {(entry.check, entry.output) for entry in harmless.tolerances}
    passed: list[Probe] = []
    objections: set[tuple[Probe, str]] = set()
    for name in dict.fromkeys(name for call in calls for name in outputs_of(spec, call.answer)):
        own = [(call, it[name]) for call in calls if name in (it := outputs_of(spec, call.answer))]
        for forgery in (*_lazy(spec, own[0][1]), *_reordered(spec, name, work.shuffles)):
            changes = any(not _same(forgery.forge(call, it), it) for call, it in own)
            if not changes and forgery.check != "zeros":
                continue
            complaint = _first_complaint(work, name, forgery.forge)
            if bool(complaint) != (forgery.check == "order"):
                passed.append(forgery.check)
            elif (forgery.check, name) not in objections:
                objections.add((forgery.check, name))
                if (forgery.check, name) not in waived:
                    _object(found, forgery, name, complaint)
    for check, name in sorted(waived - objections):
        found.add("warning", f"{HARMLESS_FILE} is stale: {name} needs no waiver of {check}.")
    if summary := _summary([it for it in passed if it not in dict(objections)]):
        found.add("ok", summary)


def _lazy(spec: Spec, output: Array) -> Iterator[Forgery]:
    yield Forgery("zeros", "all zeros", lambda _, values: np.zeros_like(values))
    for name, argument in spec.arguments.items():
        if argument.is_given and argument.shape:
            yield Forgery("copy", f"a copy of {name}", _copy_of(name))
    halves = any(argument.dtype == "float16" for argument in spec.arguments.values())
    if output.dtype.kind == "f" and spec.takes_arrays and not halves:
        yield Forgery("float16", "rounded to float16", _through_float16)


def _copy_of(name: str) -> Forge:
    def copy(call: Call, values: Array) -> Array:
        given = inputs_of(call.arguments)[name]
        fits = given.size == values.size and given.dtype == values.dtype
        return given.reshape(values.shape) if fits else values

    return copy


def _through_float16(_: Call, values: Array) -> Array:
    """No arithmetic in float16 can come closer than this."""
    with np.errstate(over="ignore"):
        return values.astype(np.float16).astype(values.dtype)


def _reordered(spec: Spec, name: str, shuffles: list[Shuffle]) -> Iterator[Forgery]:
    for shuffle in shuffles:
        yield Forgery(
            "order", f"summed along {shuffle.axis} in another order", _taken(shuffle, name)
        )
    own = (spec.arguments[name],) if name in spec.outputs else ()
    if length := effective("float32", *own, spec.correctness).sum_length:
        yield Forgery(
            "order", f"off by as much as a running sum of {length} terms", _drifted(length)
        )


def _taken(shuffle: Shuffle, name: str) -> Forge:
    return lambda call, _: shuffle.outputs[id(call)][name]


def _drifted(length: str) -> Forge:
    def drift(call: Call, values: Array) -> Array:
        terms = extents.evaluate(length, call.arguments.sizes)
        # Sums of whole numbers and of halves are exact, and those of float16 are made in float32.
        if values.dtype.name not in ("float32", "float64") or terms < 3 or _is_exact(values):
            return values
        share = _DRIFT * PRECISIONS[values.dtype.name].roundoff * math.sqrt(terms)
        return np.asarray(values.astype(np.float64) * (1 + share)).astype(values.dtype)

    return drift


def _is_exact(values: Array) -> bool:
    scaled = values.astype(np.float64) * 16
    return _same(scaled, np.round(scaled))


def _same(first: Array, second: Array) -> bool:
    return np.array_equal(first, second, equal_nan=first.dtype.kind in "fc")


def _first_complaint(work: Groundwork, name: str, forge: Forge) -> str:
    """What the tests say when the reference's output `name` is forged. No kernel runs."""
    spec, tester = work.rig.exercise.spec, Tester(work.rig.suite, baseline.SEED, no_progress)
    for case in work.rig.cases:
        calls = list(work.calls[case.name])

        def answer(arguments: Arguments, calls: list[Call] = calls) -> Answer:
            if not calls or (call := calls.pop(0)).arguments != arguments:
                raise ExerciseError("one seed gives this test different inputs. Draw all from rng.")
            outputs = outputs_of(spec, call.answer)
            if name not in outputs:
                return call.answer
            return with_output(spec, call.answer, name, forge(call, outputs[name]))

        if complaint := tester.attempt(case, 0, answer).complaint:
            return f"{case.name}: {complaint}"
    return ""


def _object(found: Verification, forgery: Forgery, name: str, complaint: str) -> None:
    waiver = (
        f"If that is as it should be, add to {HARMLESS_FILE}:\n"
        f"tolerances: [{{check: {forgery.check}, output: {name}, reason: ...}}]"
    )
    if complaint:
        message = f"The tests fail when {name} is {forgery.words}. Widen its tolerance."
        found.add("failure", message, f"{complaint}\n{waiver}")
    else:
        message = f"The tests pass when {name} is {forgery.words}. Check it, and more tightly."
        found.add("failure", message, waiver)


def _summary(passed: list[Probe]) -> str:
    refused = [words for check, words in _NAMES.items() if check in passed]
    listed = " and ".join(filter(None, (", ".join(refused[:-1]), *refused[-1:])))
    parts = [f"refuse {listed}"] if listed else []
    parts += ["allow another order of summation"] if "order" in passed else []
    return f"The tests {'; they '.join(parts)}." if parts else ""
