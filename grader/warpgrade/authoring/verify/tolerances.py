"""Checks tolerances with fake outputs: lazy ones must fail, and differently rounded ones pass."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from warpgrade.authoring.verify.grader import Call
from warpgrade.authoring.verify.harmless import HARMLESS_FILE, Harmless, ToleranceCheck
from warpgrade.authoring.verify.outputs import Shuffle, inputs_of, outputs_of, with_output
from warpgrade.authoring.verify.reference import ReferenceRun
from warpgrade.authoring.verify.verification import Verification
from warpgrade.dtypes import BFLOAT16, kind_of
from warpgrade.errors import ExerciseError
from warpgrade.exercise import extents
from warpgrade.exercise.spec import PRECISIONS, Spec, effective_tolerance
from warpgrade.judge import baseline
from warpgrade.judge.correctness import Tester
from warpgrade.judge.harness.answer import Answer
from warpgrade.judge.harness.arguments import Arguments, Array
from warpgrade.judge.request import no_progress

MakeFake = Callable[[Call, Array], Array]
"""Makes a fake output from a call and the reference's output."""

_NAMES = {"zeros": "zeros", "copy": "a copy of an input", "float16": "float16"}
_HALVES = ("float16", BFLOAT16)
_DRIFT = 0.75
"""Three standard deviations of a running sum's error, in units of roundoff * sqrt(length)."""


@dataclass(frozen=True)
class FakeOutput:
    check: ToleranceCheck
    words: str
    make: MakeFake


def check_tolerances(
    run: ReferenceRun, harmless: Harmless, verification: Verification
) -> set[tuple[ToleranceCheck, str]]:
    """Returns the checks that object, waived or not, each with its output."""
    spec = run.grader.exercise.spec
    calls = [call for test in run.calls.values() for call in test]
    waived = {(entry.check, entry.output) for entry in harmless.tolerances}
    passed: list[ToleranceCheck] = []
    objections: set[tuple[ToleranceCheck, str]] = set()
    for name in dict.fromkeys(name for call in calls for name in outputs_of(spec, call.answer)):
        own = [(call, it[name]) for call in calls if name in (it := outputs_of(spec, call.answer))]
        for fake in (*_lazy_fakes(spec, own[0][1]), *_reordered_fakes(spec, name, run.shuffles)):
            changes = any(not _same(fake.make(call, it), it) for call, it in own)
            if not changes and fake.check != "zeros":
                continue
            complaint = _first_failure(run, name, fake.make)
            if bool(complaint) != (fake.check == "order"):
                passed.append(fake.check)
            elif (fake.check, name) not in objections:
                objections.add((fake.check, name))
                if (fake.check, name) not in waived:
                    _report_objection(verification, fake, name, complaint)
    if summary := _summary([it for it in passed if it not in dict(objections)]):
        verification.add("ok", summary)
    return objections


def _lazy_fakes(spec: Spec, output: Array) -> Iterator[FakeOutput]:
    yield FakeOutput("zeros", "all zeros", lambda _, values: np.zeros_like(values))
    for name, argument in spec.arguments.items():
        if argument.is_given and argument.shape:
            yield FakeOutput("copy", f"a copy of {name}", _copy_of(name))
    halves = any(argument.dtype in _HALVES for argument in spec.arguments.values())
    if kind_of(output) == "f" and spec.takes_arrays and not halves:
        yield FakeOutput("float16", "rounded to float16", _through_float16)


def _copy_of(name: str) -> MakeFake:
    def copy(call: Call, values: Array) -> Array:
        given = inputs_of(call.arguments)[name]
        fits = given.size == values.size and given.dtype == values.dtype
        return given.reshape(values.shape) if fits else values

    return copy


def _through_float16(_: Call, values: Array) -> Array:
    """Round to float16. No calculation in float16 can be more accurate than this."""
    with np.errstate(over="ignore"):
        return values.astype(np.float16).astype(values.dtype)


def _reordered_fakes(spec: Spec, name: str, shuffles: list[Shuffle]) -> Iterator[FakeOutput]:
    for shuffle in shuffles:
        words = f"summed along {shuffle.axis} in another order"
        yield FakeOutput("order", words, _from_shuffle(shuffle, name))
    own = (spec.arguments[name],) if name in spec.outputs else ()
    if length := effective_tolerance("float32", *own, spec.correctness).sum_length:
        words = f"off by as much as a running sum of {length} terms"
        yield FakeOutput("order", words, _drifted(length))


def _from_shuffle(shuffle: Shuffle, name: str) -> MakeFake:
    return lambda call, _: shuffle.outputs[id(call)][name]


def _drifted(length: str) -> MakeFake:
    def drift(call: Call, values: Array) -> Array:
        terms = extents.evaluate(length, call.arguments.sizes)
        # Sums of multiples of 1/16 are exact, and 16-bit floats are summed in float32.
        if values.dtype.name not in ("float32", "float64") or terms < 3 or _is_exact(values):
            return values
        share = _DRIFT * PRECISIONS[values.dtype.name].roundoff * math.sqrt(terms)
        return np.asarray(values.astype(np.float64) * (1 + share)).astype(values.dtype)

    return drift


def _is_exact(values: Array) -> bool:
    scaled = values.astype(np.float64) * 16
    return _same(scaled, np.round(scaled))


def _same(first: Array, second: Array) -> bool:
    return np.array_equal(first, second, equal_nan=kind_of(first) in "fc")


def _first_failure(run: ReferenceRun, name: str, make: MakeFake) -> str:
    """The first test failure when the reference's output `name` is faked. No kernel runs."""
    spec, tester = run.grader.exercise.spec, Tester(run.grader.suite, baseline.SEED, no_progress)
    for case in run.grader.cases:
        calls = list(run.calls[case.name])

        def answer(arguments: Arguments, calls: list[Call] = calls) -> Answer:
            if not calls or (call := calls.pop(0)).arguments != arguments:
                raise ExerciseError("one seed gives this test different inputs. Draw all from rng.")
            outputs = outputs_of(spec, call.answer)
            if name not in outputs:
                return call.answer
            return with_output(spec, call.answer, name, make(call, outputs[name]))

        if complaint := tester.attempt(case, 0, answer).complaint:
            return f"{case.name}: {complaint}"
    return ""


def _report_objection(
    verification: Verification, fake: FakeOutput, name: str, complaint: str
) -> None:
    waiver = (
        f"If that is as it should be, add to {HARMLESS_FILE}:\n"
        f"tolerances: [{{check: {fake.check}, output: {name}, reason: ...}}]"
    )
    if complaint:
        message = f"The tests fail when {name} is {fake.words}. Widen its tolerance."
        verification.add("failure", message, f"{complaint}\n{waiver}")
    else:
        message = f"The tests pass when {name} is {fake.words}. Check it, and more tightly."
        verification.add("failure", message, waiver)


def _summary(passed: list[ToleranceCheck]) -> str:
    refused = [words for check, words in _NAMES.items() if check in passed]
    listed = " and ".join(filter(None, (", ".join(refused[:-1]), *refused[-1:])))
    parts = [f"refuse {listed}"] if listed else []
    parts += ["allow another order of summation"] if "order" in passed else []
    return f"The tests {'; they '.join(parts)}." if parts else ""
