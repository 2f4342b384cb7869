"""What a grading has found out about a submission, before it is scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from warpgrade.findings import Finding
from warpgrade.model.peaks import CpuGain
from warpgrade.protocol.ledger import Entry, Ledger
from warpgrade.protocol.tracing import Trace
from warpgrade.result import Mismatch, PeakShare

if TYPE_CHECKING:  # The harness imports NumPy and pytest, which a grading puts off.
    from warpgrade.judge.harness.answer import Answer, WrongOutput
    from warpgrade.judge.harness.arguments import Arguments
    from warpgrade.judge.harness.suite import Case


@dataclass(frozen=True)
class TestOutcome:
    """How a submission did on one test. Inputs may be large, so only a wrong answer's are kept."""

    case: "Case"
    complaint: str = ""
    """The message of the test's failed assertion."""
    mismatch: Mismatch | None = None
    finding: Finding | None = None
    fatal: bool = False
    """Whether the tests after this one are skipped."""
    skipped: bool = False
    advice: tuple[Finding, ...] = ()
    kernels: frozenset[str] = frozenset()
    """Digests of the kernels that were launched."""
    printed: str = ""
    launches: tuple[Entry, ...] = field(default=(), repr=False)
    others: tuple[Finding, ...] = ()
    """The other findings of the call that had `finding`."""
    wrong_output: "WrongOutput | None" = field(default=None, repr=False, compare=False)
    not_replayed: str = ""
    """Why a pass was not confirmed on unseen inputs."""

    @property
    def passed(self) -> bool:
        return not (self.complaint or self.finding or self.skipped)


@dataclass(frozen=True)
class Explanation:
    """Why an answer is wrong."""

    finding: Finding | None = None
    trace: Trace | None = None
    """The last steps of the thread behind the wrong value."""
    is_unstarted: bool = False
    """Whether the submission leaves its output as it found it, as a starter does."""


@dataclass(frozen=True)
class Timed:
    """One test at one speed size."""

    number: int
    """Its place among the suite's timed cases."""
    outcome: TestOutcome
    ledger: Ledger | None = None
    """What the virtual GPU did, if the answer was right."""
    extra_cases: tuple["Case", ...] = ()
    """Tests whose kind of data was also replayed at this size, with right answers."""
    measured_ratios: tuple[float, ...] = ()
    """Times on a card over the reference's. The first one scores."""
    share_of_peak: PeakShare = field(default_factory=PeakShare)
    """Measured if the ratio is, and otherwise modelled."""
    cpu_gain: CpuGain | None = None


@dataclass(frozen=True)
class Evaluation:
    outcomes: tuple[TestOutcome, ...]
    """The tests that share the correctness points."""
    timed: tuple[Timed, ...] = ()
    """It ends at the first that fails."""
    fault: Finding | None = None
    """An error that belongs to no test, such as a file that does not load."""
    printed: str = ""
    """What the submission printed while it was imported."""
    explanation: Explanation | None = None
    returns_data: bool = False
    """Whether any call returned something that came from the device."""

    @property
    def all_outcomes(self) -> tuple[TestOutcome, ...]:
        return (*self.outcomes, *(each.outcome for each in self.timed))

    @property
    def ledger(self) -> Ledger | None:
        """That of the first timed case, on which budgets are counted."""
        return self.timed[0].ledger if self.timed else None

    def with_outcomes(self, change: Callable[[TestOutcome], TestOutcome]) -> "Evaluation":
        timed = tuple(replace(each, outcome=change(each.outcome)) for each in self.timed)
        return replace(self, outcomes=tuple(map(change, self.outcomes)), timed=timed)

    @property
    def correct(self) -> bool:
        return not self.fault and all(outcome.passed for outcome in self.all_outcomes)


def not_evaluated(cases: Sequence["Case"], fault: Finding, printed: str = "") -> Evaluation:
    outcomes = tuple(TestOutcome(case, skipped=True) for case in cases)
    return Evaluation(outcomes, fault=fault, printed=printed)


class Observer:
    """Subclass this to see more of a grading than its result holds. The reference is not shown."""

    timings = 1
    """How many times the ratio is measured on a card. The first one scores."""

    def answered(self, test: str, call: "Arguments", answer: "Answer", *, on_card: bool) -> None:
        """Called for each call of `solve` in a test. Both devices get the same arguments."""

    def evaluated(self, found: Evaluation, reference: Ledger | None, *, on_card: bool) -> None:
        """Called after each device's turn. `reference` is given only for the virtual GPU."""
