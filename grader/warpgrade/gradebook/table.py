"""The table in a sheet: its separator, its header among the title rows, and its students' rows."""

import itertools
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from warpgrade.gradebook.csv_file import SEPARATORS, CsvFile, Row
from warpgrade.gradebook.headings import (
    CANVAS_ASSIGNMENT,
    Role,
    folded,
    role_of,
    title_of,
)

MAX_TITLE_ROWS = 50

_PARTICIPANT = re.compile(r"(\D{4,}?)\s*(\d+)")
_POINTS_POSSIBLE = ("pointspossible", "maxpoints", "maximumpoints")


@dataclass(frozen=True)
class Worksheet:
    """The columns of Moodle's grading worksheet."""

    participant: int
    grade: int


@dataclass(frozen=True)
class Table:
    separator: str
    headings: tuple[str, ...]
    rows: tuple[Row, ...]
    points_row: Row | None
    """Canvas's `Points Possible`."""
    worksheet: Worksheet | None

    def columns(self, *roles: Role) -> list[int]:
        return [index for index, heading in enumerate(self.headings) if role_of(heading) in roles]

    def is_ragged(self, row: Row) -> bool:
        """An unquoted separator in a name has moved the rest of the row along."""
        usual = max(len(self.headings), min(len(other.cells) for other in self.rows[:3]))
        return len(row.cells) > usual


def participant_number(cell: str) -> str:
    """The 123 of Moodle's `Participant 123`, in any language."""
    match = _PARTICIPANT.fullmatch(cell)
    return match[2] if match else ""


def find_table(sheet: CsvFile, titles: Collection[str]) -> Table | None:
    """`titles` are those that the column for the scores may have."""
    wanted = {folded(title) for title in titles} - {""}
    best: tuple[tuple[int, int], str, int] | None = None
    for separator in SEPARATORS:
        for number, row in enumerate(itertools.islice(sheet.rows(separator), MAX_TITLE_ROWS)):
            headings = [cell.text for cell in row.cells]
            merit = (_known(headings, wanted), sum(map(bool, headings)))
            if merit[0] and merit[1] > 1 and (best is None or merit > best[0]):
                best = (merit, separator, number)
    if best is None:
        return None
    _, separator, number = best
    header, *below = itertools.islice(sheet.rows(separator), number, None)
    headings = [cell.text for cell in header.cells]
    rows = [
        row
        for row in below
        if any(cell.text for cell in row.cells) and [cell.text for cell in row.cells] != headings
    ]
    points = next((row for row in rows[:3] if _gives_points(row, headings)), None)
    students = tuple(row for row in rows if row is not points)
    return Table(separator, tuple(headings), students, points, _worksheet(headings, students))


def _gives_points(row: Row, headings: list[str]) -> bool:
    """By its label, or else as the row with numbers under Canvas's assignments and no id."""
    if any(folded(cell.text) in _POINTS_POSSIBLE for cell in row.cells):
        return True
    ids = [row.text(n) for n, one in enumerate(headings) if role_of(one) in ("id", "login")]
    points = [row.text(n) for n, one in enumerate(headings) if CANVAS_ASSIGNMENT.fullmatch(one)]
    return bool(ids and points) and not any(ids) and all(cell[:1].isdigit() for cell in points)


def _worksheet(headings: list[str], rows: tuple[Row, ...]) -> Worksheet | None:
    if (grade := _worksheet_grade(headings)) is None:
        return None
    for column in (*(n for n, one in enumerate(headings) if folded(one) == "identifier"), 0):
        words = Counter(m[1] for row in rows if (m := _PARTICIPANT.fullmatch(row.text(column))))
        if 2 * max(words.values(), default=0) >= len(rows):
            return Worksheet(column, grade)
    return None


def _known(headings: list[str], wanted: set[str]) -> int:
    named = sum(bool(role_of(one)) or folded(title_of(one)) in wanted for one in headings)
    return named + (_worksheet_grade(headings) is not None)


def _worksheet_grade(headings: list[str]) -> int | None:
    """In any language, the worksheet has `Grade` and, further on, `Last modified (grade)`."""
    lowered = [heading.casefold() for heading in headings]
    bracketed = {one[one.rfind("(") + 1 : -1] for one in lowered if one.endswith(")")} - {""}
    dated = next((index for index, one in enumerate(lowered) if one in bracketed), None)
    if dated is None and "identifier" in lowered and "grade" in lowered:
        return lowered.index("grade")
    return dated
