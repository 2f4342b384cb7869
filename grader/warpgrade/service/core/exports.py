"""The gradebook as a spreadsheet."""

from collections.abc import Sequence

from warpgrade.gradebook import write_csv
from warpgrade.service.core.models import Assignment
from warpgrade.service.core.standings import gradebook


def gradebook_csv(assignments: Sequence[Assignment]) -> str:
    """A cell is empty, and never zero, where there is no score."""
    table: list[list[str | float | None]] = [
        ["username", "name", "email", *(each.slug for each in assignments)]
    ]
    for row in gradebook(assignments):
        student, scores = row.student, (standing.score for standing in row.standings)
        table.append([student.username, student.name, student.email, *scores])
    return write_csv(table)
