"""An exercise cut down to what a student pack has, for a Run."""

import dataclasses
import os
from dataclasses import dataclass
from pathlib import Path

from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import Exercise, digest_of
from warpgrade.judge.harness.suite import collect_tests

_NO_FILE = Path(os.devnull)


@dataclass(frozen=True)
class _Samples(Exercise):
    """The judge finds no hidden tests here, and runs the reference on the samples instead."""

    whole: Exercise

    @property
    def samples_only(self) -> bool:
        return True

    @property
    def hidden_tests(self) -> Path:
        return _NO_FILE

    @property
    def packed_baseline(self) -> Path:
        return _NO_FILE

    def digest(self) -> str:
        """It keys the cache of baselines, so it must differ from the whole exercise's."""
        return digest_of([("samples", self.whole.digest().encode())])


def samples_of(exercise: Exercise, *, minimal: bool) -> Exercise:
    """A part with no sample test is left out, and so is speed unless a sample takes its size."""
    spec = exercise.spec
    if minimal:
        spec = dataclasses.replace(spec, feedback="minimal", hints=())
    if exercise.samples_only:
        return dataclasses.replace(exercise, spec=spec)
    tried = {}
    for part in exercise.parts:
        task, name = spec.parts.get(part.spec.part, spec), part.spec.part
        with collect_tests(part) as suite:
            untimed = dataclasses.replace(task, speed=None, budgets=())
            if any(case.sample for case in suite.cases):
                tried[name] = task if suite.timed_samples else untimed
    if not tried:
        raise ExerciseError(f"{exercise.sample_tests}:1: there are no tests.")
    if spec.parts:
        spec = dataclasses.replace(spec, parts=tried)
    else:
        spec = dataclasses.replace(spec, speed=tried[""].speed, budgets=tried[""].budgets)
    return _Samples(exercise.id, exercise.folder, spec, exercise)
