"""Many gradings of one exercise, with its tests collected and its reference run only once."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from warpgrade.exercise.catalogue import Exercise
from warpgrade.findings import Finding
from warpgrade.judge.baseline import Baseline
from warpgrade.judge.correctness import Tester
from warpgrade.judge.evaluation import evaluate
from warpgrade.judge.harness.suite import Case, Suite
from warpgrade.judge.outcomes import Evaluation
from warpgrade.judge.request import blank_result
from warpgrade.judge.scoring import score
from warpgrade.judge.session.processes import Session, Setup
from warpgrade.result import Device, Result
from warpgrade.runner.frontends.availability import require_usable_languages
from warpgrade.sandbox import Sandbox
from warpgrade.submission import Submission

SEED = 1
"""Of every grading but the reference's, which has this one among its others."""


def virtual_session(sandbox: Sandbox, exercise: Exercise, program: Submission) -> Session:
    return Session(sandbox, Setup.of(exercise, "virtual").for_program(program))


@dataclass(frozen=True)
class Graded:
    evaluation: Evaluation
    result: Result

    @property
    def first_error(self) -> Finding | None:
        """Whatever the exercise's feedback would withhold."""
        found = (
            self.evaluation.fault,
            *(outcome.finding for outcome in self.evaluation.all_outcomes),
        )
        return next(filter(None, found), None)

    def describe(self) -> str:
        if finding := self.first_error:
            place = f" at line {finding.line}" if finding.line else ""
            return f"{finding.kind}{place}: {finding.message}"
        for outcome in self.evaluation.all_outcomes:
            if outcome.complaint:
                return f"{outcome.case.name}: {outcome.complaint}"
        result = self.result
        facts = [f"{result.score:g} of {result.max_score:g} points"]
        facts += [f"{result.speed.ratio:g} times the reference's time"] if result.speed else []
        facts += [f"{it.counter} is {it.value:,g}" for it in result.budgets if not it.met]
        return "; ".join(facts) + "."


@dataclass(frozen=True)
class Rig:
    """Each grading is the judge's own, on a fresh virtual GPU."""

    suite: Suite
    sandbox: Sandbox
    baseline: Baseline

    @property
    def exercise(self) -> Exercise:
        return self.suite.exercise

    @property
    def cases(self) -> list[Case]:
        return [case for case in self.suite.cases if case.name in self.baseline.tests]

    def grade(
        self, submission: Submission, tester: Tester, cases: Sequence[Case] | None = None
    ) -> Graded:
        require_usable_languages(submission.files.values())
        with virtual_session(self.sandbox, self.exercise, submission) as session:
            device = session.ready().name
            evaluation = evaluate(tester, session, submission, self.baseline, cases)
        return self.score(submission, evaluation, tester.seed, device)

    def score(
        self, submission: Submission, evaluation: Evaluation, seed: int, device: str = ""
    ) -> Graded:
        blank = dataclasses.replace(
            blank_result(self.exercise, submission, seed),
            sandbox=self.sandbox.name,
            device=Device("virtual", device),
        )
        return Graded(evaluation, score(blank, self.exercise.spec, evaluation, self.baseline))
