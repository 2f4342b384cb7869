"""Reads `exercise.yaml`, and checks that its keys are consistent with each other."""

import dataclasses
import itertools
import keyword
import typing
from pathlib import Path, PurePosixPath
from typing import NoReturn

from warpgrade.errors import ExerciseError
from warpgrade.exercise import extents, formula
from warpgrade.exercise.document import Document, KeyPath
from warpgrade.exercise.keys import keys_of
from warpgrade.exercise.spec import (
    FORMAT,
    PRECISIONS,
    Argument,
    Basis,
    Harness,
    Sizes,
    Spec,
    Speed,
    Task,
    Tolerance,
    effective_tolerance,
)
from warpgrade.files import decode_text
from warpgrade.languages import SUFFIXES
from warpgrade.model.cards import card_names
from warpgrade.protocol.counters import COUNTERS
from warpgrade.protocol.runner import STUDENT_MODULE
from warpgrade.text import suggestion

_INHERITED = ("requires", "library_routines", "host_may_compute")
"""A part has its exercise's value for these, unless it has its own."""
_SECRET = ("solutions", "hidden_tests")
_TRIED_RATIOS = [10 ** (step / 50) for step in range(-150, 301)]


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
    _check_harness(document, spec.harness)
    if document.has(("parts",)):
        spec = _with_inherited_keys(document, spec)
    for task in spec.tasks:
        _check_task(_Section(document, ("parts", task.part) if task.part else ()), task)
    return spec


@dataclasses.dataclass(frozen=True)
class _Section:
    """The keys of one part, or of an exercise that has no parts."""

    document: Document
    path: KeyPath

    def has(self, path: KeyPath) -> bool:
        return self.document.has((*self.path, *path))

    def reject(self, path: KeyPath, reason: str) -> NoReturn:
        self.document.reject((*self.path, *path), reason)


def _with_inherited_keys(document: Document, spec: Spec) -> Spec:
    if not spec.parts:
        document.reject(("parts",), "expected a function's name, with its keys under it.")
    for name in keys_of(Task).keys() - {"title", *_INHERITED}:
        if document.has((name,)):
            document.reject((name,), 'beside "parts", this key goes under each part.')
    parts = {}
    for name, task in spec.parts.items():
        if not _is_name(name):
            document.reject(("parts", name), "expected a name that a function can have.")
        unset = (key for key in _INHERITED if not document.has(("parts", name, key)))
        parts[name] = dataclasses.replace(task, **{key: getattr(spec, key) for key in unset})
    return dataclasses.replace(spec, parts=parts)


def _is_name(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name)


def _check_harness(document: Document, harness: Harness) -> None:
    for key in ("drivers", "files"):
        for index, name in enumerate(getattr(harness, key)):
            path, file = ("harness", key, index), PurePosixPath(name)
            if file.is_absolute() or ".." in file.parts or str(file) != name:
                document.reject(path, "expected a plain path within the exercise's folder.")
            if not file.parts or PurePosixPath(file.parts[0]).stem in _SECRET:
                document.reject(path, f'every submission can read these files, so not "{name}".')
            if file.stem == STUDENT_MODULE:
                document.reject(path, "that name stands for the student's file. Rename it.")
            if key == "drivers" and file.suffix not in SUFFIXES:
                document.reject(path, f"expected a file that ends in {' or '.join(SUFFIXES)}.")
    for index, name in enumerate(harness.needs):
        if not _is_name(name):
            document.reject(("harness", "needs", index), "expected a function's or class's name.")
    if harness.drivers or harness.needs:
        document.require(("harness", "drivers"), Harness)
        document.require(("harness", "needs"), Harness)
        if not (harness.drivers and harness.needs):
            document.reject(("harness",), 'expected a name under both "drivers" and "needs".')


def _check_task(section: _Section, spec: Spec) -> None:
    for name in ("arguments", "correctness"):
        section.document.require((*section.path, name), Task)
    for name, argument in spec.arguments.items():
        _check_argument(section, name, argument)
    for check in (_check_answer, _check_tolerances, _check_budgets, _check_speed):
        check(section, spec)


def _check_argument(document: _Section, name: str, argument: Argument) -> None:
    path = ("arguments", name)
    if not _is_name(name):
        document.reject(path, "expected a name that a Python parameter can have.")
    if argument.shape is None:
        if argument.role != "input" or document.has((*path, "memory")):
            document.reject(path, 'only an array has a role or memory. Add a "shape", such as [1].')
    elif argument.dtype is None:
        document.reject(path, 'an array needs a "dtype", such as float32.')
    elif not argument.shape:
        document.reject((*path, "shape"), "expected an axis or more. A scalar has no shape.")
    for setting in (name for name in keys_of(Tolerance) if getattr(argument, name)):
        if argument.role == "input" or argument.dtype == "bool":
            document.reject((*path, setting), "only an output of numbers has a tolerance.")
        if setting == "sum_length" and argument.dtype not in PRECISIONS:
            document.reject((*path, setting), 'a sum of integers is exact. Use "atol" or "rtol".')


