"""Routes for what the workspace does: Runs, each line's cost, and comparing two attempts."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Router, Schema, Status
from ninja.files import UploadedFile

from warpgrade.errors import ExerciseError
from warpgrade.service.api.base import MEMBERS, Slug, caller, non_json_response, responses
from warpgrade.service.api.course import find_assignment
from warpgrade.service.core import disclosure
from warpgrade.service.core.errors import Refusal
from warpgrade.service.workspace import models, profiles, runs
from warpgrade.service.workspace.comparison import Comparison, compare
from warpgrade.service.workspace.profiles import Profile

workspace_router = Router(auth=MEMBERS, tags=["workspace"])


class NewRun(Schema):
    assignment: Slug


class Run(Schema):
    id: UUID
    assignment: str
    student: str
    started_at: datetime
    filename: str
    status: Literal["queued", "running", "done", "failed"]
    result: dict[str, Any] | None = Field(
        description="Of the samples alone. It counts for nothing."
    )
    profile: Profile | None
    fault: str = Field(description="Why the grader failed. Empty but for staff.")


@workspace_router.post("/runs", response=responses({202: Run}))
def start_run(request: HttpRequest, form: Form[NewRun], file: File[UploadedFile]) -> Status[Run]:
    """Try a file on the sample tests. It costs no attempt."""
    assignment = find_assignment(request, form.assignment)
    run = runs.start_run(assignment, caller(request), file.name or "", file.read())
    return Status(202, _serialize(request, run))


@workspace_router.get("/runs/{id}", response=responses({200: Run}))
def get_run(request: HttpRequest, id: UUID) -> Run:
    return _serialize(request, get_object_or_404(runs.runs_for(caller(request)), pk=id))


@workspace_router.get(
    "/runs/{id}/report", response=responses({}), openapi_extra=non_json_response("text/html")
)
def get_run_report(request: HttpRequest, id: UUID) -> HttpResponse:
    user = caller(request)
    report = runs.report_for(user, get_object_or_404(runs.runs_for(user), pk=id))
    return HttpResponse(report, headers={"Content-Security-Policy": disclosure.REPORT_POLICY})


@workspace_router.get("/submissions/{id}/profile", response=responses({200: Profile | None}))
def get_profile(request: HttpRequest, id: UUID) -> Profile | None:
    """The counters and each line's cost. Null unless the answer is right and feedback is full."""
    user = caller(request)
    return profiles.profile_for(user, get_object_or_404(disclosure.submissions_for(user), pk=id))


@workspace_router.get("/submissions/{id}/comparison", response=responses({200: Comparison}))
def compare_submissions(request: HttpRequest, id: UUID, before: UUID | None = None) -> Comparison:
    """Compare it with the attempt `before`, or else with the student's previous one."""
    user = caller(request)
    try:
        return compare(user, get_object_or_404(disclosure.submissions_for(user), pk=id), before)
    except ExerciseError:
        raise Refusal("unavailable", "This exercise cannot be read just now.") from None


def _serialize(request: HttpRequest, run: models.Run) -> Run:
    user = caller(request)
    plain = ("id", "started_at", "filename", "status")
    return Run(
        **{name: getattr(run, name) for name in plain},
        assignment=run.assignment.slug,
        student=run.student.username,
        result=runs.result_for(user, run),
        profile=runs.profile_for(user, run),
        fault=runs.fault_for(user, run),
    )
