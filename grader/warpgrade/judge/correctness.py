"""Runs the tests. A replay on unseen inputs, in another order, confirms each right answer."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from warpgrade.judge import baseline, rules
from warpgrade.judge.harness.answer import Answer
from warpgrade.judge.harness.arguments import Arguments
from warpgrade.judge.harness.attempts import Attempt, Draw, Perform, run_attempt
from warpgrade.judge.harness.suite import Case, Suite
from warpgrade.judge.orders import Repeated, in_other_orders, may_depend_on_order
from warpgrade.judge.outcomes import Observer, TestOutcome
from warpgrade.judge.session import host_arrays
from warpgrade.judge.session.program import Program
from warpgrade.protocol.ledger import Ledger
from warpgrade.protocol.order import Order

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Tester:
    """Runs one exercise's tests, with one seed, on any number of programs."""

    suite: Suite
    seed: int
    progress: Progress
    observer: Observer = field(default_factory=Observer)

    def for_reference(self) -> "Tester":
        return dataclasses.replace(
            self, seed=baseline.SEED, progress=lambda _: None, observer=Observer()
        )

    def attempt(self, case: Case, draw: int, perform: Perform) -> Attempt:
        return run_attempt(self.suite, case, Draw(self.seed, case.name, draw), perform)

    def run_tests(self, program: Program, cases: Sequence[Case]) -> list[TestOutcome]:
        outcomes: list[TestOutcome] = []
        for number, case in enumerate(cases, start=1):
            if outcomes and (outcomes[-1].fatal or outcomes[-1].skipped):
                outcomes.append(TestOutcome(case, skipped=True))
                continue
            self.progress(f"Test {number} of {len(cases)}{' on the card' * program.on_card}")
            attempt = self.attempt(case, 0, functools.partial(self._call_or_record, program, case))
            printed = program.take_printed()
            if attempt.passed and not attempt.waived:
                attempt = self._confirm(program, attempt)
                program.take_printed()
            if not attempt.waived:
                outcomes.append(outcome_of(attempt, printed))
                program.tested_kernels |= outcomes[-1].kernels
        return outcomes

    def _call_or_record(self, program: Program, case: Case, arguments: Arguments) -> Answer:
        if _can_replay(program, arguments):
            answer = program.record(arguments, keep_runner=True)
        else:
            answer = program.call(arguments)
        self.observer.answered(case.name, arguments, answer, on_card=program.on_card)
        return answer

    def _confirm(self, program: Program, first: Attempt) -> Attempt:
        """Confirm a right first answer by replay, and return the attempt that counts."""
        if not all(_can_replay(program, call) for call in first.calls):
            return self._call_in_other_orders(program, first)
        replay = functools.partial(self._replay_unseen, program, first)
        repeated = (
            Repeated(replay(None)) if program.on_card else in_other_orders(first, self.seed, replay)
        )
        replayed = repeated.attempt
        if replayed.finding or repeated.blames_order:
            return replayed
        if not replayed.complaint and not any(map(_frees_early, first.ledgers)):
            return first
        # If `solve` itself fails on the new inputs too, this is an honest bug and no trick.
        live = self.attempt(first.case, 1, program.call)
        if not live.passed:
            return live
        if not replayed.complaint:
            return first
        finding = rules.wrong_on_replay(first.ledgers, replayed.complaint, program.host_work)
        return dataclasses.replace(first, finding=finding, fatal=True)

    def _call_in_other_orders(self, program: Program, first: Attempt) -> Attempt:
        """For a test that cannot be replayed. `solve` runs again only where order may matter."""

        def call(order: Order | None) -> Attempt:
            return self.attempt(first.case, 0, functools.partial(program.call, order=order))

        if program.on_card or not may_depend_on_order(first):
            return first
        repeated = in_other_orders(first, self.seed, call).attempt
        return first if repeated.passed else repeated

    def _replay_unseen(self, program: Program, first: Attempt, order: Order | None) -> Attempt:
        """Run the test on new inputs that the runner never sees, by replaying its recording."""
        seen = iter(first.calls)

        def replay(unseen: Arguments) -> Answer:
            recorded = next(seen, None)
            if recorded is None or not unseen.can_replace(recorded):
                return program.call(unseen, order)
            if len(first.calls) > 1:  # The device keeps only the last recording.
                program.record(recorded, keep_runner=True)
            # The runner supplies both builds, so the plain one, which is timed, must be tested too.
            return program.replay(unseen, plain=True, order=order)

        return self.attempt(first.case, 1, replay)


def _can_replay(program: Program, arguments: Arguments) -> bool:
    return program.spec.is_replayed and host_arrays.is_traceable(program.spec, arguments)


def _frees_early(ledger: Ledger) -> bool:
    """Whether work follows a free. A recording delays frees, so it hides a use after free."""
    after_a_free = itertools.dropwhile(lambda entry: entry.kind != "free", ledger.entries)
    return any(entry.kind not in ("allocate", "free") for entry in after_a_free)


def outcome_of(attempt: Attempt, printed: str = "") -> TestOutcome:
    findings = [finding for ledger in attempt.ledgers for finding in ledger.findings]
    return TestOutcome(
        attempt.case,
        attempt.complaint,
        attempt.mismatch,
        attempt.finding,
        attempt.fatal,
        advice=tuple(finding for finding in findings if finding.severity == "advice"),
        kernels=frozenset(digest for ledger in attempt.ledgers for digest in ledger.digests),
        printed=printed,
        launches=tuple(entry for ledger in attempt.ledgers for entry in ledger.launches),
        wrong_output=attempt.wrong_output,
        others=attempt.others,
    )
