"""The options and results of `verify`, and the text that it prints.

Lines are never wrapped, so that a path or a YAML entry can be copied.
"""

import contextlib
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from warpgrade.result import Result, by_entry
from warpgrade.text import counted

Level = Literal["ok", "note", "skipped", "warning", "failure", "broken", "fault"]
"""`broken` means that the exercise cannot be read, and `fault` that the grader itself failed.

`skipped` is about this machine rather than the exercise, so even `--strict` lets it pass.
"""
_LABELS: dict[Level, str] = {
    "ok": "ok", "note": "", "warning": "WARNING", "failure": "FAILED", "broken": "BROKEN",
    "fault": "ERROR", "skipped": "SKIPPED",
}  # fmt: skip
_MARGIN = " " * 11


@dataclass(frozen=True)
class Options:
    mutants: int = 16
    """The most mutants to run for one exercise."""
    sandbox: str = "local"
    show: tuple[str, ...] = ()
    """Name patterns of the solutions whose full reports are printed."""


@dataclass(frozen=True)
class Message:
    level: Level
    text: str
    detail: str = ""
    """Shown verbatim, under the text."""


@dataclass(frozen=True)
class CorrectSolution:
    name: str
    result: Result
    deserves_full_marks: bool
    """Whether the solution states that it should get full marks, whatever the tiers give it."""


@dataclass(frozen=True)
class MutantCounts:
    """What became of the mutants that compiled."""

    caught: int = 0
    harmless: int = 0
    unexplained: int = 0

    @property
    def total(self) -> int:
        return self.caught + self.harmless + self.unexplained

    def __add__(self, other: "MutantCounts") -> "MutantCounts":
        return MutantCounts(
            self.caught + other.caught,
            self.harmless + other.harmless,
            self.unexplained + other.unexplained,
        )


@dataclass
class Verification:
    """One exercise's results. Checks add to it as they run, so an error keeps earlier messages."""

    exercise: str
    messages: list[Message] = field(default_factory=list)
    correct_solutions: list[CorrectSolution] = field(default_factory=list)
    reports: list[Result] = field(default_factory=list)
    mutants: MutantCounts = field(default_factory=MutantCounts)
    part: str = ""

    def add(self, level: Level, text: str, detail: str = "") -> None:
        self.messages.append(Message(level, f"{self.part}: {text}" if self.part else text, detail))

    @contextlib.contextmanager
    def about(self, part: str) -> Iterator[None]:
        """Name a part in the messages that are added meanwhile."""
        self.part = part
        try:
            yield
        finally:
            self.part = ""

    def correct_in(self, part: str) -> Iterator[CorrectSolution]:
        """The correct solutions, each with only this part's share of its result."""
        for solution in self.correct_solutions:
            shares = (own for _, own in by_entry(solution.result) if own.parts[0].entry == part)
            yield replace(solution, result=next(shares))

    def add_correct(self, name: str, result: Result, deserves_full_marks: bool) -> None:
        self.correct_solutions.append(CorrectSolution(name, result, deserves_full_marks))

    def has(self, *levels: Level) -> bool:
        return any(message.level in levels for message in self.messages)


def describe(verification: Verification) -> str:
    lines = [verification.exercise]
    for message in verification.messages:
        first, _, rest = message.text.partition("\n")
        lines.append(f"  {_LABELS[message.level]:9}{first}")
        lines += [textwrap.indent(it, _MARGIN + "  ") for it in (rest, message.detail) if it]
    speeds = (speed for each in verification.correct_solutions for speed in each.result.speeds)
    for part in dict.fromkeys(speed.entry for speed in speeds):
        table = _speed_table(part, list(verification.correct_in(part)))
        lines += ["", *(_MARGIN + row for row in table)]
    return "\n".join(lines) + "\n"


def summarise(verified: Sequence[Verification], unsound: Sequence[str]) -> str:
    count = len(verified)
    lines = [f"{count - len(unsound)} of {counted(count, 'exercise')} verified."]
    if warned := [each.exercise for each in verified if each.has("warning")]:
        lines.append(f"With warnings: {', '.join(warned)}.")
    if skipped := [each.exercise for each in verified if each.has("skipped")]:
        lines.append(f"With files that were not tried: {', '.join(skipped)}.")
    if unsound:
        lines.append(f"Not verified: {', '.join(unsound)}.")
    mutants = sum((each.mutants for each in verified), MutantCounts())
    if count > 1 and mutants.total:
        lines.append(describe_mutants(mutants))
    return "\n".join(lines)


def _speed_table(part: str, solutions: Sequence[CorrectSolution]) -> Iterator[str]:
    rows = [[part, "modelled ratio", *(it.counter for it in solutions[0].result.budgets), "score"]]
    timed = [(speed.ratio, solution) for solution in solutions if (speed := solution.result.speed)]
    for _, solution in sorted(timed, key=lambda pair: pair[0]):
        counters = [
            f"{budget.value:,.2f}".removesuffix(".00") + ("" if budget.met else " (missed)")
            for budget in solution.result.budgets
        ]
        ratios = " ".join(f"{speed.ratio:,.2f}" for speed in solution.result.speeds)
        rows.append([solution.name, ratios, *counters, f"{solution.result.score:g}"])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *figures in rows:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])


def describe_mutants(counts: MutantCounts) -> str:
    percent = 1000 * counts.caught // counts.total / 10
    parts = [f"Mutants caught: {counts.caught} of {counts.total} ({percent:g}%)"]
    parts += [f"{counts.harmless} recorded as harmless"] if counts.harmless else []
    parts += [f"{counts.unexplained} unexplained"] if counts.unexplained else []
    return "; ".join(parts) + "."
