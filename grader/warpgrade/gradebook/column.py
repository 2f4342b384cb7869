"""Finds the column that takes the scores, and reads and writes the numbers in it.

An unclear column is an error, since a wrong guess would overwrite other grades.
"""

import re
from collections.abc import Iterable, Sequence

from warpgrade.errors import UsageError
from warpgrade.gradebook.csv_file import Row
from warpgrade.gradebook.table import (
    BLACKBOARD_COLUMN,
    CANVAS_ASSIGNMENT,
    Table,
    folded,
    is_total,
    role_of,
    title_of,
    words,
)

_MAX_LISTED = 30
_FIGURE = re.compile(r"\d(?:[\d.,]*\d)?")
_UNGRADED = ("", "needsgrading", "needsmarking", "inprogress")
# Three digits after a mark may be thousands, so such a number does not reveal the decimal mark.
_DECIMAL = re.compile(r"-?(?:\d+|\d{1,3}(?:[ .,'\xa0\u202f]\d{3})+)([.,])(?:\d{1,2}|\d{4,})")
_NUMBER = re.compile(r"-?\d[\d .,'\xa0\u202f]*")


def named_column(table: Table, name: str) -> int:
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


def column_for(table: Table, titles: Sequence[str]) -> int:
    """The column named after the exercise.

    Failing that, it is the only candidate or the one headed `Score`, provided that it is empty.
    """
    if table.worksheet:
        return table.worksheet.grade
    candidates = _candidates(table)
    spelt = {index: f" {' '.join(words(title_of(table.headings[index])))} " for index in candidates}
    wanted = [f" {' '.join(words(title))} " for title in titles]
    unnamed = candidates if len(candidates) == 1 else table.columns("grade")
    found = (
        [index for index in candidates if spelt[index] in wanted]
        or [index for index in candidates if any(title in spelt[index] for title in wanted)]
        or [index for index in unnamed if _is_blank(table, index)]
    )
    if len(found) != 1:
        raise UsageError(
            f"it is not clear which column is meant. {_suggest_columns(table, candidates)}"
        )
    return found[0]


def points_possible(table: Table, column: int, row: Row) -> str | None:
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
    numbers = (_is_ungraded(cell) or read_number(cell, ".") is not None for cell in cells)
    return bool(cells) and not any(numbers)


def _is_blank(table: Table, column: int) -> bool:
    return all(read_number(row.text(column), ".") is None for row in table.rows)


def _suggest_columns(table: Table, columns: list[int]) -> str:
    if not columns:
        return "Make the assignment on the platform and export again, or add a column for it."
    listed = "".join(f"\n  {table.headings[index]}" for index in columns[:_MAX_LISTED])
    more = f"\n  and {len(columns) - _MAX_LISTED} more" if len(columns) > _MAX_LISTED else ""
    return f"Give --column one of:{listed}{more}"


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """The decimal mark of the first cell that has one. Failing that, semicolons imply a comma."""
    marks = (match[1] for cell in cells if (match := _DECIMAL.fullmatch(cell)))
    return next(marks, "," if separator == ";" else ".")


def read_number(cell: str, mark: str) -> float | None:
    if not _NUMBER.fullmatch(cell):
        return None
    if own := _DECIMAL.fullmatch(cell):
        mark = own[1]
    whole, _, fraction = cell.partition(mark)
    return float(re.sub(r"[^-\d]", "", whole) + "." + re.sub(r"\D", "", fraction))


def write_number(number: float, mark: str) -> str:
    """Round to hundredths, as gradebooks do."""
    return f"{number:.2f}".rstrip("0").rstrip(".").replace(".", mark)
