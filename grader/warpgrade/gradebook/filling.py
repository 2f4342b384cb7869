"""Fills scores into a gradebook. It is read before any grading, so that mistakes show early.

An unclear column is an error, since a wrong guess would overwrite other grades.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from warpgrade.errors import UsageError
from warpgrade.gradebook.csv_file import CsvFile, Row
from warpgrade.gradebook.matching import Person, match_people
from warpgrade.gradebook.table import (
    BLACKBOARD_COLUMN,
    CANVAS_ASSIGNMENT,
    Table,
    find_table,
    folded,
    is_total,
    role_of,
    title_of,
    words,
)
from warpgrade.gradebook.worksheet import COMMENT_PREFIX, as_comment, english_column, lateness_in

MAX_BYTES = 32 * 2**20

_EXCUSED = ("ex", "excused", "exempt", "na")
_WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
_MAX_LISTED = 30
_FIGURE = re.compile(r"\d(?:[\d.,]*\d)?")
_UNGRADED = ("", "needsgrading", "needsmarking", "inprogress")
# Three digits after a mark may be thousands, so such a number does not reveal the decimal mark.
_DECIMAL = re.compile(r"-?(?:\d+|\d{1,3}(?:[ .,'\xa0\u202f]\d{3})+)([.,])(?:\d{1,2}|\d{4,})")
_NUMBER = re.compile(r"-?\d[\d .,'\xa0\u202f]*")


@dataclass
class FilledGradebook:
    column: str
    data: bytes = b""
    count: int = 0
    """How many rows hold their student's score."""
    scaled_to: set[float] = field(default_factory=set)
    unmatched: list[str] = field(default_factory=list)
    """Submissions whose score went into no row, each with the reason."""
    by_name: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    """Rows that no submission matched."""


class Gradebook:
    def __init__(
        self, path: Path, people: Sequence[Person], titles: Sequence[str], column: str | None = None
    ) -> None:
        """Without `column`, use the column named by one of the exercise's `titles`."""
        try:
            self._read(path, people, titles, column)
        except OSError as error:
            raise UsageError(f"{path}: {error.strerror}.") from error
        except UsageError as error:
            raise UsageError(f"{path}: {error}") from error

    def _read(
        self, path: Path, people: Sequence[Person], titles: Sequence[str], column: str | None
    ) -> None:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if data.startswith(_WORKBOOKS):
            raise UsageError("this is a workbook. Export or save the gradebook as CSV.")
        if len(data) > MAX_BYTES:
            raise UsageError(f"it is larger than the {MAX_BYTES >> 20} MiB allowed.")
        titles = [column] if column else titles
        expected = " ".join([*titles, *(person.name for person in people)]).split()
        self._file = CsvFile.decode(data, expected)
        table = find_table(self._file, titles)
        if table is None:
            raise UsageError(
                "no row is a header, with a heading such as ID, Username or Name, and cells "
                "separated by commas, semicolons, tabs or bars. If its headings are in another "
                "language, give --column."
            )
        self._table = table
        self._column = _named_column(table, column) if column else _column_for(table, titles)
        self._matches = match_people(table, self._column, people)
        rows = [row for row in (table.points_row, *table.rows) if row]
        # Sections and ids can look like decimals, so look at the scores' own column first.
        named = set(table.columns("id", "login", "group", "other"))
        order = [self._column, *(n for n in range(len(table.headings)) if n not in named)]
        self._mark = _decimal_mark((row.text(n) for n in order for row in rows), table.separator)

    def lateness(self) -> dict[Person, timedelta] | None:
        """Of each person who has a row. None if this kind of gradebook does not say."""
        if (status := english_column(self._table, "Status")) is None:
            return None
        # A member of a group may have had an extension.
        return {
            person: min(lateness_in(row.text(status)) for row in match.rows)
            for person, match in self._matches.items()
            if match.rows
        }

    def fill(
        self,
        scores: Mapping[Person, float | None],
        max_score: float,
        comments: Mapping[Person, str] | None = None,
    ) -> FilledGradebook:
        """The cell of a student whose score is None is left as it is."""
        filled = FilledGradebook(self._table.headings[self._column])
        values: dict[Row, dict[int, str]] = defaultdict(dict)
        feedback = english_column(self._table, "Feedback comments")
        for person, match in self._matches.items():
            who = person.name if person.id == person.name else f"{person.name} ({person.id})"
            if match.problem:
                filled.unmatched.append(f"{who}: {match.problem}")
            if (score := scores[person]) is None:
                continue
            for row in match.rows:
                if reason := self._reason_to_skip(row):
                    filled.unmatched.append(f"{who}: line {row.line} {reason}")
                    continue
                old = row.text(self._column)
                new = _write_number(self._scaled(score, max_score, row, filled), self._mark)
                before = _read_number(old, self._mark)
                filled.count += 1
                if match.by_name:
                    filled.by_name.append(f"{who}: line {row.line}")
                if comments and feedback is not None and _is_free(row.text(feedback)):
                    values[row][feedback] = as_comment(comments[person])
                if before != _read_number(new, self._mark):
                    values[row][self._column] = new
                    if before is not None:
                        filled.replaced.append(f"{who}: {old} became {new}")
        taken = {row.line for match in self._matches.values() for row in match.rows}
        filled.absent = [
            f"{label} (line {row.line})"
            for row in self._table.rows
            if row.line not in taken and (label := self._label(row))
        ]
        filled.data = self._file.with_cells(self._table.separator, values)
        return filled

    def _reason_to_skip(self, row: Row) -> str:
        if folded(old := row.text(self._column)) in _EXCUSED:
            return f'says "{old}", which stays'
        possible = _points_possible(self._table, self._column, row)
        if possible is not None and _read_number(possible, self._mark) is None:
            return f'is out of "{possible}", which is no number of points'
        return ""

    def _scaled(self, score: float, max_score: float, row: Row, filled: FilledGradebook) -> float:
        possible = _read_number(_points_possible(self._table, self._column, row) or "", self._mark)
        if not possible or not max_score or possible == max_score:
            return score
        filled.scaled_to.add(possible)
        return score * possible / max_score

    def _label(self, row: Row) -> str:
        columns = self._table.columns("name", "first", "last") or [0, 1]
        return " ".join(filter(None, (row.text(index) for index in columns)))


