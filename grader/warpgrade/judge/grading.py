"""A grading from start to end."""

import os
import typing
from collections.abc import Callable
from pathlib import Path

from warpgrade.errors import UsageError
from warpgrade.judge.devices import start_sessions
from warpgrade.judge.request import Grading, SandboxChoice, grader_faults_become_results
from warpgrade.protocol.control import DeviceChoice
from warpgrade.result import Result


def grade(
    exercise: str | os.PathLike[str],
    submission: str | os.PathLike[str],
    *,
    device: DeviceChoice = "auto",
    sandbox: SandboxChoice = "auto",
    seed: int | None = None,
    progress: Callable[[str], None] | None = None,
) -> Result:
    """Grade the file, folder, zip or notebook `submission` against an exercise's id or folder.

    Raises `UsageError` for a wrong argument and `ExerciseError` for a broken exercise. A fault of
    the grader is a result whose `status` is `error`. `progress` is told of each step in words.
    """
    _require_choice("device", device, DeviceChoice)
    _require_choice("sandbox", sandbox, SandboxChoice)
    return run_grading(Grading.read(exercise, Path(submission), seed, device, sandbox, progress))


@grader_faults_become_results
def run_grading(grading: Grading) -> Result:
    """Check the answers, then the technique, then the speed."""
    with start_sessions(grading) as sessions:
        # NumPy and pytest are slow to import, so that happens while the sessions start.
        from warpgrade.judge import card, correctness, evaluation, scoring
        from warpgrade.judge.harness.suite import collect_tests

        with collect_tests(grading.exercise) as suite:
            tester = correctness.Tester(suite, grading.seed, grading.progress, grading.observer)
            sessions.choose_device()
            baseline = sessions.baseline(lambda own: evaluation.evaluate_reference(tester, own))
            with sessions.virtual:
                found = evaluation.evaluate(
                    tester, sessions.virtual, grading.submission, baseline, explain=True
                )
            if sessions.card:
                found = card.evaluate_on_card(tester, sessions.card, grading.submission, found)
                found = evaluation.with_explanation(tester, found, None)
    return scoring.score(grading.result, grading.exercise.spec, found, baseline)


def _require_choice(name: str, value: str, choices: object) -> None:
    if value not in typing.get_args(choices):
        raise UsageError(f'{name} cannot be "{value}": use {", ".join(typing.get_args(choices))}.')
