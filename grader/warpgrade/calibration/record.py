"""The results of a calibration, and their JSON form."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal

from warpgrade import __version__, model

FORMAT = 1

State = Literal["ok", "failed", "skipped"]


@dataclass(frozen=True)
class CardInfo:
    name: str
    compute_capability: tuple[int, int]
    memory_bytes: int
    free_bytes: int
    exclusive: bool


@dataclass(frozen=True)
class Failure:
    step: str
    reason: str


@dataclass(frozen=True)
class SolutionCheck:
    exercise: str
    solution: str
    state: State
    failures: tuple[Failure, ...] = ()
    note: str = ""
    """Why the solution was skipped."""
    score: float | None = None
    modelled_ratio: float | None = None
    measured_ratios: tuple[float, ...] = ()
    spread: float | None = None
    """The range of the measured ratios, divided by their median."""
    output_values: int = 0
    identical_values: int = 0
    """How many output values are bit-identical on the card and on the virtual GPU."""
    seconds: float = 0.0


@dataclass(frozen=True)
class FindingCheck:
    kernel: str
    tool: str
    state: State
    warpgrade: tuple[str, ...] = ()
    sanitizer: tuple[str, ...] = ()
    """`warpgrade` and `sanitizer` list the kinds of finding that each reported."""
    note: str = ""


@dataclass
class Calibration:
    status: Literal["running", "passed", "failed", "no-card"] = "running"
    step: str = ""
    """The current step, so that the file shows where a killed run stopped."""
    sandbox: str = ""
    card: CardInfo | None = None
    failure: Failure | None = None
    """A failure that prevented all other checks."""
    solutions: list[SolutionCheck] = field(default_factory=list)
    findings: list[FindingCheck] = field(default_factory=list)
    seconds: float = 0.0

    def count(self, state: State) -> int:
        checks: list[SolutionCheck | FindingCheck] = [*self.solutions, *self.findings]
        return sum(check.state == state for check in checks)

    @property
    def rank_correlation(self) -> float | None:
        """How well modelled and measured ratios agree in rank, or None with too few of them."""
        pairs = [
            (check.modelled_ratio, check.measured_ratios[0])
            for check in self.solutions
            if check.modelled_ratio and check.measured_ratios
        ]
        try:
            return round(spearman([pair[0] for pair in pairs], [pair[1] for pair in pairs]), 3)
        except statistics.StatisticsError:
            return None

    def to_json(self) -> str:
        versions = {"grader": __version__, "model": str(model.VERSION)}
        fields = asdict(self) | {"rank_correlation": self.rank_correlation}
        return json.dumps({"format": FORMAT, "versions": versions, **fields}, indent=2) + "\n"


def spearman(left: Sequence[float], right: Sequence[float]) -> float:
    """Spearman's rank correlation. Equal values share the mean of their ranks."""

    def ranks(values: Sequence[float]) -> list[float]:
        return [sum(other < one for other in values) + values.count(one) / 2 for one in values]

    return statistics.correlation(ranks(left), ranks(right))
