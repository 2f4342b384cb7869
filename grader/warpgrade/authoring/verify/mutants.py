"""Grades mutants of the reference, and lists those that the tests take for right."""

import functools
from collections.abc import Callable

from warpgrade.authoring.mutation import choose, mutants_of
from warpgrade.authoring.mutation.edits import Mutant, Signature
from warpgrade.authoring.verify.harmless import FORMAT, Harmless, entry_for, harmless_path
from warpgrade.authoring.verify.rig import SEED, Graded, Rig
from warpgrade.authoring.verify.testers import Impatient
from warpgrade.authoring.verify.verification import Tally, Verification
from warpgrade.judge.baseline import read_reference
from warpgrade.judge.request import no_progress
from warpgrade.submission import Submission

INSTRUCTION_BUDGET = 4_000_000
"""For each block, so that a mutant that never ends is soon stopped."""
_HEADROOM = 4
_NEVER_RAN = ("compile-error", "unsupported")


def check_mutants(rig: Rig, harmless: Harmless, most: int, found: Verification) -> None:
    reference = read_reference(rig.suite.exercise)
    every = mutants_of(reference.files[reference.main])
    explained = [entry.signature for entry in harmless.mutants]
    for signature in explained:
        if signature not in [mutant.signature for mutant in every]:
            _stale(rig, found, signature, "the reference has no such mutant")
    if not most:
        return
    grade, unfit = _grader(rig, reference), 0
    for mutant in choose(every, most):
        graded = grade(mutant)
        if graded.first_error and graded.first_error.kind in _NEVER_RAN:
            unfit += 1
        elif not graded.result.correct:
            found.mutants += Tally(caught=1)
            if mutant.signature in explained:
                _stale(rig, found, mutant.signature, "the tests now catch it")
        elif mutant.signature in explained:
            found.mutants += Tally(harmless=1)
        else:
            found.mutants += Tally(unexplained=1)
            _survivor(rig, found, mutant)
    if not found.mutants.total:
        found.add("note", "The reference has no mutant that compiles.")
        return
    aside = f" {unfit} more did not compile." if unfit else ""
    found.add("note" if found.mutants.unexplained else "ok", describe_tally(found.mutants) + aside)


def describe_tally(tally: Tally) -> str:
    percent = 1000 * tally.caught // tally.total / 10
    rest = [f"{tally.harmless} recorded as harmless"] if tally.harmless else []
    rest += [f"{tally.unexplained} unexplained"] if tally.unexplained else []
    return (
        "; ".join([f"Mutants caught: {tally.caught} of {tally.total} ({percent:g}%)", *rest]) + "."
    )


def _grader(rig: Rig, reference: Submission) -> Callable[[Mutant], Graded]:
    def grade(submission: Submission, budget: int | None) -> Graded:
        return rig.grade(
            submission, Impatient(rig.suite, SEED, no_progress, instruction_budget=budget)
        )

    @functools.cache
    def budget_is_ample() -> bool:
        return grade(reference, INSTRUCTION_BUDGET // _HEADROOM).result.correct

    def grade_mutant(mutant: Mutant) -> Graded:
        submission = Submission({**reference.files, reference.main: mutant.text}, reference.main)
        graded = grade(submission, INSTRUCTION_BUDGET)
        stopped = graded.first_error and graded.first_error.kind == "hang"
        return grade(submission, None) if stopped and not budget_is_ample() else graded

    return grade_mutant


def _survivor(rig: Rig, found: Verification, mutant: Mutant) -> None:
    path = harmless_path(rig.exercise)
    heading = "" if path.is_file() else f"format: {FORMAT}\nmutants:\n"
    found.add(
        "warning",
        f"{rig.exercise.reference.name}:{mutant.line}: the tests pass a mutant: {mutant.operator}.",
        f"- {mutant.signature.line}\n+ {mutant.signature.becomes}\n"
        f"Add a test that it fails. Or, if it is right too, say why in {path}:\n"
        f"{heading}{entry_for(mutant.signature)}",
    )


def _stale(rig: Rig, found: Verification, signature: Signature, why: str) -> None:
    message = f"{harmless_path(rig.exercise).name} is stale: {why}."
    found.add("warning", message, entry_for(signature).removesuffix("\n  reason:"))
