"""The languages that an exercise is offered in, and its starter in each."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from warpgrade.cpp_text import rough_text
from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import FULL_MARKS, Exercise, solutions_of
from warpgrade.exercise.starters import cpp_starter, numba_starter, triton_starter, why_none_is_made
from warpgrade.files import text_of
from warpgrade.judge.packed import packed_languages
from warpgrade.languages import LANGUAGES
from warpgrade.languages.cuda import CUDA
from warpgrade.languages.numba import NUMBA
from warpgrade.languages.triton import TRITON
from warpgrade.runner.frontends.availability import language_of
from warpgrade.submission.rivals import Wanted

_MAKERS = {NUMBA.name: numba_starter, CUDA.name: cpp_starter, TRITON.name: triton_starter}


@dataclass(frozen=True)
class Starter:
    language: str
    source: Path | str
    """The exercise's own file, or the text that was made from its spec."""

    def text(self) -> str:
        return text_of(self.source) if isinstance(self.source, Path) else self.source


def starters_of(exercise: Exercise) -> dict[str, Starter]:
    """By language. The first is the default: the exercise's own, if it has one."""
    starters = [Starter(_language_of_file(path), path) for path in exercise.starters]
    makers = {} if why_none_is_made(exercise.spec) else _MAKERS
    made = {name: make(exercise.spec) for name, make in makers.items()}
    own = {starter.language for starter in starters}
    starters += [Starter(name, text) for name, text in made.items() if text and name not in own]
    return {starter.language: starter for starter in starters}


def suggested_starters(exercise: Exercise) -> dict[str, Starter]:
    """Triton hides threads, which many lessons are about. So it takes a solution to suggest it."""
    starters = starters_of(exercise)
    if TRITON.name in list(starters)[1:] and TRITON.name not in _solved_languages(exercise):
        del starters[TRITON.name]
    return starters


def starter_texts(exercise: Exercise) -> dict[str, str]:
    return {name: starter.text() for name, starter in starters_of(exercise).items()}


def wanted_by(exercise: Exercise) -> Wanted:
    return Wanted.by(exercise, tuple(starter_texts(exercise).values()))


def offered_languages(exercise: Exercise) -> list[str]:
    """Those with a starter, and a solution that is stated to earn full marks."""
    solved = _solved_languages(exercise).intersection(starters_of(exercise))
    return [name for name in LANGUAGES if name in solved]


def _solved_languages(exercise: Exercise) -> set[str]:
    if exercise.samples_only:
        # A pack that does not list them is older than any starter but the exercise's own.
        listed = packed_languages(exercise)
        return set(map(_language_of_file, exercise.starters) if listed is None else listed)
    paths = [exercise.reference]
    with contextlib.suppress(ExerciseError):  # `verify` reports a solution that states no verdict.
        paths += [it.path for it in solutions_of(exercise) if it.verdict == FULL_MARKS]
    return {_language_of_file(path) for path in set(paths) if path.is_file()}


def _language_of_file(path: Path) -> str:
    return language_of({path.name: rough_text(path.read_bytes())}, path.name).name
