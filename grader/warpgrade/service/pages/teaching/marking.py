"""The page for marking one student's assignment, and the list of regrade requests."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from warpgrade.report.html.listing import Token, highlight
from warpgrade.service.core import disclosure, marking
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.gradebook import standing_of
from warpgrade.service.core.grading import regrade
from warpgrade.service.core.models import Assignment, Comment, Mark, Submission, User
from warpgrade.service.core.reach import students_for
from warpgrade.service.core.terms import terms_for
from warpgrade.service.lti.models import GradeCell
from warpgrade.service.pages.access import BOTH, page, viewer
from warpgrade.service.pages.teaching.listing import paginate, students
from warpgrade.text import display_line, split_lines

MAX_LINES = 3000
"""Of all the files together. The download has the rest."""


@dataclass(frozen=True)
class Line:
    number: int
    tokens: Sequence[Token]
    findings: Sequence[Mapping[str, Any]]
    comments: Sequence[Comment]


@dataclass(frozen=True)
class Listing:
    file: str
    lines: Sequence[Line]
    left_out: int


@page("staff", BOTH)
def mark(request: HttpRequest, slug: str, id: int) -> HttpResponse:
    assignment = get_object_or_404(Assignment, slug=slug)
    student = get_object_or_404(students_for(viewer(request)), pk=id)
    if request.method != "POST":
        return _show(request, assignment, student)
    try:
        done, place = _act(request, assignment, student)
    except Refusal as refusal:
        return _show(request, assignment, student, refusal)
    if not place:
        messages.success(request, done)
    query = request.GET.copy()
    for name in ("file", "line"):
        query.pop(name, None)
    return redirect(f"{request.path}?{query.urlencode()}".rstrip("?") + place)


def _act(request: HttpRequest, assignment: Assignment, student: User) -> tuple[str, str]:
    """Returns what was done, and the anchor to go back to if the page itself shows it."""
    author, form = viewer(request), request.POST
    own, text = assignment.submissions.filter(student=student), form.get("text", "")
    match form.get("action"):
        case Mark.Kind.ADJUST | Mark.Kind.OVERRIDE as kind:
            marking.set_mark(assignment, student, author, kind, _points(form.get("points")), text)
            return "The score is saved.", ""
        case "unmark":
            marking.remove_mark(assignment, student, author, text)
            return "The grader's score counts again.", ""
        case "comment":
            attempt = get_object_or_404(own, attempt=_number(form.get("attempt")))
            line = _number(form.get("line")) or None
            made = marking.add_comment(attempt, author, text, form.get("file", ""), line)
            return "", f"#comment-{made.pk}"
        case "uncomment":
            comments = Comment.objects.filter(submission__in=own)
            marking.remove_comment(get_object_or_404(comments, pk=_number(form.get("id"))), author)
            return "The comment is removed.", ""
        case "answer":
            asked = marking.requests_for(author).filter(submission__in=own)
            marking.answer_request(
                get_object_or_404(asked, pk=_number(form.get("id"))), author, text
            )
            return "The answer is sent.", ""
        case "regrade":
            regrade(own.filter(attempt=_number(form.get("attempt"))))
            return "It will be graded again.", ""
    raise Refusal("invalid", "The form did not say what to do.")


def _points(text: str | None) -> float:
    try:
        return float(text or "")
    except ValueError:
        raise Refusal("invalid", "Give the points as a number, such as 7.5 or -2.") from None


def _number(text: str | None) -> int:
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 10 else 0


def _show(
    request: HttpRequest, assignment: Assignment, student: User, refusal: Refusal | None = None
) -> HttpResponse:
    user, standing = viewer(request), standing_of(assignment, student)
    attempts = list(assignment.submissions.filter(student=student).order_by("-attempt"))
    asked_for = (each for each in attempts if each.attempt == _number(request.GET.get("attempt")))
    counted = (each for each in attempts if each.pk == standing.submission)
    shown = next(asked_for, None) or next(counted, None) or next(iter(attempts), None)
    result = disclosure.result_for(user, shown) if shown else None
    comments = list(shown.comments.select_related("author")) if shown else []
    cells = GradeCell.objects.filter(assignment=assignment, identity__user=student)
    context = {
        "assignment": assignment,
        "student": student,
        "standing": standing,
        "terms": terms_for(assignment, student),
        "attempts": attempts,
        "shown": shown,
        "result": result,
        "fault": disclosure.fault_for(user, shown) if shown else "",
        "listings": list(_listings(shown, result, comments)) if shown else [],
        "comments": comments,
        "commenting": (request.GET.get("file", ""), _number(request.GET.get("line"))),
        "requests": marking.requests_for(user).filter(submission__in=attempts),
        "changes": student.changes.filter(assignment=assignment).select_related("author"),
        "kept": cells.exclude(kept="").select_related("identity__platform"),
        "refusal": refusal,
        **_neighbours(students(request), assignment, student),
    }
    status = refusal.status if refusal else 200
    return render(request, "pages/teaching/marking.html", context, status=status)


def _neighbours(listed: QuerySet[User], assignment: Assignment, student: User) -> dict[str, object]:
    """The students before and after, among those who have submitted."""
    sent = listed.filter(Exists(assignment.submissions.filter(student=OuterRef("pk"))))
    return {
        "previous": sent.filter(username__lt=student.username).last(),
        "next": sent.filter(username__gt=student.username).first(),
    }


def _listings(
    submission: Submission, result: Mapping[str, Any] | None, comments: Sequence[Comment]
) -> Iterator[Listing]:
    findings, remarks = defaultdict(list), defaultdict(list)
    for finding in result["findings"] if result else ():
        findings[finding.get("file"), finding.get("line")].append(finding)
    for comment in comments:
        remarks[comment.file, comment.line].append(comment)
    files, room = marking.files_of(submission), MAX_LINES
    for name in sorted(files.files, key=lambda name: (name != files.main, name)):
        whole = split_lines(files.files[name].removesuffix("\n"))
        rows = highlight(name, [display_line(each) for each in whole[:room]])
        lines = [
            Line(number, tokens, findings[name, number], remarks[name, number])
            for number, tokens in enumerate(rows, 1)
        ]
        yield Listing(name, lines, len(whole) - len(lines))
        if not (room := room - len(lines)):
            return


@page("staff")
def requests(request: HttpRequest) -> HttpResponse:
    found = marking.requests_for(viewer(request))
    answered = request.GET.get("show") == "answered"
    chosen = (
        found.exclude(answered_at=None).reverse() if answered else found.filter(answered_at=None)
    )
    context = {"listed": paginate(request, chosen), "answered": answered}
    return render(request, "pages/teaching/requests.html", context)
