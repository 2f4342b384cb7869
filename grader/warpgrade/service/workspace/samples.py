"""An exercise cut down to what a student pack has, for a Run."""

import dataclasses
import os
from dataclasses import dataclass
from pathlib import Path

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
    """Speed and budgets are judged only if a sample test takes the speed size."""
    spec = exercise.spec
    if minimal:
        spec = dataclasses.replace(spec, feedback="minimal", hints=())
    if exercise.samples_only:
        return dataclasses.replace(exercise, spec=spec)
    with collect_tests(exercise) as suite:
        if suite.sample_speed_case is None:
            spec = dataclasses.replace(spec, speed=None, budgets=())
    return _Samples(exercise.id, exercise.folder, spec, exercise)
