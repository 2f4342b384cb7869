"""Runs the tests. A replay on unseen inputs, in another order, confirms each right answer."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from warpgrade.findings import Finding
from warpgrade.judge import baseline, rules, scope
from warpgrade.judge.harness.answer import Answer
from warpgrade.judge.harness.arguments import Arguments
from warpgrade.judge.harness.attempts import Attempt, Perform, run_attempt
from warpgrade.judge.harness.draws import Draw, Redraw
from warpgrade.judge.harness.suite import Case, Suite
from warpgrade.judge.orders import Repeated, in_other_orders, may_depend_on_order
from warpgrade.judge.outcomes import Observer, TestOutcome
from warpgrade.judge.replay.replays import NotReplayed, Replays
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

    def attempt(
        self, case: Case, draw: int, perform: Perform, redraw: Redraw | None = None
    ) -> Attempt:
        return run_attempt(self.suite, case, Draw(self.seed, case.name, draw, redraw), perform)

    def run_tests(self, program: Program, cases: Sequence[Case]) -> list[TestOutcome]:
        outcomes: list[TestOutcome] = []
        for number, case in enumerate(cases, start=1):
            if outcomes and (outcomes[-1].fatal or outcomes[-1].skipped):
                outcomes.append(TestOutcome(case, skipped=True))
                continue
            self.progress(f"Test {number} of {len(cases)}{' on the card' * program.on_card}")
            program.test, round_trips = case.name, list[Finding]()
            attempt = self.attempt(case, 0, functools.partial(self._call, program, round_trips))
            printed = program.take_printed()
            if attempt.passed and not attempt.waived:
                attempt = self._confirm(program, attempt, round_trips)
                program.take_printed()
            if not attempt.waived:
                outcomes.append(outcome_of(attempt, printed))
                program.tested_kernels |= outcomes[-1].kernels
        return outcomes

    def _call(self, program: Program, round_trips: list[Finding], arguments: Arguments) -> Answer:
        if program.is_replayed:
            answer = program.record(arguments)
            round_trips += filter(None, [program.round_trip()])
        else:
            answer = program.call(arguments)
        self.observer.answered(program.test, arguments, answer, on_card=program.on_card)
        return answer

    def _confirm(self, program: Program, first: Attempt, round_trips: list[Finding]) -> Attempt:
        """Confirm a right first answer by replay, and return the attempt that counts."""
        if not program.is_replayed:
            repeated = self._call_in_other_orders(program, first)
            return dataclasses.replace(repeated, not_replayed=why_not_whole(program))
        try:
            confirmed = self._replay(program, first)
        except NotReplayed as reason:
            if round_trips:
                return dataclasses.replace(first, finding=round_trips[0], fatal=True)
            repeated = self._call_in_other_orders(program, first)
            return dataclasses.replace(repeated, not_replayed=str(reason))
        return dataclasses.replace(confirmed, not_replayed=why_not_whole(program))

    def _replay(self, program: Program, first: Attempt) -> Attempt:
        replays, cause = Replays(self.attempt, program, first), program.work_on_host()
        repeated = self._in_other_orders(program, first, replays)
        if replays.was_steered:
            if not (finding := repeated.attempt.finding) or finding.kind != "rule":
                return first if repeated.attempt.passed else repeated.attempt
            # What differed may have nothing to do with the data, as a random seed has not.
            replays.may_steer, cause = False, finding
            repeated = Repeated(replays.attempt(1, plain=True))
        replayed = repeated.attempt
        if replayed.passed and not any(map(_frees_early, first.ledgers)):
            return first
        is_traceable = all(host_arrays.is_traceable(program.spec, call) for call in first.calls)
        if not (is_traceable or replayed.fatal or repeated.blames_order or replayed.passed):
            raise NotReplayed(scope.FEW_HOST_BYTES)
        # A replay of launches that suited other data may fault, as well as give a wrong answer.
        is_suspect = rules.way_to_host(first.ledgers) and not replayed.fatal
        if repeated.blames_order or (replayed.finding and not is_suspect):
            return replayed
        # If the program itself fails on the new inputs too, this is an honest bug and no trick.
        live = replays.with_inputs_of(1, program.call)
        if not live.passed or replayed.passed:
            return first if live.passed else live
        if replayed.finding and not cause:
            return replayed
        finding = rules.wrong_on_replay(first.ledgers, replayed.complaint, cause)
        return dataclasses.replace(first, finding=finding, fatal=True)

    def _in_other_orders(self, program: Program, first: Attempt, replays: Replays) -> Repeated:
        # The runner supplies both builds, so the plain one, which is timed, must be tested too.
        replay = functools.partial(replays.attempt, 1, plain=True)
        if program.on_card:
            return Repeated(replay(None))
        return in_other_orders(first, self.seed, replay)

    def _call_in_other_orders(self, program: Program, first: Attempt) -> Attempt:
        """For a test that cannot be replayed. It runs again only where order may matter."""

        def call(order: Order | None) -> Attempt:
            return self.attempt(first.case, 0, functools.partial(program.call, order=order))

        if program.on_card or not may_depend_on_order(first):
            return first
        repeated = in_other_orders(first, self.seed, call).attempt
        return first if repeated.passed else repeated


def why_not_whole(program: Program) -> str:
    """Why no test of this exercise has its whole answer replayed."""
    spec = program.spec
    if spec.takes_arrays and spec.host_may_compute:
        return scope.HOST_MAY_COMPUTE
    is_left_out = spec.takes_arrays and spec.returns and not program.scope.returned
    return scope.RETURNED_VALUE if is_left_out else ""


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
        not_replayed=attempt.not_replayed if attempt.passed else "",
    )
