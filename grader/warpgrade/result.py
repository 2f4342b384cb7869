"""The verdict on one submission: all that any report or platform is made from."""

import json
import types
import typing
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, is_dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from warpgrade.exercise.spec import Basis
from warpgrade.findings import Finding, finding_to_dict
from warpgrade.model.peaks import CpuGain
from warpgrade.protocol.ledger import Ledger
from warpgrade.protocol.tracing import Trace

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

FORMAT = 1
HIDDEN_TESTS = "hidden-tests"
"""Listed in `checks_skipped` when the exercise is from a student pack."""
REPLAY = "replay"
"""Listed there when any test was not replayed."""


@dataclass(frozen=True)
class TestResult:
    __test__ = False  # Tells pytest that this is no class of tests.

    name: str
    title: str
    passed: bool
    skipped: bool
    message: str
    weight: float = 1
    not_replayed: str = ""
    """Why a pass was not confirmed on inputs that the submission never saw, or not all of it."""
    entry: str = ""
    """The part's function, in an exercise with parts. It means the same in the classes below."""


@dataclass(frozen=True)
class Part:
    name: Literal["correctness", "budgets", "speed"]
    score: float
    max_score: float
    entry: str = ""


@dataclass(frozen=True)
class BudgetResult:
    counter: str
    value: float
    min: float | None
    max: float | None
    met: bool
    points: float
    """What meeting it is worth."""
    advice: str
    entry: str = ""


@dataclass(frozen=True)
class SpeedTier:
    within: float
    points: float
    needs_budgets: bool = False


@dataclass(frozen=True)
class PeakShare:
    """The work that the task needs, over what the card could do in the time. 1 is the peak."""

    bandwidth: float | None = None
    flops: float | None = None
    """A share of the float32 peak, or of the tensor cores' peak if the kernels use them."""
    tensor_cores: bool = False


@dataclass(frozen=True)
class SpeedResult:
    basis: Basis
    ratio: float
    """The submission's time over the reference's."""
    size: dict[str, int]
    next_tier: SpeedTier | None
    share_of_peak: PeakShare = PeakShare()
    approximate: bool = False
    """Whether the reference's time is from a student pack made with another time model."""
    score: float = 0
    max_score: float = 0
    formula: str | None = None
    """What share of `max_score` a ratio earns, where that does not go by tiers."""
    title: str = ""
    """Of the timed test, if the part has several timed cases."""
    entry: str = ""


@dataclass(frozen=True)
class EntryResult:
    """One part of an exercise. Its tests, budgets and speeds are the result's with its name."""

    name: str
    title: str
    score: float
    max_score: float
    correct: bool
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class Device:
    kind: Literal["virtual", "cuda"]
    name: str
    note: str = ""
    """Why `auto` did not take a card."""


@dataclass(frozen=True)
class Mismatch:
    name: str
    index: tuple[int, ...]
    """Where the first wrong value is."""
    expected: Any
    actual: Any
    allowed: float
    """How far that value could have been off."""
    count: int
    unwritten: int
    """How many of the wrong values were never written."""
    first_is_unwritten: bool
    all_zero: bool
    wrong: "NDArray[np.bool_]" = field(repr=False, compare=False)
    """Has the output's shape."""
    never_written: "NDArray[np.bool_]" = field(repr=False, compare=False)
    """The part of `wrong` that `unwritten` counts."""

    def describe(self) -> str:
        total = self.wrong.size
        if self.unwritten == total:
            return f"Nothing was written to {self.name}."
        element = self.name + (f"[{', '.join(map(str, self.index))}]" if self.index else "")
        found = "was never written" if self.first_is_unwritten else f"is {self.actual!s}"
        within = f" (within {self.allowed:.1e})" if self._is_near() else ""
        first = f"{element} {found}, but should be {self.expected!s}{within}."
        if total == 1:
            return first
        tally = f"{self.count:,} of {total:,} values {'is' if self.count == 1 else 'are'} wrong"
        if self.unwritten:
            tally += f" ({self.unwritten:,} never written)"
        return f"{first} {tally}{f'; all of {self.name} is zero' if self.all_zero else ''}."

    def _is_near(self) -> bool:
        """Whether the error could be rounding, which makes the tolerance worth stating."""
        return bool(abs(complex(self.actual) - complex(self.expected)) < 1000 * self.allowed)


