"""A result as plain text of bounded size, which every platform shows in its own way."""

import io
from dataclasses import dataclass

from rich.console import Console

from warpgrade.report.terminal import render_result
from warpgrade.report.wording import explain_part, own_result, part_label
from warpgrade.result import Part, Result
from warpgrade.text import printable, shorten

# JSON can spend 12 bytes on a character, and the tightest platform takes about a million bytes.
MAX_REPORT_CHARACTERS = 50_000
MAX_ROW_CHARACTERS = 8_000
_COLUMNS = 100


@dataclass(frozen=True)
class Row:
    """One part of the score. The rows' points add up to the result's."""

    name: str
    score: float
    max_score: float
    passed: bool
    text: str


def rows_of(result: Result) -> list[Row]:
    return [
        Row(
            printable(part_label(result, part)),
            part.score,
            part.max_score,
            own_result(result, part).correct and part.score == part.max_score,
            shorten(printable(_explanation(result, part)), MAX_ROW_CHARACTERS),
        )
        for part in result.parts
    ]


def report_text(result: Result) -> str:
    """The report of `warpgrade grade` without colour, or the reason that there is no score."""
    if result.score is None:
        text = f"This submission has no score yet. Tell your instructor.\n\n{result.error}"
    else:
        page = io.StringIO()
        console = Console(
            file=page, width=_COLUMNS, color_system=None, highlight=False, force_jupyter=False
        )
        console.print(render_result(result))
        text = "\n".join(line.rstrip() for line in page.getvalue().split("\n"))
    return shorten(printable(text).strip(), MAX_REPORT_CHARACTERS)


def _explanation(result: Result, part: Part) -> str:
    lines = [explain_part(result, part)]
    if part.name == "correctness":
        ran = (test for test in own_result(result, part).tests if not test.skipped)
        lines += [f"{'pass' if test.passed else 'FAIL'}  {test.title}" for test in ran]
    return "\n".join(lines)