def _is_free(comment: str) -> bool:
    return not comment or comment.startswith(COMMENT_PREFIX)


def _named_column(table: Table, name: str) -> int:
    headings = dict(enumerate(table.headings))
    found = (
        [index for index, one in headings.items() if one == name.strip()]
        or [index for index, one in headings.items() if folded(one) == folded(name)]
        or [index for index, one in headings.items() if folded(title_of(one)) == folded(name)]
    )
    if len(found) != 1:
        count = "more than one column" if found else "no column"
        raise UsageError(
            f'it has {count} "{name}". {_suggest_columns(table, found or _candidates(table))}'
        )
    if role_of(headings[found[0]]) in ("id", "login", "name", "first", "last"):
        raise UsageError(f'"{name}" says who the students are, so it cannot take their scores.')
    return found[0]


def _column_for(table: Table, titles: Sequence[str]) -> int:
    """The column named after the exercise.

    Failing that, it must be empty: one whose title includes the name, or else the only candidate or
    the one headed `Score`.
    """
    if table.worksheet:
        return table.worksheet.grade
    candidates = _candidates(table)
    spelt = {index: f" {' '.join(words(title_of(table.headings[index])))} " for index in candidates}
    wanted = [f" {' '.join(words(title))} " for title in titles]
    unnamed = candidates if len(candidates) == 1 else table.columns("grade")
    exact = [index for index in candidates if spelt[index] in wanted]
    partial = [index for index in candidates if any(title in spelt[index] for title in wanted)]
    found = exact or partial or [index for index in unnamed if _is_blank(table, index)]
    if len(found) == 1 and not exact and not _is_blank(table, found[0]):
        raise UsageError(
            f'"{table.headings[found[0]]}" already has scores, and its title only partly matches '
            f"the exercise's. {_suggest_columns(table, candidates)}"
        )
    if len(found) != 1:
        raise UsageError(
            f"it is not clear which column is meant. {_suggest_columns(table, candidates)}"
        )
    return found[0]


def _points_possible(table: Table, column: int, row: Row) -> str | None:
    """The column's maximum points as the file writes them, or None if the file does not say."""
    maximum = table.columns("maximum")
    if table.worksheet and column == table.worksheet.grade:
        return row.text(maximum[0] if maximum else column + 1)
    if maximum and table.columns("grade") == [column]:
        return row.text(maximum[0]) or None
    if table.points_row:
        return table.points_row.text(column) or None
    heading = BLACKBOARD_COLUMN.fullmatch(table.headings[column])
    figure = _FIGURE.search(heading["about"] or "") if heading else None
    return figure[0] if figure else None


def _is_ungraded(cell: str) -> bool:
    return folded(cell) in _UNGRADED or folded(cell).startswith(_UNGRADED[1:])


def _candidates(table: Table) -> list[int]:
    """The columns that could hold an assignment's scores."""
    headings = {index: one for index, one in enumerate(table.headings) if one and not is_total(one)}
    for pattern in (BLACKBOARD_COLUMN, *([CANVAS_ASSIGNMENT] if table.points_row else [])):
        if marked := [index for index, one in headings.items() if pattern.fullmatch(one)]:
            return marked
    return [
        index
        for index, heading in headings.items()
        if role_of(heading) in (None, "grade") and not _is_text(table, index)
    ]


def _is_text(table: Table, column: int) -> bool:
    cells = [row.text(column) for row in table.rows]
    numbers = (_is_ungraded(cell) or _read_number(cell, ".") is not None for cell in cells)
    return bool(cells) and not any(numbers)


def _is_blank(table: Table, column: int) -> bool:
    return all(_read_number(row.text(column), ".") is None for row in table.rows)


def _suggest_columns(table: Table, columns: list[int]) -> str:
    if not columns:
        return "Make the assignment on the platform and export again, or add a column for it."
    listed = "".join(f"\n  {table.headings[index]}" for index in columns[:_MAX_LISTED])
    more = f"\n  and {len(columns) - _MAX_LISTED} more" if len(columns) > _MAX_LISTED else ""
    return f"Give --column one of:{listed}{more}"


def _decimal_mark(cells: Iterable[str], separator: str) -> str:
    """The decimal mark of the first cell that has one. Failing that, semicolons imply a comma."""
    marks = (match[1] for cell in cells if (match := _DECIMAL.fullmatch(cell)))
    return next(marks, "," if separator == ";" else ".")


def _read_number(cell: str, mark: str) -> float | None:
    if not _NUMBER.fullmatch(cell):
        return None
    if own := _DECIMAL.fullmatch(cell):
        mark = own[1]
    whole, _, fraction = cell.partition(mark)
    return float(re.sub(r"[^-\d]", "", whole) + "." + re.sub(r"\D", "", fraction))


def _write_number(number: float, mark: str) -> str:
    """Round to hundredths, as gradebooks do."""
    return f"{number:.2f}".rstrip("0").rstrip(".").replace(".", mark)
