"""Grades mutants of the reference, and reports those that pass the tests."""

import dataclasses
import functools
from collections.abc import Callable

from warpgrade.authoring.mutation import choose, cpp_mutants_of, mutants_of, triton_mutants_of
from warpgrade.authoring.mutation.edits import Mutant, Signature
from warpgrade.authoring.verify.grader import SEED, EarlyExitTester, ExerciseGrader, Graded
from warpgrade.authoring.verify.harmless import FORMAT, Harmless, entry_for, harmless_path
from warpgrade.authoring.verify.verification import MutantCounts, Verification, describe_mutants
from warpgrade.judge.baseline import read_reference
from warpgrade.judge.correctness import Tester
from warpgrade.judge.harness.suite import Suite
from warpgrade.judge.request import no_progress
from warpgrade.languages.cuda import CUDA
from warpgrade.languages.triton import TRITON
from warpgrade.runner.frontends.availability import language_of
from warpgrade.submission import Submission

INSTRUCTION_BUDGET = 4_000_000
"""Instructions allowed for each block, so that a mutant that never ends is stopped soon."""
_HEADROOM = 4
"""The budget is trusted only if the reference passes with the budget divided by this."""
_NEVER_RAN = ("compile-error", "unsupported")
_MUTATORS = {CUDA.name: cpp_mutants_of, TRITON.name: triton_mutants_of}


def check_mutants(
    grader: ExerciseGrader, harmless: Harmless, most: int, verification: Verification
) -> None:
    reference = read_reference(grader.exercise)
    mutate = _MUTATORS.get(language_of(reference.files, reference.main).name, mutants_of)
    every = mutate(reference.files[reference.main])
    explained = [entry.signature for entry in harmless.mutants]
    for signature in explained:
        if signature not in [mutant.signature for mutant in every]:
            _report_stale(grader, verification, signature, "the reference has no such mutant")
    if not most:
        return
    grade, not_compiled = _mutant_grader(grader, reference), 0
    for mutant in choose(every, most):
        graded = grade(mutant)
        if graded.first_error and graded.first_error.kind in _NEVER_RAN:
            not_compiled += 1
        elif not graded.result.correct:
            verification.mutants += MutantCounts(caught=1)
            if mutant.signature in explained:
                _report_stale(grader, verification, mutant.signature, "the tests now catch it")
        elif mutant.signature in explained:
            verification.mutants += MutantCounts(harmless=1)
        else:
            verification.mutants += MutantCounts(unexplained=1)
            _report_survivor(grader, verification, mutant)
    if not verification.mutants.total:
        verification.add("note", "The reference has no mutant that compiles.")
        return
    aside = f" {not_compiled} more did not compile." if not_compiled else ""
    summary = describe_mutants(verification.mutants) + aside
    verification.add("note" if verification.mutants.unexplained else "ok", summary)


def _mutant_grader(grader: ExerciseGrader, reference: Submission) -> Callable[[Mutant], Graded]:
    def grade(submission: Submission, budget: int | None) -> Graded:
        def tester_of(suite: Suite) -> Tester:
            return EarlyExitTester(suite, SEED, no_progress, instruction_budget=budget)

        return grader.grade(submission, tester_of, stops_early=True)

    @functools.cache
    def budget_is_enough() -> bool:
        return grade(reference, INSTRUCTION_BUDGET // _HEADROOM).result.correct

    def grade_mutant(mutant: Mutant) -> Graded:
        submission = dataclasses.replace(
            reference, files={**reference.files, reference.main: mutant.text}
        )
        graded = grade(submission, INSTRUCTION_BUDGET)
        stopped = graded.first_error and graded.first_error.kind == "hang"
        return grade(submission, None) if stopped and not budget_is_enough() else graded

    return grade_mutant


def _report_survivor(grader: ExerciseGrader, verification: Verification, mutant: Mutant) -> None:
    path = harmless_path(grader.exercise)
    place = f"{grader.exercise.reference.name}:{mutant.line}"
    heading = "" if path.is_file() else f"format: {FORMAT}\nmutants:\n"
    verification.add(
        "warning",
        f"{place}: the tests pass a mutant: {mutant.operator}.",
        f"- {mutant.signature.line}\n+ {mutant.signature.becomes}\n"
        f"Add a test that it fails. Or, if it is right too, say why in {path}:\n"
        f"{heading}{entry_for(mutant.signature)}",
    )


def _report_stale(
    grader: ExerciseGrader, verification: Verification, signature: Signature, why: str
) -> None:
    message = f"{harmless_path(grader.exercise).name} is stale: {why}."
    verification.add("warning", message, entry_for(signature).removesuffix("\n  reason:"))
