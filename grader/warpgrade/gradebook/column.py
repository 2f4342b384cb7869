"""Which column takes the scores, and what it is out of. A guess could overwrite other grades."""

import re
from collections.abc import Sequence

from warpgrade.errors import UsageError
from warpgrade.gradebook.csv_file import Row
from warpgrade.gradebook.headings import (
    BLACKBOARD_COLUMN,
    CANVAS_ASSIGNMENT,
    folded,
    is_total,
    role_of,
    title_of,
    words,
)
from warpgrade.gradebook.numbers import read_number
from warpgrade.gradebook.table import Table

_MAX_LISTED = 30
_FIGURE = re.compile(r"\d(?:[\d.,]*\d)?")
_AWAITING = ("", "needsgrading", "needsmarking", "inprogress")


def named_column(table: Table, name: str) -> int:
    headings = dict(enumerate(table.headings))
    found = (
        [index for index, one in headings.items() if one == name.strip()]
        or [index for index, one in headings.items() if folded(one) == folded(name)]
        or [index for index, one in headings.items() if folded(title_of(one)) == folded(name)]
    )
    if len(found) != 1:
        count = "more than one column" if found else "no column"
        raise UsageError(f'it has {count} "{name}". {_offer(table, found or _open(table))}')
    if role_of(headings[found[0]]) in ("id", "login", "name", "first", "last"):
        raise UsageError(f'"{name}" says who the students are, so it cannot take their scores.')
    return found[0]


def column_for(table: Table, titles: Sequence[str]) -> int:
    """The one named after the exercise. Or else, if it is empty, the only one or `Score`."""
    if table.worksheet:
        return table.worksheet.grade
    candidates = _open(table)
    spelt = {index: f" {' '.join(words(title_of(table.headings[index])))} " for index in candidates}
    wanted = [f" {' '.join(words(title))} " for title in titles]
    unnamed = candidates if len(candidates) == 1 else table.columns("grade")
    found = (
        [index for index in candidates if spelt[index] in wanted]
        or [index for index in candidates if any(title in spelt[index] for title in wanted)]
        or [index for index in unnamed if _is_blank(table, index)]
    )
    if len(found) != 1:
        raise UsageError(f"it is not clear which column is meant. {_offer(table, candidates)}")
    return found[0]


def points_possible(table: Table, column: int, row: Row) -> str | None:
    """As the file spells it, or None if it does not say."""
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


def _awaits_grade(cell: str) -> bool:
    return folded(cell) in _AWAITING or folded(cell).startswith(_AWAITING[1:])


def _open(table: Table) -> list[int]:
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
    numbers = (_awaits_grade(cell) or read_number(cell, ".") is not None for cell in cells)
    return bool(cells) and not any(numbers)


def _is_blank(table: Table, column: int) -> bool:
    return all(read_number(row.text(column), ".") is None for row in table.rows)


def _offer(table: Table, columns: list[int]) -> str:
    if not columns:
        return "Make the assignment on the platform and export again, or add a column for it."
    listed = "".join(f"\n  {table.headings[index]}" for index in columns[:_MAX_LISTED])
    more = f"\n  and {len(columns) - _MAX_LISTED} more" if len(columns) > _MAX_LISTED else ""
    return f"Give --column one of:{listed}{more}"
