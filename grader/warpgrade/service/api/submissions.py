"""Routes for submitting, and for fetching results."""

from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from ninja import Field, File, Form, Header, Query, Router, Schema, Status
from ninja.files import UploadedFile

from warpgrade.service.api.base import (
    MEMBERS,
    STAFF,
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
from warpgrade.service.core.grading import regrade
from warpgrade.service.core.reach import students_for

submissions_router = Router(auth=MEMBERS, tags=["submissions"])

State = Literal["queued", "running", "graded", "held"]
View = Literal["staff", "student"]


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
    score: float | None = Field(
        description="After any late penalty. During a regrade, the earlier one."
    )
    max_score: float | None
    raw_score: float | None = Field(description="The grader's, as in the result.")
    penalty: float
    days_late: int
    slip_days: int = Field(description="How many of those days are free.")
    late_reason: str
    fault: str = Field(description="Why it is held. Empty but for staff.")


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
    wanted = {"assignment__slug": search.assignment, "status": search.status}
    found = disclosure.submissions_for(caller(request)).order_by("-submitted_at", "pk")
    found = found.filter(**{name: value for name, value in wanted.items() if value})
    if search.student:
        found = found.filter(student=accounts.find(search.student))
    page = found[search.offset : search.offset + search.limit]
    return [_serialize(request, each) for each in page]


@submissions_router.get("/submissions/{id}", response=responses({200: Submission}))
def get_submission(request: HttpRequest, id: UUID) -> dict[str, object]:
    return _serialize(request, find_submission(request, id))


@submissions_router.get("/submissions/{id}/result", response=responses({200: dict[str, Any]}))
def get_result(request: HttpRequest, id: UUID, view: View | None = None) -> dict[str, Any]:
    """What `warpgrade grade --format json` prints. For a student, `seed` may be null.

    Staff get a minimal-feedback result in full. The exception is work that they sent themselves,
    as a program that forwards results to students does. `view` chooses.
    """
    submission, user = find_submission(request, id), caller(request)
    redacted = view == "student" if view else submission.sender_id == user.pk
    if result := disclosure.result_for(user, submission, redacted=redacted):
        return result
    raise _not_ready(submission)


@submissions_router.get(
    "/submissions/{id}/report", response=responses({}), openapi_extra=non_json_response("text/html")
)
def get_report(request: HttpRequest, id: UUID, view: View | None = None) -> HttpResponse:
    """Staff get a minimal-feedback report in full, unless they ask for the student's `view`."""
    submission = find_submission(request, id)
    if report := disclosure.report_for(caller(request), submission, redacted=view == "student"):
        return HttpResponse(report, headers={"Content-Security-Policy": disclosure.REPORT_POLICY})
    raise _not_ready(submission)


@submissions_router.get(
    "/submissions/{id}/source",
    response=responses({}),
    openapi_extra=non_json_response("application/octet-stream"),
)
def get_source(request: HttpRequest, id: UUID) -> HttpResponse:
    submission = find_submission(request, id)
    content = bytes(submission.source.content)
    headers = {"Content-Disposition": content_disposition_header(True, submission.filename)}
    return HttpResponse(content, "application/octet-stream", headers=headers)


@submissions_router.post(
    "/submissions/{id}/regrade", auth=STAFF, response=responses({202: Submission})
)
def regrade_submission(request: HttpRequest, id: UUID) -> Status[dict[str, object]]:
    """With the same seed. This is also how a held submission is released."""
    regrade(models.Submission.objects.filter(pk=find_submission(request, id).pk))
    return Status(202, _serialize(request, find_submission(request, id)))


def _student(sender: models.User, named: str | None) -> models.User:
    """The student that a submission belongs to: the sender, or the one that the sender named."""
    known = accounts.find(named) if named else None
    if sender.is_person and (named is None or known == sender):
        return sender
    if sender.is_person and not sender.is_instructor:
        raise Refusal("forbidden", "Only an instructor or a platform can submit for another.")
    if named is None:
        raise Refusal("invalid", "student: a platform must say whose submission this is.")
    is_limited = sender.token and sender.token.limits_students
    if is_limited and not (known and students_for(sender).contains(known)):
        raise Refusal("forbidden", f'"{named}" is not among the students of this token.')
    return accounts.get_or_create(named)


def find_submission(request: HttpRequest, key: UUID) -> models.Submission:
    if found := disclosure.submissions_for(caller(request)).filter(pk=key).first():
        return found
    raise Refusal("not-found", "There is no such submission.")


def _not_ready(submission: models.Submission) -> Refusal:
    return Refusal("not-ready", f"There is no result yet: the submission is {submission.status}.")


def _serialize(request: HttpRequest, submission: models.Submission) -> dict[str, object]:
    plain = ("id", "attempt", "submitted_at", "filename", "status", "round", "score", "max_score")
    late = ("raw_score", "penalty", "days_late", "slip_days", "late_reason")
    return {name: getattr(submission, name) for name in (*plain, *late)} | {
        "assignment": submission.assignment.slug,
        "exercise": submission.assignment.exercise,
        "student": submission.student.username,
        "fault": disclosure.fault_for(caller(request), submission),
    }