def _check_answer(document: _Section, spec: Spec) -> None:
    if not spec.outputs and not spec.returns:
        reason = 'nothing is there to check. Give one "role: output", or add "returns: true".'
        document.reject(("arguments",), reason)
    if spec.requires and not spec.takes_arrays:
        document.reject(("requires",), "an exercise with no arrays runs no kernel to use them.")
    if "triton" in spec.requires and (rivals := {"cuda-c++", "ufunc", "gufunc"} & {*spec.requires}):
        document.reject(("requires",), f"no kernel can be both triton and {min(rivals)}.")
    if not spec.max_score:
        document.reject(("correctness", "points"), "the exercise must be worth some points.")


def _check_tolerances(document: _Section, spec: Spec) -> None:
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


def _check_sizes(document: _Section, spec: Spec, path: KeyPath, formula: str | None) -> None:
    sizes = [name for name, argument in spec.arguments.items() if argument.shape is None]
    for argument in spec.arguments.values():
        sizes += [size for extent in argument.shape or () for size in extents.names_in(extent)]
    for size in extents.names_in(formula or "1"):
        if size not in sizes:
            advice = suggestion(size, dict.fromkeys(sizes))
            document.reject(path, f'unknown size "{size}". {advice}')


def _check_budgets(document: _Section, spec: Spec) -> None:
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


def _check_speed(document: _Section, spec: Spec) -> None:
    if spec.speed is None:
        return
    if not spec.takes_arrays:
        document.reject(("speed",), "an exercise with no arrays runs no kernel to time.")
    if not spec.speed.sizes:
        document.reject(("speed", "size"), "expected a size or more.")
    if len({size.cuda is None for size in spec.speed.sizes}) > 1:
        document.reject(("speed", "size"), 'expected "cuda" in every size, or in none.')
    for index, size in enumerate(spec.speed.sizes):
        path = ("speed", "size", index) if isinstance(spec.speed.size, tuple) else ("speed", "size")
        _check_size(document, spec, path, size, spec.speed.names)
    _check_formula(document, spec.speed)
    if spec.speed.cpu_gain and not spec.scores_speed:
        document.reject(("speed", "cpu_gain"), 'it is shown beside the speed points: add "tiers".')
    if spec.speed.cpu_gain and not (spec.replayable and spec.devices == 1):
        reason = "it is given only for arrays that start and stay on one device. Remove it."
        document.reject(("speed", "cpu_gain"), reason)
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


def _check_size(
    document: _Section, spec: Spec, path: KeyPath, size: Sizes, names: list[str]
) -> None:
    if size.virtual.keys() != set(names):
        reason = f"expected the same names as in the first size: {', '.join(names)}."
        document.reject((*path, "virtual"), reason)
    if size.cuda is None:
        return
    if not spec.replayable:
        reason = "with host arrays or a returned value, speed is always modelled. Remove it."
        if spec.host_may_compute:
            reason = "where the host may compute, speed is always modelled. Remove it."
        document.reject((*path, "cuda"), reason)
    if spec.devices > 1:
        document.reject((*path, "cuda"), "with two devices, speed is always modelled. Remove it.")
    if size.cuda.keys() != size.virtual.keys():
        reason = f"expected the same names as under virtual: {', '.join(size.virtual)}."
        document.reject((*path, "cuda"), reason)


def _check_formula(document: _Section, speed: Speed) -> None:
    path = ("speed", "formula")
    if speed.formula is None:
        if speed.points is not None:
            document.reject(("speed", "points"), 'it goes with "formula". A tier has its own.')
        return
    if speed.tiers:
        document.reject(path, 'expected "tiers" or "formula", not both.')
    if not speed.points:
        document.reject(path, 'add "points" beside it, for the most that it gives.')
    shares = {}
    for ratio in _TRIED_RATIOS:
        try:
            shares[ratio] = formula.share_at(speed.formula, ratio)
        except ValueError:
            document.reject(path, f"it cannot be worked out for a ratio of {ratio:.3g}.")
    if shares[1] < 1:
        reason = f"it gives {shares[1]:.3g} at a ratio of 1, so the reference would lose points."
        document.reject(path, f"{reason} Expected a share of the points, from 0 to 1.")
    for faster, slower in itertools.pairwise(shares):
        if shares[slower] > shares[faster]:
            document.reject(path, f"it gives more at a ratio of {slower:.3g} than at {faster:.3g}.")
    if shares[_TRIED_RATIOS[-1]] == 1:
        document.reject(path, "it gives every answer all the points. Expected a share, up to 1.")
