"""One exercise's verification, from the top."""

import os
import traceback
from pathlib import Path

from warpgrade.authoring.verify.contents import check_contents
from warpgrade.authoring.verify.harmless import read_harmless
from warpgrade.authoring.verify.ladder import check_tiers
from warpgrade.authoring.verify.mutants import check_mutants
from warpgrade.authoring.verify.reference import check_reference, run_reference
from warpgrade.authoring.verify.solutions import check_solution, check_starter
from warpgrade.authoring.verify.tolerances import check_tolerances
from warpgrade.authoring.verify.verification import Options, Verification
from warpgrade.device.virtual.warm import ensure_warm
from warpgrade.errors import GraderError, UsageError
from warpgrade.exercise.catalogue import open_exercise
from warpgrade.exercise.solutions import solutions_of
from warpgrade.judge.evaluation import UnsoundReference
from warpgrade.judge.harness.suite import Suite, collect_tests
from warpgrade.sandbox import SandboxError, choose


def verify_exercise(folder: Path, options: Options) -> Verification:
    """Whatever goes wrong is among its remarks, so that the next exercise is still verified."""
    found = Verification(folder.resolve().name)
    try:
        exercise = open_exercise(folder)
        if exercise.samples_only:
            raise UsageError(f"{folder} is from a student pack, which has nothing to verify.")
        exercise.require_grading_files()
        ensure_warm()
        with collect_tests(exercise) as suite:
            _check(suite, options, found)
    except UnsoundReference as error:
        found.add("failure", str(error))
    except UsageError as error:
        found.add("broken", str(error))
    except (GraderError, SandboxError) as error:
        found.add("fault", str(error))
    except Exception as error:
        if os.environ.get("WARPGRADE_DEBUG"):
            traceback.print_exc()
        found.add("fault", f"{type(error).__name__}: {error}. WARPGRADE_DEBUG=1 shows where.")
    return found


def _check(suite: Suite, options: Options, found: Verification) -> None:
    exercise = suite.exercise
    solutions, harmless = solutions_of(exercise), read_harmless(exercise)
    check_contents(suite, solutions, found)
    work = run_reference(suite, choose(options.sandbox))
    check_reference(work.rig, harmless, found)
    if exercise.starter.is_file():
        check_starter(work.rig, options, found)
    for solution in solutions:
        check_solution(work.rig, solution, options, found)
    check_tolerances(work, harmless, found)
    check_mutants(work.rig, harmless, options.mutants, found)
    check_tiers(exercise.spec.tiers, found)
