"""A grading from start to end."""

import functools
import os
import typing
from collections.abc import Callable
from pathlib import Path

from warpgrade.errors import UsageError
from warpgrade.judge.devices import start_sessions
from warpgrade.judge.parts import joined
from warpgrade.judge.request import Grading, SandboxChoice, grader_faults_become_results
from warpgrade.protocol.control import DeviceChoice
from warpgrade.result import Result, with_evidence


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


def run_grading(grading: Grading) -> Result:
    """Grade each part in sessions of its own, so that none can spoil another."""
    if not grading.exercise.spec.parts:
        return _grade_part(grading)
    results = []
    for part in grading.exercise.parts:
        results.append((part.spec.part, _grade_part(grading.of_part(part))))
        if results[-1][1].status == "error":
            break
    return joined(grading.result, results)


@grader_faults_become_results
def _grade_part(grading: Grading) -> Result:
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
                found = card.evaluate_on_card(
                    tester, sessions.card, grading.submission, found, baseline.scope
                )
                found = evaluation.with_explanation(tester, found, None)
    score = functools.partial(scoring.score, grading.result, suite, grading.submission, baseline)
    if not (grading.keeps_unredacted and grading.exercise.spec.feedback == "minimal"):
        return score(found)
    from warpgrade.judge.explain.explanation import explained

    found_in_full = explained(found, grading.exercise.with_feedback("full").spec, program=None)
    return with_evidence(score(found), unredacted=score(found_in_full, redacts=False))


def _require_choice(name: str, value: str, choices: object) -> None:
    if value not in typing.get_args(choices):
        raise UsageError(f'{name} cannot be "{value}": use {", ".join(typing.get_args(choices))}.')
