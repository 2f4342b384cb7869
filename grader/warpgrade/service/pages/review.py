"""What a student sees of late terms and of marking, and their request for a regrade."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from warpgrade.service.core import disclosure, marking
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.gradebook import Standing, standing_of
from warpgrade.service.core.models import Assignment, Comment, RegradeRequest, Submission, User
from warpgrade.service.core.terms import Terms, days_late, terms_for
from warpgrade.service.pages.access import WRITE, page, viewer


@dataclass(frozen=True)
class Position:
    """Where a student stands on an assignment at this moment."""

    terms: Terms
    standing: Standing
    days_late: int
    """What a submission would be, if it were sent now."""
    is_closed: bool
    is_withheld: bool
    """Whether this is practice with minimal feedback, since its exercise is being examined."""
    commented: list[Submission]


@dataclass(frozen=True)
class Review:
    standing: Standing
    comments: list[Comment]
    requests: list[RegradeRequest]
    may_request: bool


def partials(request: HttpRequest) -> dict[str, object]:
    """A context processor, so that any page can include the templates of `pages/review/`."""
    functions = {"position_on": _position_on, "review_of": _review_of}
    return {**functions, "feedback_for": disclosure.feedback_for}


def _position_on(assignment: Assignment, student: User) -> Position:
    terms, now = terms_for(assignment, student), timezone.now()
    commented = assignment.submissions.filter(student=student, comments__isnull=False)
    return Position(
        terms,
        standing_of(assignment, student),
        0 if student.teaches else days_late(assignment, terms.deadline, now),
        terms.closes_at is not None and now > terms.closes_at,
        disclosure.feedback_for(assignment, student) != assignment.feedback,
        list(commented.distinct().order_by("attempt")),
    )


def _review_of(submission: Submission) -> Review:
    requests = list(submission.regrade_requests.select_related("answered_by"))
    is_marked = submission.score is not None and not submission.assignment.practice
    return Review(
        standing_of(submission.assignment, submission.student),
        list(submission.comments.select_related("author")),
        requests,
        is_marked and all(each.answered_at for each in requests),
    )


@page("members", WRITE)
def request_regrade(request: HttpRequest, id: UUID) -> HttpResponse:
    submission = get_object_or_404(disclosure.submissions_for(viewer(request)), pk=id)
    text = request.POST.get("text", "")
    try:
        marking.request_regrade(submission, viewer(request), text)
    except Refusal as refusal:
        context = {"submission": submission, "reason": str(refusal), "text": text}
        return render(request, "pages/review/request.html", context, status=refusal.status)
    messages.success(request, "Your request has been sent. The answer will be on this page.")
    return redirect("submission", id)
