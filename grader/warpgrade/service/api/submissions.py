"""Routes for submitting, for fetching results, and for the gradebook."""

import dataclasses
from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from ninja import Field, File, Form, Header, Query, Router, Schema, Status
from ninja.files import UploadedFile

from warpgrade.service.api.base import (
    INSTRUCTORS,
    MEMBERS,
    Label,
    Name,
    Number,
    Slug,
    caller,
    non_json_response,
    responses,
)
from warpgrade.service.api.course import find_assignment
from warpgrade.service.core import accounts, disclosure, models
from warpgrade.service.core.accepting import accept
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.gradebook import gradebook_csv, gradebook_rows
from warpgrade.service.core.grading import regrade
from warpgrade.service.core.models import Assignment

submissions_router = Router(auth=MEMBERS, tags=["submissions"])
gradebook_router = Router(auth=INSTRUCTORS, tags=["gradebook"])

State = Literal["queued", "running", "graded", "held"]


class Submission(Schema):
    id: UUID
    assignment: str
    exercise: str
    student: str
    attempt: int
    submitted_at: datetime
    filename: str
    status: State
    round: int = Field(description="1, and one more for each regrade.")
    score: float | None = Field(description="During a regrade, the earlier one.")
    max_score: float | None
    fault: str = Field(description="Why it is held. Empty but for an instructor.")


class Search(Schema):
    assignment: Slug | None = None
    student: Name | None = None
    status: State | None = None
    limit: Annotated[int, Field(ge=1, le=1000)] = 100
    offset: Number = 0


# This name is published in the OpenAPI document.
class Handing(Schema):
    assignment: Slug = Field(description="Its slug. An exercise's id names it for practice.")
    student: Name | None = Field(None, description="A platform must give it; an instructor may.")


class Headers(Schema):
    key: Label = Field("", alias="Idempotency-Key")


class Limits(Schema):
    submission_bytes: int
    submissions_per_minute: int
    waiting_submissions: int
    requests_per_minute: int


@submissions_router.get("/limits", response=responses({200: Limits}))
def get_limits(request: HttpRequest) -> object:
    return settings.WARPGRADE.limits


@submissions_router.post("/submissions", response=responses({200: Submission, 202: Submission}))
def submit(
    request: HttpRequest, form: Form[Handing], file: File[UploadedFile], headers: Header[Headers]
) -> Status[dict[str, object]]:
    """202 promises a score. With a key that was used before, 200 gives the same submission."""
    sender = caller(request)
    assignment = find_assignment(request, form.assignment)
    student = _student(sender, form.student)
    name, content = file.name or "", file.read()
    accepted = accept(assignment, student, name, content, sender=sender, key=headers.key)
    return Status(202 if accepted.new else 200, _serialize(request, accepted.submission))


@submissions_router.get("/submissions", response=responses({200: list[Submission]}))
def list_submissions(request: HttpRequest, search: Query[Search]) -> list[dict[str, object]]:
    """The newest first."""
    wanted = {
        "assignment__slug": search.assignment,
        "student__username": search.student,
        "status": search.status,
    }
    found = disclosure.submissions_for(caller(request)).order_by("-submitted_at", "pk")
    found = found.filter(**{name: value for name, value in wanted.items() if value})
    page = found[search.offset : search.offset + search.limit]
    return [_serialize(request, each) for each in page]


@submissions_router.get("/submissions/{id}", response=responses({200: Submission}))
def get_submission(request: HttpRequest, id: UUID) -> dict[str, object]:
    return _serialize(request, _find(request, id))


@submissions_router.get("/submissions/{id}/result", response=responses({200: dict[str, Any]}))
def get_result(request: HttpRequest, id: UUID) -> dict[str, Any]:
    """What `warpgrade grade --format json` prints. For a student, `seed` may be null."""
    submission = _find(request, id)
    if result := disclosure.result_for(caller(request), submission):
        return result
    raise _not_ready(submission)


