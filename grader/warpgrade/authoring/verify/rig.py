"""Many gradings of one exercise, with its tests collected and its reference run only once."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from warpgrade.exercise.catalogue import Exercise
from warpgrade.findings import Finding
from warpgrade.judge.baseline import Baseline
from warpgrade.judge.correctness import Examiner
from warpgrade.judge.examination import Examination, examine
from warpgrade.judge.grading import blank_result
from warpgrade.judge.scoring import score
from warpgrade.judge.session.processes import Session, Setup
from warpgrade.judge.suite import Case, Suite
from warpgrade.result import Device, Result
from warpgrade.runner.cupy_release import require_usable_cupy
from warpgrade.sandbox import Sandbox
from warpgrade.submission import Submission

SEED = 1
"""Of every grading but the reference's, which has this one among its others."""


def unheard(_: str) -> None:
    """Progress that nobody is told of."""


def virtual_session(sandbox: Sandbox, exercise: Exercise) -> Session:
    return Session(sandbox, Setup.of(exercise, "virtual"))


@dataclass(frozen=True)
class Graded:
    examined: Examination
    result: Result

    @property
    def first_error(self) -> Finding | None:
        """Whatever the exercise's feedback would withhold."""
        found = (self.examined.fault, *(trial.finding for trial in self.examined.all_trials))
        return next(filter(None, found), None)

    def describe(self) -> str:
        if finding := self.first_error:
            place = f" at line {finding.line}" if finding.line else ""
            return f"{finding.kind}{place}: {finding.message}"
        for trial in self.examined.all_trials:
            if trial.complaint:
                return f"{trial.case.name}: {trial.complaint}"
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
        self, submission: Submission, examiner: Examiner, cases: Sequence[Case] | None = None
    ) -> Graded:
        require_usable_cupy(submission.files.values())
        with virtual_session(self.sandbox, self.exercise) as session:
            device = session.ready().name
            examined = examine(
                examiner,
                session,
                submission,
                self.cases if cases is None else cases,
                self.baseline.others,
            )
        return self.score(submission, examined, examiner.seed, device)

    def score(
        self, submission: Submission, examined: Examination, seed: int, device: str = ""
    ) -> Graded:
        blank = dataclasses.replace(
            blank_result(self.exercise, submission, seed),
            sandbox=self.sandbox.name,
            device=Device("virtual", device),
        )
        return Graded(examined, score(blank, self.exercise.spec, examined, self.baseline.ledger))
