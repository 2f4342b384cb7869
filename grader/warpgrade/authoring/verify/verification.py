"""What `verify` is asked to do, and what it found for one exercise."""

from dataclasses import dataclass, field
from typing import Literal

from warpgrade.result import Result

Level = Literal["ok", "note", "warning", "failure", "broken", "fault"]
"""`broken` is an exercise that cannot be read, and `fault` is the grader's own."""


@dataclass(frozen=True)
class Options:
    mutants: int = 16
    """The most to run for one exercise."""
    sandbox: str = "local"
    show: tuple[str, ...] = ()
    """Patterns for the names of the solutions whose whole reports are wanted."""


@dataclass(frozen=True)
class Remark:
    level: Level
    message: str
    detail: str = ""
    """Shown as it is, under the message."""


@dataclass(frozen=True)
class Rung:
    """A correct solution."""

    name: str
    result: Result
    deserves_full_marks: bool
    """By its own statement, whatever today's tiers give it."""


@dataclass(frozen=True)
class Tally:
    """Of the mutants that compiled."""

    caught: int = 0
    harmless: int = 0
    unexplained: int = 0

    @property
    def total(self) -> int:
        return self.caught + self.harmless + self.unexplained

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.caught + other.caught,
            self.harmless + other.harmless,
            self.unexplained + other.unexplained,
        )


@dataclass
class Verification:
    """It is filled in as the checks go, so one that cannot go on loses nothing before it."""

    exercise: str
    remarks: list[Remark] = field(default_factory=list)
    ladder: list[Rung] = field(default_factory=list)
    reports: list[Result] = field(default_factory=list)
    mutants: Tally = field(default_factory=Tally)

    def add(self, level: Level, message: str, detail: str = "") -> None:
        self.remarks.append(Remark(level, message, detail))

    def has(self, *levels: Level) -> bool:
        return any(remark.level in levels for remark in self.remarks)