@dataclass(frozen=True)
class Evidence:
    """What reports draw on besides the JSON. It is not part of the public interface."""

    title: str = ""
    main: str = ""
    sources: Mapping[str, str] = field(default_factory=dict)
    hints: tuple[str, ...] = ()
    card: str = ""
    """The card profile that the ledgers were modelled with."""
    ledger: Ledger | None = None
    reference_ledger: Ledger | None = None
    mismatch: Mismatch | None = None
    """Where the first wrong output differs."""
    trace: Trace | None = None
    """The last steps of the thread behind a wrong value."""
    is_unstarted: bool = False
    """Whether the submission leaves its output as it found it, as a starter does."""
    cpu_gain: CpuGain | None = None
    runner_killed: bool = False
    """The runner got SIGKILL or SIGTERM, perhaps from outside, so a retry may score better."""
    unredacted: "Result | None" = None
    """For staff: a result with minimal feedback as it would be with full, if that was asked for."""


@dataclass(frozen=True, kw_only=True)
class Result:
    exercise: str
    status: Literal["passed", "failed", "error"]
    score: float | None
    max_score: float
    correct: bool = False
    seed: int
    sandbox: str
    device: Device
    language: str | None = None
    """`numba`, `cupy`, `cuda` or `triton`. None if the submission could not be read."""
    note: str = ""
    """Which file was taken as the answer and why, if several define `solve`."""
    tests: tuple[TestResult, ...] = ()
    findings: tuple[Finding, ...] = ()
    speed: SpeedResult | None = None
    """The slowest of `speeds`."""
    speeds: tuple[SpeedResult, ...] = ()
    """One for each timed case."""
    parts: tuple[Part, ...] = ()
    entries: tuple[EntryResult, ...] = ()
    budgets: tuple[BudgetResult, ...] = ()
    printed: str = ""
    error: str | None = None
    """The grader's own fault, when `status` is `error`."""
    checks_skipped: tuple[str, ...] = ()
    versions: dict[str, str]
    hashes: dict[str, str]
    _evidence: Evidence = field(default_factory=Evidence, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The object that `--format json` prints."""
        public = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        plain: dict[str, Any] = json.loads(
            json.dumps({"format": FORMAT, **public}, default=_as_json, allow_nan=False),
            parse_float=_tidy_number,
        )
        return plain

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2)


def evidence_of(result: Result) -> Evidence:
    """A function, because every attribute of `Result` is public and `Evidence` is not."""
    return result._evidence


def with_evidence(result: Result, **changes: Any) -> Result:
    return replace(result, _evidence=replace(result._evidence, **changes))


def slowest(speeds: Iterable[SpeedResult]) -> SpeedResult | None:
    return max(speeds, key=lambda speed: speed.ratio, default=None)


def by_entry(result: Result) -> list[tuple[str, Result]]:
    """Each part's title and its share of the result; with no parts, the whole under no title."""

    def view(entry: EntryResult) -> Result:
        own: dict[str, Any] = {
            field: tuple(each for each in getattr(result, field) if each.entry == entry.name)
            for field in ("tests", "parts", "budgets", "speeds")
        }
        own |= {
            name: getattr(entry, name) for name in ("score", "max_score", "correct", "findings")
        }
        return replace(result, **own, speed=slowest(own["speeds"]), entries=())

    return [(entry.title, view(entry)) for entry in result.entries] or [("", result)]


def result_from_dict(data: Mapping[str, Any], evidence: Evidence) -> Result:
    """The inverse of `Result.to_dict`. Fields that a later release has added are dropped."""
    result: Result = _from_json(data, Result)
    return replace(result, _evidence=evidence)


def _as_json(value: Any) -> dict[str, Any]:
    return finding_to_dict(value) if isinstance(value, Finding) else vars(value)


def _from_json(data: Any, kind: Any) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if data is None:
        return None
    if origin in (types.UnionType, typing.Union):
        return _from_json(data, arguments[0])
    if origin is tuple:
        return tuple(_from_json(item, arguments[0]) for item in data)
    if isinstance(kind, type) and is_dataclass(kind):
        hints = typing.get_type_hints(kind)
        known = (name for name in data if name in hints and not name.startswith("_"))
        return kind(**{name: _from_json(data[name], hints[name]) for name in known})
    return data


def _tidy_number(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number
