"""Runs every check on each exercise."""

import contextlib
import os
import traceback
from collections.abc import Generator, Sequence
from pathlib import Path

from warpgrade.authoring.verify.grader import ExerciseGrader
from warpgrade.authoring.verify.harmless import HARMLESS_FILE, Harmless, read_harmless
from warpgrade.authoring.verify.host_answer import check_replay
from warpgrade.authoring.verify.mutants import check_mutants
from warpgrade.authoring.verify.reference import ReferenceRun, check_reference, run_reference
from warpgrade.authoring.verify.solutions import (
    check_contents,
    check_solution,
    check_speed_points,
    check_starter,
)
from warpgrade.authoring.verify.tolerances import check_tolerances
from warpgrade.authoring.verify.verification import Message, Options, Verification
from warpgrade.device.virtual.warm import ensure_warm
from warpgrade.errors import GraderError, UsageError
from warpgrade.exercise.catalogue import Exercise, open_exercise, solutions_of
from warpgrade.judge.evaluation import UnsoundReference
from warpgrade.judge.harness.suite import Suite, collect_tests
from warpgrade.judge.needs import toolchains_for
from warpgrade.pool import Lost, Pool
from warpgrade.sandbox import SandboxError, choose
from warpgrade.sandbox.forkserver import warm_starts
from warpgrade.submission.rivals import Wanted
from warpgrade.toolchains.optional import Installable


def verify_all(
    folders: Sequence[Path], options: Options, jobs: int
) -> Generator[Verification, None, None]:
    """Verify up to `jobs` exercises at once, and yield them in the order of `folders`."""
    ensure_warm()
    jobs = min(jobs, len(folders))
    if jobs <= 1:
        with warm_starts():
            yield from (verify_exercise(folder, options) for folder in folders)
        return
    with Pool[Path, Verification](f"{__name__}:verify_exercise", options, jobs) as pool:
        answers = pool.run(folders)
        finished: dict[Path, Verification | Lost] = {}
        for folder in folders:
            while folder not in finished:
                finished.update([next(answers)])
            if isinstance(answer := finished[folder], Lost):
                answer = Verification(folder.resolve().name, [Message("fault", answer.reason)])
            yield answer


def verify_exercise(folder: Path, options: Options) -> Verification:
    """Errors are recorded instead of raised, so that later exercises are still verified."""
    verification = Verification(folder.resolve().name)
    try:
        exercise = open_exercise(folder)
        if exercise.samples_only:
            raise UsageError(f"{folder} is from a student pack, which has nothing to verify.")
        exercise.require_grading_files()
        ensure_warm()
        with contextlib.ExitStack() as stack:
            suites = [stack.enter_context(collect_tests(part)) for part in exercise.parts]
            _check(exercise, suites, options, verification)
    except UnsoundReference as error:
        verification.add("failure", str(error))
    except UsageError as error:
        verification.add("broken", str(error))
    except (GraderError, SandboxError) as error:
        verification.add("fault", str(error))
    except Exception as error:
        if os.environ.get("WARPGRADE_DEBUG"):
            traceback.print_exc()
        message = f"{type(error).__name__}: {error}. WARPGRADE_DEBUG=1 shows where."
        verification.add("fault", message)
    return verification


def _check(
    exercise: Exercise, suites: Sequence[Suite], options: Options, verification: Verification
) -> None:
    solutions, harmless = solutions_of(exercise), read_harmless(exercise)
    check_contents(exercise, suites, solutions, verification)
    runs = [run_reference(suite, choose(options.sandbox)) for suite in suites]
    grader = ExerciseGrader(exercise, [run.grader for run in runs])
    check_reference(grader, runs, harmless, verification)
    untried = _needing_a_toolchain(exercise, [*exercise.starters, *(it.path for it in solutions)])
    for starter in exercise.starters:
        if starter not in untried:
            check_starter(grader, starter, options, verification)
    for solution in solutions:
        if solution.path not in untried:
            check_solution(grader, solution, options, verification)
    for toolchain in dict.fromkeys(untried.values()):
        names = ", ".join(path.name for path in untried if untried[path] is toolchain)
        reason = f"{toolchain.language.title} is not installed. Run `{toolchain.command}`."
        verification.add("skipped", f"{names}: {reason}")
    _check_tests(runs, harmless, verification)
    check_mutants(grader, harmless, options.mutants, verification)
    for spec in exercise.spec.tasks:
        with verification.about(spec.part):
            check_speed_points(spec, verification)


def _check_tests(
    runs: Sequence[ReferenceRun], harmless: Harmless, verification: Verification
) -> None:
    """A waiver is stale only if no part needs it."""
    tolerances = {(entry.check, entry.output) for entry in harmless.tolerances}
    replays = {entry.check for entry in harmless.replay}
    for run in runs:
        spec, host_work = run.grader.exercise.spec, run.grader.baseline.host_work
        with verification.about(spec.part):
            tolerances -= check_tolerances(run, harmless, verification)
            if spec.is_replayed:
                replays -= check_replay(
                    run.outcomes, run.host_passes, host_work, harmless, verification
                )
    stale = [f"{name} needs no waiver of {check}" for check, name in sorted(tolerances)]
    for what in (*stale, *(f"there is no need to waive {check}" for check in sorted(replays))):
        verification.add("warning", f"{HARMLESS_FILE} is stale: {what}.")


def _needing_a_toolchain(exercise: Exercise, paths: Sequence[Path]) -> dict[Path, Installable]:
    """The files that need a toolchain which is not installed."""
    needs = {path: toolchains_for(path, Wanted.by(exercise)) for path in paths}
    return {path: it for path in paths for it in needs[path] if not it.is_installed}
