"""Reads `exercise.yaml`, and checks that its keys are consistent with each other."""

import itertools
import keyword
import typing
from pathlib import Path

from warpgrade.errors import ExerciseError
from warpgrade.exercise import extents
from warpgrade.exercise.document import Document, KeyPath
from warpgrade.exercise.keys import keys_of
from warpgrade.exercise.spec import (
    FORMAT,
    PRECISIONS,
    Argument,
    Basis,
    Spec,
    Tolerance,
    effective_tolerance,
)
from warpgrade.files import decode_text
from warpgrade.model.cards import card_names
from warpgrade.protocol.counters import COUNTERS
from warpgrade.text import suggestion


def load_spec(path: Path) -> Spec:
    try:
        return parse_spec(decode_text(path.read_bytes()), str(path))
    except OSError as error:
        raise ExerciseError(f"{path}: cannot be read: {error.strerror}.") from error


def parse_spec(text: str, file: str) -> Spec:
    document = Document(text, file)
    if (version := document.peek("format", int)) not in (None, FORMAT):
        reason = f"this Warpgrade reads format {FORMAT}, not {version}. Is it out of date?"
        document.reject(("format",), reason)
    spec: Spec = document.read(Spec)
    if spec.card not in (cards := card_names()):
        document.reject(("card",), f'unknown card "{spec.card}". {suggestion(spec.card, cards)}')
    for name, argument in spec.arguments.items():
        _check_argument(document, name, argument)
    for check in (_check_answer, _check_tolerances, _check_budgets, _check_speed):
        check(document, spec)
    return spec


def _check_argument(document: Document, name: str, argument: Argument) -> None:
    path = ("arguments", name)
    if not name.isidentifier() or keyword.iskeyword(name):
        document.reject(path, "expected a name that a Python parameter can have.")
    if argument.shape is None:
        if argument.role != "input" or document.has((*path, "memory")):
            document.reject(path, 'only an array has a role or memory. Add a "shape", such as [1].')
    elif argument.dtype is None:
        document.reject(path, 'an array needs a "dtype", such as float32.')
    elif not argument.shape:
        document.reject((*path, "shape"), "expected an axis or more. A scalar has no shape.")
    if argument.role == "input" or argument.dtype not in PRECISIONS:
        for setting in keys_of(Tolerance):
            if getattr(argument, setting):
                document.reject((*path, setting), "only a floating-point output has a tolerance.")


def _check_answer(document: Document, spec: Spec) -> None:
    if not spec.outputs and not spec.returns:
        reason = 'nothing is there to check. Give one "role: output", or add "returns: true".'
        document.reject(("arguments",), reason)
    if spec.requires and not spec.takes_arrays:
        document.reject(("requires",), "an exercise with no arrays runs no kernel to use them.")
    if "triton" in spec.requires and (rivals := {"cuda-c++", "ufunc", "gufunc"} & {*spec.requires}):
        document.reject(("requires",), f"no kernel can be both triton and {min(rivals)}.")
    if not spec.max_score:
        document.reject(("correctness", "points"), "the exercise must be worth some points.")


def _check_tolerances(document: Document, spec: Spec) -> None:
    def source(name: str, setting: str) -> KeyPath:
        own = getattr(spec.arguments[name], setting) is not None
        return ("arguments", name, setting) if own else ("correctness", setting)

    for name, output in spec.outputs.items():
        if output.dtype not in PRECISIONS:
            continue
        tolerance = effective_tolerance(output.dtype, output, spec.correctness)
        roundoff = PRECISIONS[output.dtype].roundoff
        # A tiny atol is fine beside an rtol, since it then matters only near zero.
        setting = "rtol" if tolerance.rtol else "atol"
        if 0 < (value := getattr(tolerance, setting)) < roundoff:
            document.reject(
                source(name, setting),
                f'{value:g} is finer than the {output.dtype} of "{name}" can resolve. '
                f"Expected {2 * roundoff:.1e} or more, or 0 for an exact match.",
            )
        _check_sizes(document, spec, source(name, "sum_length"), tolerance.sum_length)


def _check_sizes(document: Document, spec: Spec, path: KeyPath, formula: str | None) -> None:
    sizes = [name for name, argument in spec.arguments.items() if argument.shape is None]
    for argument in spec.arguments.values():
        sizes += [size for extent in argument.shape or () for size in extents.names_in(extent)]
    for size in extents.names_in(formula or "1"):
        if size not in sizes:
            advice = suggestion(size, dict.fromkeys(sizes))
            document.reject(path, f'unknown size "{size}". {advice}')


def _check_budgets(document: Document, spec: Spec) -> None:
    if spec.budgets and not spec.speed:
        document.reject(("budgets",), 'they are counted at the speed size, so add "speed: size:".')
    for index, budget in enumerate(spec.budgets):
        path = ("budgets", index)
        if budget.counter not in COUNTERS:
            advice = suggestion(budget.counter, COUNTERS)
            document.reject((*path, "counter"), f'unknown counter "{budget.counter}". {advice}')
        if budget.max is None and budget.min is None:
            document.reject(path, 'expected "max", "min" or both.')
        if budget.max is not None and (budget.min or 0) > budget.max:
            document.reject((*path, "min"), '"min" is above "max", so nothing can meet it.')


def _check_speed(document: Document, spec: Spec) -> None:
    if spec.speed is None:
        return
    size = spec.speed.size
    if not spec.takes_arrays:
        document.reject(("speed",), "an exercise with no arrays runs no kernel to time.")
    if size.cuda is not None and not spec.replayable:
        reason = "with host arrays or a returned value, speed is always modelled. Remove it."
        if spec.host_may_compute:
            reason = "where the host may compute, speed is always modelled. Remove it."
        document.reject(("speed", "size", "cuda"), reason)
    if size.cuda is not None and spec.devices > 1:
        reason = "with two devices, speed is always modelled. Remove it."
        document.reject(("speed", "size", "cuda"), reason)
    if spec.speed.cpu_gain and not spec.tiers:
        document.reject(("speed", "cpu_gain"), 'it is shown beside the speed points: add "tiers".')
    if spec.speed.cpu_gain and not (spec.replayable and spec.devices == 1):
        reason = "it is given only for arrays that start and stay on one device. Remove it."
        document.reject(("speed", "cpu_gain"), reason)
    if size.cuda is not None and size.cuda.keys() != size.virtual.keys():
        reason = f"expected the same names as under virtual: {', '.join(size.virtual)}."
        document.reject(("speed", "size", "cuda"), reason)
    _check_sizes(document, spec, ("speed", "bytes"), spec.speed.bytes)
    _check_sizes(document, spec, ("speed", "flops"), spec.speed.flops)
    for index, (slower, faster) in enumerate(itertools.pairwise(spec.tiers), start=1):
        tighter = all(faster.limit(basis) < slower.limit(basis) for basis in typing.get_args(Basis))
        if not tighter or faster.points <= slower.points:
            document.reject(
                ("speed", "tiers", index),
                'tiers are out of order. Expected each to have a smaller "within" and more '
                '"points" than the one before it.',
            )
