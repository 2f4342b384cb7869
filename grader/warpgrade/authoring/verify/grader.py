"""Grades many submissions to one exercise, collecting its tests and running its reference once."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from warpgrade.exercise.catalogue import Exercise
from warpgrade.findings import Finding
from warpgrade.judge.baseline import Baseline
from warpgrade.judge.correctness import Tester
from warpgrade.judge.evaluation import evaluate
from warpgrade.judge.feedback import in_students_files
from warpgrade.judge.harness.answer import Answer
from warpgrade.judge.harness.arguments import Arguments
from warpgrade.judge.harness.attempts import Attempt, Perform
from warpgrade.judge.harness.draws import Redraw
from warpgrade.judge.harness.suite import Case, Suite
from warpgrade.judge.outcomes import Evaluation, TestOutcome
from warpgrade.judge.parts import joined
from warpgrade.judge.request import blank_result
from warpgrade.judge.scoring import score
from warpgrade.judge.session.processes import Session, Setup
from warpgrade.judge.session.program import Program
from warpgrade.result import Device, Result
from warpgrade.runner.frontends.availability import require_usable_languages
from warpgrade.sandbox import Sandbox
from warpgrade.submission import Submission

SEED = 1
"""The seed for every solution and mutant. The reference must pass with it too."""


def virtual_session(sandbox: Sandbox, exercise: Exercise, program: Submission) -> Session:
    return Session(sandbox, Setup.of(exercise, "virtual").for_program(program))


@dataclass(frozen=True)
class Graded:
    evaluations: tuple[Evaluation, ...]
    """One for each part that was graded."""
    result: Result

    @property
    def outcomes(self) -> list[TestOutcome]:
        return [outcome for each in self.evaluations for outcome in each.all_outcomes]

    @property
    def fault(self) -> Finding | None:
        return next((each.fault for each in self.evaluations if each.fault), None)

    @property
    def first_error(self) -> Finding | None:
        """The first error found, even if the exercise's feedback setting would hide it."""
        findings = (
            finding
            for each in self.evaluations
            for finding in (each.fault, *(outcome.finding for outcome in each.all_outcomes))
        )
        return next(filter(None, findings), None)

    def describe(self) -> str:
        if finding := self.first_error:
            place = f" at line {finding.line}" if finding.line else ""
            return f"{finding.kind}{place}: {finding.message}"
        for outcome in self.outcomes:
            if outcome.complaint:
                return f"{outcome.case.name}: {outcome.complaint}"
        result = self.result
        facts = [f"{result.score:g} of {result.max_score:g} points"]
        facts += [f"{result.speed.ratio:g} times the reference's time"] if result.speed else []
        facts += [f"{it.counter} is {it.value:,.12g}" for it in result.budgets if not it.met]
        return "; ".join(facts) + "."


@dataclass(frozen=True)
class PartGrader:
    """Grades one part with the judge's own code, on a fresh virtual GPU each time."""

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
        self,
        submission: Submission,
        tester: Tester,
        cases: Sequence[Case] | None = None,
        *,
        explain: bool = False,
    ) -> Graded:
        require_usable_languages(submission.files.values())
        submission = submission.for_part(self.exercise.spec.entry)
        with virtual_session(self.sandbox, self.exercise, submission) as session:
            device = session.ready().name
            evaluation = evaluate(
                tester, session, submission, self.baseline, cases, explain=explain
            )
        return self.score(submission, evaluation, tester.seed, device)

    def score(
        self, submission: Submission, evaluation: Evaluation, seed: int, device: str = ""
    ) -> Graded:
        blank = dataclasses.replace(
            blank_result(self.exercise, submission, seed),
            sandbox=self.sandbox.name,
            device=Device("virtual", device),
        )
        result = score(blank, self.suite, submission, self.baseline, evaluation)
        return Graded((in_students_files(evaluation, submission),), result)


@dataclass(frozen=True)
class ExerciseGrader:
    exercise: Exercise
    parts: Sequence[PartGrader]

    def grade(
        self,
        submission: Submission,
        tester_of: Callable[[Suite], Tester],
        *,
        explain: bool = False,
        stops_early: bool = False,
    ) -> Graded:
        """With `stops_early`, no part is graded after one that is not correct."""
        graded: list[Graded] = []
        for part in self.parts:
            graded.append(part.grade(submission, tester_of(part.suite), explain=explain))
            if stops_early and not graded[-1].result.correct:
                break
        return self.join(submission, graded)

    def join(self, submission: Submission, graded: Sequence[Graded]) -> Graded:
        if not self.exercise.spec.parts:
            return graded[0]
        results = list(zip(self.exercise.spec.parts, (it.result for it in graded), strict=False))
        whole = joined(blank_result(self.exercise, submission, graded[0].result.seed), results)
        return Graded(tuple(each.evaluations[0] for each in graded), whole)


@dataclass(frozen=True)
class EarlyExitTester(Tester):
    """Stops at the first test that decides the verdict, which saves time on wrong answers."""

    stops_at: Callable[[TestOutcome], bool] = lambda outcome: not outcome.passed
    instruction_budget: int | None = None

    def run_tests(self, program: Program, cases: Sequence[Case]) -> list[TestOutcome]:
        if self.instruction_budget:
            program.instruction_budget = self.instruction_budget
            program.configure(checks=True, counters=False)
        outcomes: list[TestOutcome] = []
        for case in cases:
            outcomes += super().run_tests(program, [case])
            if outcomes and (outcomes[-1].fatal or self.stops_at(outcomes[-1])):
                break
        return outcomes


@dataclass(frozen=True)
class Call:
    arguments: Arguments
    answer: Answer


Calls = dict[str, list[Call]]
"""The calls that each test made, by the test's name."""


@dataclass(frozen=True)
class RecordingTester(Tester):
    """Records each test's calls. If all pass, runs `afterwards` on the still compiled program."""

    afterwards: Callable[[Program], None] = lambda _: None
    calls: Calls = field(default_factory=dict)

    def attempt(
        self, case: Case, draw: int, perform: Perform, redraw: Redraw | None = None
    ) -> Attempt:
        if draw or case.name in self.calls:
            return super().attempt(case, draw, perform, redraw)
        calls = self.calls[case.name] = []

        def keep(arguments: Arguments) -> Answer:
            calls.append(Call(arguments, perform(arguments)))
            return calls[-1].answer

        return super().attempt(case, draw, keep)

    def run_tests(self, program: Program, cases: Sequence[Case]) -> list[TestOutcome]:
        outcomes = super().run_tests(program, cases)
        if all(outcome.passed for outcome in outcomes):
            self.afterwards(program)
        return outcomes
