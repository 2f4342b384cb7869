"""The starter fails, and each solution gets the verdict that it states."""

import fnmatch
from pathlib import Path

from warpgrade.authoring.verify.rig import SEED, Graded, Rig
from warpgrade.authoring.verify.testers import Impatient
from warpgrade.authoring.verify.verification import Options, Rung, Verification
from warpgrade.errors import ExerciseError
from warpgrade.exercise.solutions import FULL_MARKS, SLOW, WRONG_ANSWER, Solution
from warpgrade.findings import Fault
from warpgrade.judge.correctness import Tester
from warpgrade.judge.request import no_progress
from warpgrade.submission import read_submission


def check_starter(rig: Rig, options: Options, found: Verification) -> None:
    starter = rig.exercise.starter
    graded = _grade(rig, starter, Impatient(rig.suite, SEED, no_progress), options, found)
    if graded.result.status == "passed":
        found.add("failure", f"{starter.name} gets full marks, so there is nothing to do.")
    elif graded.evaluation.fault and graded.evaluation.fault.kind != "rule":
        found.add("warning", f"{starter.name} does not load.", graded.describe())
    else:
        found.add("ok", f"{starter.name} fails: {verdict_of(graded)}.")
    if graded.result.correct:
        found.ladder.append(Rung(starter.name, graded.result, deserves_full_marks=False))


def check_solution(rig: Rig, solution: Solution, options: Options, found: Verification) -> None:
    name = solution.path.name
    if solution.path == rig.exercise.reference:
        if _is_shown(solution.path, options):
            _grade(rig, solution.path, Tester(rig.suite, SEED, no_progress), options, found)
        return
    # A wrong answer in one test does not settle it: a finding in a later one would go first.
    tester = Impatient(rig.suite, SEED, no_progress, settles=lambda outcome: bool(outcome.finding))
    graded = _grade(rig, solution.path, tester, options, found)
    if graded.result.correct:
        found.ladder.append(Rung(name, graded.result, solution.verdict == FULL_MARKS))
    verdict, finding = verdict_of(graded), graded.first_error
    blamed = {finding.line, finding.other_line} if finding else set()
    if finding is None:
        blamed = {remark.line for remark in graded.result.findings}
    if verdict != solution.verdict:
        message = f"{name} states {solution.verdict}, but gets {verdict}."
        found.add("failure", message, graded.describe())
    elif solution.lines and not blamed & set(solution.lines):
        marked = " or ".join(map(str, solution.lines))
        message = f"{name} marks line {marked}, but the report does not name that line."
        found.add("failure", message, graded.describe())
    else:
        at = f", at line {min(set(solution.lines) & blamed)}" if solution.lines else ""
        found.add("ok", f"{name} gets {verdict}{at}.")


def verdict_of(graded: Graded) -> str:
    if not graded.result.correct:
        return graded.first_error.kind if graded.first_error else WRONG_ANSWER
    return FULL_MARKS if graded.result.status == "passed" else SLOW


def _grade(rig: Rig, path: Path, tester: Tester, options: Options, found: Verification) -> Graded:
    try:
        submission = read_submission(path)
    except Fault as fault:
        raise ExerciseError(f"{path}: {fault}") from fault
    if not _is_shown(path, options):
        return rig.grade(submission, tester)
    graded = rig.grade(submission, Tester(rig.suite, SEED, no_progress))
    found.reports.append(graded.result)
    return graded


def _is_shown(path: Path, options: Options) -> bool:
    names = (path.name, path.stem)
    return any(fnmatch.filter(names, Path(pattern).name) for pattern in options.show)
