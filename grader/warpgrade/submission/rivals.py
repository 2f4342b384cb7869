"""Among several files that define an answer, finds those that cannot be the answer."""

import ast
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Self

from warpgrade.cpp_text import defined_functions
from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.names import ONLY_SOLVE, AnswerNames, answer_names
from warpgrade.exercise.signature import cpp_parameters
from warpgrade.exercise.spec import SOLVE
from warpgrade.submission.harness import HarnessFiles
from warpgrade.submission.sources import parse_python

_MAX_PARSED_CHARACTERS = 2**20


@dataclass(frozen=True)
class Wanted:
    """What an exercise expects of an answer."""

    names: AnswerNames = ONLY_SOLVE
    parameters: tuple[str, ...] | None = None
    """Those of `solve`, if that is what the student writes."""
    cpp_parameter_count: int | None = None
    starters: Collection[str] = ()
    harness: HarnessFiles = field(default_factory=HarnessFiles)

    @classmethod
    def by(cls, exercise: Exercise, starters: Collection[str] = ()) -> Self:
        spec, names = exercise.spec, answer_names(exercise.spec)
        is_plain = names == ONLY_SOLVE and not spec.parts
        parameters, in_cpp = tuple(spec.arguments) if is_plain else None, cpp_parameters(spec)
        count = len(in_cpp) if in_cpp else None
        return cls(names, parameters, count, starters, HarnessFiles.of(exercise))


def objections(
    answers: Mapping[str, str], in_cpp: Collection[str], notebooks: Collection[str], wanted: Wanted
) -> dict[str, str]:
    """Why each file is left out, in words that follow its name. At least one always remains."""
    trees = {name: _tree(text) for name, text in answers.items() if name not in in_cpp}
    starters = {tuple(text.split()) for text in wanted.starters}
    parameters = {name: _solve_parameters(tree) for name, tree in trees.items()}
    exported = {_code(trees[name]) for name in trees if name in notebooks} - {""}

    def is_starter(name: str) -> bool:
        return tuple(answers[name].split()) in starters

    def takes_other_count(name: str) -> bool:
        if wanted.parameters is None:
            return False
        if name in in_cpp:
            counts = {count for _, count in defined_functions(answers[name], [SOLVE])}
            return wanted.cpp_parameter_count not in counts
        return (found := parameters[name]) is not None and not _takes(found, len(wanted.parameters))

    def has_other_names(name: str) -> bool:
        is_named = wanted.parameters in {_names(it) for it in parameters.values() if it}
        found = parameters.get(name)
        return (
            is_named and found is not None and not set(_names(found)) & {*(wanted.parameters or ())}
        )

    def is_export(name: str) -> bool:
        return name not in notebooks and _code(trees.get(name)) in exported

    found: dict[str, str] = {}
    for applies, reason in (
        (is_starter, "is the untouched starter"),
        (takes_other_count, "has a solve with other parameters"),
        (has_other_names, "has a solve with other parameters"),
        (is_export, "is a notebook's export"),
    ):
        left = [name for name in answers if name not in found]
        if len(unfit := list(filter(applies, left))) < len(left):
            found |= dict.fromkeys(unfit, reason)
            parameters = {name: it for name, it in parameters.items() if name not in found}
    return found


def _tree(text: str) -> ast.Module | None:
    tree = parse_python(text) if len(text) <= _MAX_PARSED_CHARACTERS else 0
    return tree if isinstance(tree, ast.Module) else None


def _code(tree: ast.Module | None) -> str:
    """Only its definitions and constants: an export spells magics differently, and keeps plots."""
    kinds = ast.FunctionDef | ast.ClassDef
    functions = [it for it in tree.body if isinstance(it, kinds)] if tree else []
    constants = [
        it
        for it in (tree.body if tree else ())
        if isinstance(it, ast.Assign) and not any(isinstance(n, ast.Call) for n in ast.walk(it))
    ]
    try:
        return "".join(map(ast.dump, [*functions, *constants])) if functions else ""
    except RecursionError:
        return ""


def _solve_parameters(tree: ast.Module | None) -> ast.arguments | None:
    """None if they cannot be told from the text."""
    functions = [it for it in tree.body if isinstance(it, ast.FunctionDef)] if tree else []
    found = [it for it in functions if it.name == SOLVE]
    return found[-1].args if found and not found[-1].decorator_list else None


def _names(parameters: ast.arguments) -> tuple[str, ...]:
    return tuple(each.arg for each in (*parameters.posonlyargs, *parameters.args))


def _takes(parameters: ast.arguments, count: int) -> bool:
    most = len(_names(parameters))
    return most - len(parameters.defaults) <= count and (count <= most or bool(parameters.vararg))
