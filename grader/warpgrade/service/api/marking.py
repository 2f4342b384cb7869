"""Routes for marking by hand: marks and their log, comments on lines, and regrade requests."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status

from warpgrade.service.api import base
from warpgrade.service.api.base import Name, Number, Slug, Text, caller, responses
from warpgrade.service.api.course import find_assignment
from warpgrade.service.api.gradebook import Standing
from warpgrade.service.api.submissions import find_submission
from warpgrade.service.core import disclosure, gradebook, marking, models
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.reach import student_named, students_for

marking_router = Router(auth=base.STAFF, tags=["marking"])


class NewMark(base.Body):
    student: Name
    kind: Literal["adjust", "override", "none"] = Field(
        description="`adjust` adds `points`, `override` gives them, and `none` removes the mark."
    )
    points: float | None = None
    reason: Text = Field(description="The student sees it.")


class Change(Schema):
    id: int
    student: str = Field(alias="student.username")
    author: str | None = Field(None, alias="author.username", description="None for the grader.")
    action: str
    text: str
    before: float | None = Field(description="The score that counted.")
    after: float | None
    made_at: datetime


class NewComment(base.Body):
    text: Text
    line: Number | None = Field(None, description="With none, it is on the whole submission.")
    file: Name | None = Field(None, description="By default, the one that defines `solve`.")


class Comment(Schema):
    id: int
    author: str | None = Field(None, alias="author.username")
    file: str
    line: int | None
    text: str
    made_at: datetime


class Message(base.Body):
    text: Text


class RegradeRequest(Schema):
    id: int
    submission: UUID = Field(alias="submission_id")
    assignment: str = Field(alias="submission.assignment.slug")
    student: str = Field(alias="submission.student.username")
    text: str
    made_at: datetime
    answer: str
    answered_at: datetime | None


@marking_router.post("/assignments/{slug}/marks", response=responses({200: Standing}))
def set_mark(request: HttpRequest, slug: Slug, body: NewMark) -> gradebook.Standing:
    """It replaces any that the student had, and holds through regrades and later attempts."""
    user, assignment = caller(request), find_assignment(request, slug)
    student = student_named(user, body.student)
    if (body.kind == "none") != (body.points is None):
        raise Refusal(
            "invalid", "points: `adjust` and `override` need them, and `none` takes none."
        )
    if body.points is None:
        marking.remove_mark(assignment, student, user, body.reason)
    else:
        marking.set_mark(assignment, student, user, body.kind, body.points, body.reason)
    return gradebook.standing_of(assignment, student)


@marking_router.get("/assignments/{slug}/log", response=responses({200: list[Change]}))
def get_log(
    request: HttpRequest, slug: Slug, student: Name | None = None
) -> QuerySet[models.Change]:
    """The oldest first."""
    user, log = caller(request), find_assignment(request, slug).changes
    whose = [student_named(user, student)] if student else students_for(user)
    return log.filter(student__in=whose).select_related("student", "author")


@marking_router.get(
    "/submissions/{id}/comments", auth=base.PEOPLE, response=responses({200: list[Comment]})
)
def list_comments(request: HttpRequest, id: UUID) -> QuerySet[models.Comment]:
    return find_submission(request, id).comments.select_related("author")


@marking_router.post("/submissions/{id}/comments", response=responses({201: Comment}))
def add_comment(request: HttpRequest, id: UUID, body: NewComment) -> Status[models.Comment]:
    submission, user = find_submission(request, id), caller(request)
    return Status(201, marking.add_comment(submission, user, body.text, body.file or "", body.line))


@marking_router.delete("/comments/{id}", response=responses({204: None}))
def remove_comment(request: HttpRequest, id: Number) -> Status[None]:
    """Only its author or an instructor may."""
    user = caller(request)
    own = models.Comment.objects.filter(submission__in=disclosure.submissions_for(user))
    marking.remove_comment(get_object_or_404(own, pk=id), user)
    return Status(204, None)


@marking_router.post(
    "/submissions/{id}/regrade-requests",
    auth=base.PEOPLE,
    response=responses({201: RegradeRequest}),
)
def request_regrade(request: HttpRequest, id: UUID, body: Message) -> Status[models.RegradeRequest]:
    """A student may have one open on each assignment."""
    submission = find_submission(request, id)
    return Status(201, marking.request_regrade(submission, caller(request), body.text))


@marking_router.get(
    "/regrade-requests", auth=base.PEOPLE, response=responses({200: list[RegradeRequest]})
)
def list_regrade_requests(
    request: HttpRequest, answered: bool | None = None
) -> QuerySet[models.RegradeRequest]:
    """The oldest first. A student gets their own."""
    found = marking.requests_for(caller(request))
    return found if answered is None else found.filter(answered_at__isnull=not answered)


@marking_router.post("/regrade-requests/{id}/answer", response=responses({200: RegradeRequest}))
def answer_regrade_request(
    request: HttpRequest, id: Number, body: Message
) -> models.RegradeRequest:
    """It closes the request, and changes no score."""
    found = get_object_or_404(marking.requests_for(caller(request)), pk=id)
    marking.answer_request(found, caller(request), body.text)
    return found
