"""The gradebook as a spreadsheet."""

import csv
import io
from collections.abc import Sequence

from warpgrade.gradebook.formulas import as_text
from warpgrade.service.core.models import Assignment
from warpgrade.service.core.standings import gradebook


def gradebook_csv(assignments: Sequence[Assignment]) -> str:
    """A cell is empty, and never zero, where there is no score."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["username", "name", "email", *(as_text(item.slug) for item in assignments)])
    for row in gradebook(assignments):
        student = row.student
        scores = ("" if own.score is None else f"{own.score:.10g}" for own in row.standings)
        writer.writerow([*map(as_text, (student.username, student.name, student.email)), *scores])
    return text.getvalue()
