"""The page that compares two attempts."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from warpgrade.protocol.counters import COUNTERS
from warpgrade.report.html.listing import Token, highlight
from warpgrade.service.core import disclosure
from warpgrade.service.pages.access import page, viewer
from warpgrade.service.workspace.comparison import ComparedFile, ComparedLine, Comparison, compare
from warpgrade.text import display_line

CONTEXT_LINES = 4


@dataclass(frozen=True)
class Stretch:
    """Lines of a file that are near a change, or else far from any and so `folded` away."""

    folded: bool
    lines: list[tuple[ComparedLine, list[Token]]]


@dataclass(frozen=True)
class CounterRow:
    name: str
    description: str
    before: float | None
    after: float | None


@page("members")
def comparison(request: HttpRequest, id: UUID) -> HttpResponse:
    user = viewer(request)
    visible = disclosure.submissions_for(user)
    after = get_object_or_404(visible, pk=id)
    compared = compare(user, after, _chosen(request))
    attempts = visible.filter(assignment=after.assignment, student=after.student)
    counters = _counter_rows(compared)
    context = {
        "submission": after,
        "others": attempts.exclude(pk=id).order_by("-attempt"),
        "before": compared.before,
        "after": compared.after,
        "files": [(file, list(_stretches(file))) for file in compared.files],
        "changed": [row for row in counters if row.before != row.after],
        "unchanged": [row for row in counters if row.before == row.after],
    }
    return render(request, "pages/comparison.html", context)


def _chosen(request: HttpRequest) -> UUID | None:
    try:
        return UUID(request.GET["before"]) if "before" in request.GET else None
    except ValueError:
        raise Http404 from None


def _counter_rows(compared: Comparison) -> list[CounterRow]:
    old, new = compared.before.counters, compared.after.counters
    return [
        CounterRow(name, counter.description, old.get(name), new.get(name))
        for name, counter in COUNTERS.items()
        if old.get(name) or new.get(name)
    ]


def _stretches(file: ComparedFile) -> Iterator[Stretch]:
    # Each version is highlighted whole, since a string or a comment can span lines.
    old = highlight(file.before or "", [display_line(it.text) for it in file.lines if it.before])
    new = highlight(file.after or "", [display_line(it.text) for it in file.lines if it.after])
    changes = [row for row, line in enumerate(file.lines) if line.change != "same"]
    near = {row + by for row in changes for by in range(-CONTEXT_LINES, CONTEXT_LINES + 1)}
    for folded, rows in itertools.groupby(enumerate(file.lines), lambda it: it[0] not in near):
        lines = [
            (line, new[line.after - 1] if line.after else old[(line.before or 0) - 1])
            for _, line in rows
        ]
        yield Stretch(folded, lines)
