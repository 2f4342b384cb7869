"""Checks an exercise's starter and known solutions.

The files must exist, the starter must fail, and each solution must get the verdict that it states.
The speed tiers must fall in the gaps between the correct solutions' times.
"""

import fnmatch
import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from warpgrade.authoring.verify.grader import SEED, EarlyExitTester, ExerciseGrader, Graded
from warpgrade.authoring.verify.verification import CorrectSolution, Options, Verification
from warpgrade.exercise.catalogue import FULL_MARKS, SLOW, WRONG_ANSWER, Exercise, Solution
from warpgrade.exercise.formula import share_at
from warpgrade.exercise.spec import Spec, Tier
from warpgrade.judge.baseline import read_solution
from warpgrade.judge.correctness import Tester
from warpgrade.judge.harness.suite import Suite
from warpgrade.judge.request import no_progress

NEAR_A_SOLUTION = 1.1
"""A tier within this factor of a solution is too close: a new block size moves a time as much."""
NEAR_A_TIER = 1.25
SLACK = 1.5
"""The factor that a suggested tier leaves for other reasonable solutions, where there is room."""


def check_contents(
    exercise: Exercise,
    suites: Sequence[Suite],
    solutions: Sequence[Solution],
    verification: Verification,
) -> None:
    for path in (exercise.lesson, exercise.starter):
        if not path.is_file():
            verification.add("failure", f"{path} is missing.")
    suffix = exercise.reference.suffix
    verdicts = {solution.verdict for solution in solutions}
    if verdicts <= {FULL_MARKS, SLOW}:
        message = f"No solution is wrong. Add a typical mistake as wrong_*{suffix}."
        verification.add("warning", message)
    if any(it.scores_speed or it.budgets for it in exercise.spec.tasks) and SLOW not in verdicts:
        message = f"No solution is slow. Add one that ignores the lesson as slow_*{suffix}."
        verification.add("warning", message)
    for suite in suites:
        with verification.about(suite.exercise.spec.part):
            _check_samples(suite, verification)


def _check_samples(suite: Suite, verification: Verification) -> None:
    exercise = suite.exercise
    samples = exercise.sample_tests.name
    if not any(case.sample for case in suite.cases):
        message = f"There is no test in {samples}, so a student pack cannot have it."
        verification.add("warning", message)
    elif exercise.spec.speed and not suite.timed_samples:
        names = ", ".join(exercise.spec.speed.names)
        message = f"No test in {samples} takes {names}, so a student pack gives no speed feedback."
        verification.add("warning", message)


def check_starter(
    grader: ExerciseGrader, starter: Path, options: Options, verification: Verification
) -> None:
    tester = functools.partial(EarlyExitTester, seed=SEED, progress=no_progress)
    graded = _grade(grader, starter, tester, options, verification)
    if graded.result.status == "passed":
        verification.add("failure", f"{starter.name} gets full marks, so there is nothing to do.")
    elif graded.fault and graded.fault.kind != "rule":
        verification.add("warning", f"{starter.name} does not load.", graded.describe())
    else:
        verification.add("ok", f"{starter.name} fails: {verdict_of(graded)}.")
    if graded.result.correct:
        verification.add_correct(starter.name, graded.result, deserves_full_marks=False)


def check_solution(
    grader: ExerciseGrader, solution: Solution, options: Options, verification: Verification
) -> None:
    name = solution.path.name
    # Go on after a wrong answer, since a finding in a later test would decide the verdict.
    tester = functools.partial(
        EarlyExitTester,
        seed=SEED,
        progress=no_progress,
        stops_at=lambda outcome: bool(outcome.finding),
    )
    if solution.path == grader.exercise.reference:
        if _is_shown(solution.path, options):  # It is graded again only for its report.
            _grade(grader, solution.path, tester, options, verification)
        return
    # A wrong answer has a line only once it is explained.
    graded = _grade(grader, solution.path, tester, options, verification, bool(solution.lines))
    if graded.result.correct:
        verification.add_correct(name, graded.result, solution.verdict == FULL_MARKS)
    verdict, finding = verdict_of(graded), graded.first_error
    blamed = {finding.line, finding.other_line} if finding else set()
    if finding is None:
        blamed = {each.line for each in graded.result.findings}
    if verdict != solution.verdict:
        message = f"{name} states {solution.verdict}, but gets {verdict}."
        verification.add("failure", message, graded.describe())
    elif solution.lines and not blamed & set(solution.lines):
        marked = " or ".join(map(str, solution.lines))
        message = f"{name} marks line {marked}, but the report does not name that line."
        verification.add("failure", message, graded.describe())
    else:
        at = f", at line {min(set(solution.lines) & blamed)}" if solution.lines else ""
        verification.add("ok", f"{name} gets {verdict}{at}.")


