"""Fills scores into a gradebook. It is read before any grading, so that mistakes show early."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from warpgrade.errors import UsageError
from warpgrade.gradebook.column import (
    column_for,
    decimal_mark,
    named_column,
    points_possible,
    read_number,
    write_number,
)
from warpgrade.gradebook.csv_file import CsvFile, Row
from warpgrade.gradebook.matching import Person, match_people
from warpgrade.gradebook.table import find_table, folded

MAX_BYTES = 32 * 2**20

_EXCUSED = ("ex", "excused", "exempt", "na")
_WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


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
        self._column = named_column(table, column) if column else column_for(table, titles)
        self._matches = match_people(table, self._column, people)
        rows = [row for row in (table.points_row, *table.rows) if row]
        # Sections and ids can look like decimals, so look at the scores' own column first.
        named = set(table.columns("id", "login", "group", "other"))
        order = [self._column, *(n for n in range(len(table.headings)) if n not in named)]
        self._mark = decimal_mark((row.text(n) for n in order for row in rows), table.separator)

    def fill(self, scores: Mapping[Person, float | None], max_score: float) -> FilledGradebook:
        """The cell of a student whose score is None is left as it is."""
        filled = FilledGradebook(self._table.headings[self._column])
        values: dict[Row, str] = {}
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
                new = write_number(self._scaled(score, max_score, row, filled), self._mark)
                before = read_number(old, self._mark)
                filled.count += 1
                if match.by_name:
                    filled.by_name.append(f"{who}: line {row.line}")
                if before != read_number(new, self._mark):
                    values[row] = new
                    if before is not None:
                        filled.replaced.append(f"{who}: {old} became {new}")
        taken = {row.line for match in self._matches.values() for row in match.rows}
        filled.absent = [
            f"{label} (line {row.line})"
            for row in self._table.rows
            if row.line not in taken and (label := self._label(row))
        ]
        filled.data = self._file.with_column(self._table.separator, self._column, values)
        return filled

    def _reason_to_skip(self, row: Row) -> str:
        if folded(old := row.text(self._column)) in _EXCUSED:
            return f'says "{old}", which stays'
        possible = points_possible(self._table, self._column, row)
        if possible is not None and read_number(possible, self._mark) is None:
            return f'is out of "{possible}", which is no number of points'
        return ""

    def _scaled(self, score: float, max_score: float, row: Row, filled: FilledGradebook) -> float:
        possible = read_number(points_possible(self._table, self._column, row) or "", self._mark)
        if not possible or not max_score or possible == max_score:
            return score
        filled.scaled_to.add(possible)
        return score * possible / max_score

    def _label(self, row: Row) -> str:
        columns = self._table.columns("name", "first", "last") or [0, 1]
        return " ".join(filter(None, (row.text(index) for index in columns)))