@submissions_router.get(
    "/submissions/{id}/report", response=responses({}), openapi_extra=non_json_response("text/html")
)
def get_report(request: HttpRequest, id: UUID) -> HttpResponse:
    submission = _find(request, id)
    if report := disclosure.report_for(caller(request), submission):
        return HttpResponse(report, headers={"Content-Security-Policy": disclosure.REPORT_POLICY})
    raise _not_ready(submission)


@submissions_router.get(
    "/submissions/{id}/source",
    response=responses({}),
    openapi_extra=non_json_response("application/octet-stream"),
)
def get_source(request: HttpRequest, id: UUID) -> HttpResponse:
    submission = _find(request, id)
    content = bytes(submission.source.content)
    headers = {"Content-Disposition": content_disposition_header(True, submission.filename)}
    return HttpResponse(content, "application/octet-stream", headers=headers)


@submissions_router.post(
    "/submissions/{id}/regrade", auth=INSTRUCTORS, response=responses({202: Submission})
)
def regrade_submission(request: HttpRequest, id: UUID) -> Status[dict[str, object]]:
    """With the same seed. This is also how a held submission is released."""
    regrade(models.Submission.objects.filter(pk=id))
    return Status(202, _serialize(request, _find(request, id)))


def _student(sender: models.User, named: str | None) -> models.User:
    """The student that a submission belongs to: the sender, or the one that the sender named."""
    if sender.is_person and named in (None, sender.username):
        return sender
    if sender.role == models.Role.STUDENT:
        raise Refusal("forbidden", "A student cannot submit for another.")
    if named is None:
        raise Refusal("invalid", "student: a platform must say whose submission this is.")
    return accounts.get_or_create(named)


def _find(request: HttpRequest, key: UUID) -> models.Submission:
    if found := disclosure.submissions_for(caller(request)).filter(pk=key).first():
        return found
    raise Refusal("not-found", "There is no such submission.")


def _not_ready(submission: models.Submission) -> Refusal:
    return Refusal("not-ready", f"There is no result yet: the submission is {submission.status}.")


def _serialize(request: HttpRequest, submission: models.Submission) -> dict[str, object]:
    plain = ("id", "attempt", "submitted_at", "filename", "status", "round", "score", "max_score")
    return {name: getattr(submission, name) for name in plain} | {
        "assignment": submission.assignment.slug,
        "exercise": submission.assignment.exercise,
        "student": submission.student.username,
        "fault": disclosure.fault_for(caller(request), submission),
    }


class Standing(Schema):
    score: float | None
    max_score: float | None
    correct: bool
    submission: UUID | None
    submitted_at: datetime | None
    attempts: int
    pending: int = Field(description="Submissions that could still change the score.")


class Row(Schema):
    student: str
    name: str
    email: str
    assignments: dict[str, Standing] = Field(description="Those that the student submitted to.")


@gradebook_router.get("/gradebook", response=responses({200: list[Row]}))
def get_gradebook(request: HttpRequest, assignment: Slug | None = None) -> list[dict[str, object]]:
    chosen = _selected_assignments(request, assignment)
    return [
        {
            "student": row.student.username,
            "name": row.student.name,
            "email": row.student.email,
            "assignments": {
                each.slug: dataclasses.asdict(standing)
                for each, standing in zip(chosen, row.standings, strict=True)
                if standing.attempts
            },
        }
        for row in gradebook_rows(chosen)
    ]


@gradebook_router.get(
    "/gradebook.csv", response=responses({}), openapi_extra=non_json_response("text/csv")
)
def get_gradebook_csv(request: HttpRequest, assignment: Slug | None = None) -> HttpResponse:
    text = gradebook_csv(_selected_assignments(request, assignment))
    return HttpResponse(text, content_type="text/csv; charset=utf-8")


def _selected_assignments(request: HttpRequest, slug: str | None) -> list[Assignment]:
    return [find_assignment(request, slug)] if slug else list(Assignment.objects.all())