def verdict_of(graded: Graded) -> str:
    if not graded.result.correct:
        return graded.first_error.kind if graded.first_error else WRONG_ANSWER
    return FULL_MARKS if graded.result.status == "passed" else SLOW


def _grade(
    grader: ExerciseGrader,
    path: Path,
    tester: Callable[[Suite], Tester],
    options: Options,
    verification: Verification,
    explain: bool = False,
) -> Graded:
    submission = read_solution(grader.exercise, path)
    if not _is_shown(path, options):
        return grader.grade(submission, tester, explain=explain)
    graded = grader.grade(submission, lambda suite: Tester(suite, SEED, no_progress), explain=True)
    verification.reports.append(graded.result)
    return graded


def _is_shown(path: Path, options: Options) -> bool:
    names = (path.name, path.stem)
    return any(fnmatch.filter(names, Path(pattern).name) for pattern in options.show)


def check_speed_points(spec: Spec, verification: Verification) -> None:
    solutions = list(verification.correct_in(spec.part))
    formula = spec.speed and spec.speed.formula
    if formula and share_at(formula, NEAR_A_SOLUTION) < 1:
        message = (
            f"The formula takes points from an answer with {NEAR_A_SOLUTION:g} times the "
            "reference's time: a trifle moves a time as much."
        )
        verification.add("warning", message)
    if not spec.tiers:
        return
    for warning in _tier_warnings(spec.tiers, solutions):
        verification.add("warning", warning)
    limits = ", ".join(f"{tier.limit('modelled'):g}" for tier in spec.tiers)
    suggested = ", ".join(f"{limit:g}" for limit in suggest_tiers(solutions))
    verification.add("note", f"The tiers are within {limits}. The ladder suggests {suggested}.")


def _tier_warnings(tiers: Sequence[Tier], solutions: Sequence[CorrectSolution]) -> Iterator[str]:
    for tier, solution in itertools.product(tiers, solutions):
        limit = tier.limit("modelled")
        near = (it for it in solution.result.speeds if _is_near(limit, it.ratio, NEAR_A_SOLUTION))
        barred = tier.needs_budgets and not all(budget.met for budget in solution.result.budgets)
        if not barred and (speed := next(near, None)):
            yield (
                f"The tier within {limit:g} lies close to {solution.name}, at {speed.ratio:g}: "
                "a trifle would move such a solution across it."
            )
    for slower, faster in itertools.pairwise(tiers):
        first, second = slower.limit("modelled"), faster.limit("modelled")
        if slower.needs_budgets == faster.needs_budgets and _is_near(first, second, NEAR_A_TIER):
            yield f"The tiers within {first:g} and {second:g} lie close to each other."


def suggest_tiers(solutions: Sequence[CorrectSolution]) -> list[float]:
    """Tier limits, slowest first. None separates two solutions that both deserve full marks."""
    timed = [(it.result.speed.ratio, it.deserves_full_marks) for it in solutions if it.result.speed]
    good = max([1.0, *(ratio for ratio, deserves in timed if deserves)])
    slow = sorted(ratio for ratio, _ in timed if ratio >= good * NEAR_A_SOLUTION**2)
    top = min([good * SLACK, *(math.sqrt(good * ratio) for ratio in slow)])
    middles = [
        math.sqrt(faster * slower)
        for faster, slower in itertools.pairwise([top, *slow])
        if slower / faster >= SLACK**2
    ]
    return [float(f"{limit:.2g}") for limit in (*middles[::-1], top)]


def _is_near(first: float, second: float, factor: float) -> bool:
    return max(first, second) < factor * min(first, second)
