"""The judge's examiner, made quicker for wrong answers and more thorough for the reference."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from warpgrade.judge.answer import Answer
from warpgrade.judge.arguments import Arguments
from warpgrade.judge.attempts import Attempt, Perform
from warpgrade.judge.correctness import Examiner, TestOutcome
from warpgrade.judge.program import Program
from warpgrade.judge.suite import Case


@dataclass(frozen=True)
class Impatient(Examiner):
    """Stops at the first test that settles the verdict."""

    settles: Callable[[TestOutcome], bool] = lambda trial: not trial.passed
    instruction_budget: int | None = None

    def run_tests(self, program: Program, cases: Sequence[Case]) -> list[TestOutcome]:
        if self.instruction_budget:
            program.instruction_budget = self.instruction_budget
            program.configure(checks=True, counters=False)
        trials: list[TestOutcome] = []
        for case in cases:
            trials += super().run_tests(program, [case])
            if trials and (trials[-1].fatal or self.settles(trials[-1])):
                break
        return trials


@dataclass(frozen=True)
class Call:
    arguments: Arguments
    answer: Answer


Calls = dict[str, list[Call]]
"""By the name of the test that made them."""


@dataclass(frozen=True)
class Recording(Examiner):
    """Keeps each test's answers, and lends out the program while its kernels are compiled."""

    afterwards: Callable[[Program], None] = lambda _: None
    calls: Calls = field(default_factory=dict)

    def attempt(self, case: Case, draw: int, perform: Perform) -> Attempt:
        if draw or case.name in self.calls:
            return super().attempt(case, draw, perform)
        calls = self.calls[case.name] = []

        def keep(arguments: Arguments) -> Answer:
            calls.append(Call(arguments, perform(arguments)))
            return calls[-1].answer

        return super().attempt(case, draw, keep)

    def run_tests(self, program: Program, cases: Sequence[Case]) -> list[TestOutcome]:
        trials = super().run_tests(program, cases)
        if all(trial.passed for trial in trials):
            self.afterwards(program)
        return trials
