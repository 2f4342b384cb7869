"""The judge's tester, made quicker for wrong answers and more thorough for the reference."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from warpgrade.judge.correctness import Tester
from warpgrade.judge.harness.answer import Answer
from warpgrade.judge.harness.arguments import Arguments
from warpgrade.judge.harness.attempts import Attempt, Perform
from warpgrade.judge.harness.suite import Case
from warpgrade.judge.outcomes import TestOutcome
from warpgrade.judge.session.program import Program


@dataclass(frozen=True)
class Impatient(Tester):
    """Stops at the first test that settles the verdict."""

    settles: Callable[[TestOutcome], bool] = lambda outcome: not outcome.passed
    instruction_budget: int | None = None

    def run_tests(self, program: Program, cases: Sequence[Case]) -> list[TestOutcome]:
        if self.instruction_budget:
            program.instruction_budget = self.instruction_budget
            program.configure(checks=True, counters=False)
        outcomes: list[TestOutcome] = []
        for case in cases:
            outcomes += super().run_tests(program, [case])
            if outcomes and (outcomes[-1].fatal or self.settles(outcomes[-1])):
                break
        return outcomes


@dataclass(frozen=True)
class Call:
    arguments: Arguments
    answer: Answer


Calls = dict[str, list[Call]]
"""By the name of the test that made them."""


@dataclass(frozen=True)
class Recording(Tester):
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
        outcomes = super().run_tests(program, cases)
        if all(outcome.passed for outcome in outcomes):
            self.afterwards(program)
        return outcomes
