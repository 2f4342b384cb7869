"""The tests: every answer is checked, then made again by the device alone on unseen inputs."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from warpgrade.findings import Finding
from warpgrade.judge import baseline, host, rules
from warpgrade.judge.answer import Answer
from warpgrade.judge.arguments import Arguments
from warpgrade.judge.attempts import Attempt, Perform, attempt
from warpgrade.judge.draws import Draw
from warpgrade.judge.observer import Observer
from warpgrade.judge.program import Program
from warpgrade.judge.suite import Case, Suite
from warpgrade.protocol.ledger import Entry, Ledger
from warpgrade.result import Mismatch

Progress = Callable[[str], None]


@dataclass(frozen=True)
class TestOutcome:
    """How a submission did on one test, without the inputs, which may be large."""

    case: Case
    complaint: str = ""
    mismatch: Mismatch | None = None
    finding: Finding | None = None
    fatal: bool = False
    skipped: bool = False
    advice: tuple[Finding, ...] = ()
    kernels: frozenset[str] = frozenset()
    """Digests of those it launched."""
    printed: str = ""
    launches: tuple[Entry, ...] = field(default=(), repr=False)

    @property
    def passed(self) -> bool:
        return not (self.complaint or self.finding or self.skipped)


@dataclass(frozen=True)
class Examiner:
    """Puts one exercise's tests, with one seed, to any number of programs."""

    suite: Suite
    seed: int
    progress: Progress
    observer: Observer = field(default_factory=Observer)

    def for_reference(self) -> "Examiner":
        """With the fixed seed of the reference's runs, and telling nobody of them."""
        return dataclasses.replace(
            self, seed=baseline.SEED, progress=lambda _: None, observer=Observer()
        )

    def attempt(self, case: Case, draw: int, perform: Perform) -> Attempt:
        return attempt(self.suite, case, Draw(self.seed, case.name, draw), perform)

    def run_tests(self, program: Program, cases: Sequence[Case]) -> list[TestOutcome]:
        trials: list[TestOutcome] = []
        for number, case in enumerate(cases, start=1):
            if trials and (trials[-1].fatal or trials[-1].skipped):
                trials.append(TestOutcome(case, skipped=True))
                continue
            self.progress(f"Test {number} of {len(cases)}{' on the card' * program.on_card}")
            made = self.attempt(case, 0, functools.partial(self._call_or_record, program, case))
            printed = program.take_printed()
            replayable = all(_can_replay(program, call) for call in made.calls)
            if made.passed and replayable and not made.waived:
                made = self._confirm(program, made)
                program.take_printed()
            if not made.waived:
                trials.append(conclude(made, printed))
                program.tested_kernels |= trials[-1].kernels
        return trials

    def _call_or_record(self, program: Program, case: Case, arguments: Arguments) -> Answer:
        if _can_replay(program, arguments):
            answer = program.record(arguments, keep_runner=True)
        else:
            answer = program.call(arguments)
        self.observer.answered(case.name, arguments, answer, on_card=program.on_card)
        return answer

    def _confirm(self, program: Program, first: Attempt) -> Attempt:
        """The attempt that stands for a test whose first answer was right."""
        replayed = self._replay_unseen(program, first)
        if replayed.finding:
            return replayed
        if not replayed.complaint and not any(map(_frees_early, first.ledgers)):
            return first
        # A mistake that only some inputs show is no trick: solve itself gets those wrong too.
        live = self.attempt(first.case, 1, program.call)
        if not live.passed:
            return live
        if not replayed.complaint:
            return first
        finding = rules.wrong_on_replay(first.ledgers, replayed.complaint, program.host_work)
        return dataclasses.replace(first, finding=finding, fatal=True)

    def _replay_unseen(self, program: Program, first: Attempt) -> Attempt:
        """Run the test on new inputs that reach only a recording made on the old ones."""
        seen = iter(first.calls)

        def replay(unseen: Arguments) -> Answer:
            recorded = next(seen, None)
            if recorded is None or not unseen.can_replace(recorded):
                return program.call(unseen)
            if len(first.calls) > 1:  # The device keeps only the last recording.
                program.record(recorded, keep_runner=True)
            # The runner supplies both builds, so the one that is timed must pass the tests too.
            return program.replay(unseen, plain=True)

        return self.attempt(first.case, 1, replay)


def _can_replay(program: Program, arguments: Arguments) -> bool:
    return program.spec.is_replayed and host.is_traceable(program.spec, arguments)


def _frees_early(ledger: Ledger) -> bool:
    """A recording puts frees off, so it would hide a use of freed memory."""
    after_a_free = itertools.dropwhile(lambda entry: entry.kind != "free", ledger.entries)
    return any(entry.kind not in ("allocate", "free") for entry in after_a_free)


def conclude(made: Attempt, printed: str = "") -> TestOutcome:
    findings = [finding for ledger in made.ledgers for finding in ledger.findings]
    return TestOutcome(
        made.case,
        made.complaint,
        made.mismatch,
        made.finding,
        made.fatal,
        advice=tuple(finding for finding in findings if finding.severity == "advice"),
        kernels=frozenset(entry.digest for ledger in made.ledgers for entry in ledger.launches),
        printed=printed,
        launches=tuple(entry for ledger in made.ledgers for entry in ledger.launches),
    )
