"""The files that an exercise should have."""

from collections.abc import Sequence

from warpgrade.authoring.verify.verification import Verification
from warpgrade.exercise.solutions import FULL_MARKS, SLOW, Solution
from warpgrade.judge.harness.suite import Suite


def check_contents(suite: Suite, solutions: Sequence[Solution], found: Verification) -> None:
    exercise = suite.exercise
    for path in (exercise.lesson, exercise.starter):
        if not path.is_file():
            found.add("failure", f"{path} is missing.")
    verdicts = {solution.verdict for solution in solutions}
    if verdicts <= {FULL_MARKS, SLOW}:
        found.add("warning", "No solution is wrong. Add a typical mistake as wrong_*.py.")
    if (exercise.spec.tiers or exercise.spec.budgets) and SLOW not in verdicts:
        found.add("warning", "No solution is slow. Add one that ignores the lesson as slow_*.py.")
    samples = exercise.sample_tests.name
    if not any(case.sample for case in suite.cases):
        found.add("warning", f"There is no test in {samples}, so a student pack cannot have it.")
    elif exercise.spec.speed and not suite.sample_speed_case:
        names = ", ".join(exercise.spec.speed.size.virtual)
        message = f"No test in {samples} takes {names}, so a student pack gives no speed feedback."
        found.add("warning", message)
