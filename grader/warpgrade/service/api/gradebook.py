"""Routes for the scores that count: the gradebook, leaderboards, the class page and downloads."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from ninja import Field, Router, Schema

from warpgrade.service.api import base
from warpgrade.service.api.base import Section, Slug, caller, non_json_response, responses
from warpgrade.service.api.course import find_assignment
from warpgrade.service.assessments.sittings import problem_of
from warpgrade.service.core import archives, class_pages, disclosure, gradebook
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.models import Assignment, User
from warpgrade.service.core.people import spelt_as_known
from warpgrade.service.core.reach import in_sections, students_for

gradebook_router = Router(auth=base.STAFF, tags=["gradebook"])


class Mark(Schema):
    kind: Literal["adjust", "override"]
    points: float
    reason: str
    made_at: datetime


class Standing(Schema):
    score: float | None = Field(description="After any late penalty and any mark.")
    max_score: float | None
    correct: bool
    submission: UUID | None
    submitted_at: datetime | None
    attempts: int
    pending: int = Field(description="Submissions that could still change the score.")
    raw_score: float | None = Field(description="The grader's.")
    penalty: float
    late_reason: str
    mark: Mark | None


class Row(Schema):
    student: str
    name: str
    email: str
    section: str
    assignments: dict[str, Standing] = Field(description="Those with a submission or a mark.")


class Place(Schema):
    rank: int
    name: str
    score: float
    ratio: float | None


@gradebook_router.get("/gradebook", response=responses({200: list[Row]}))
def get_gradebook(
    request: HttpRequest, assignment: Slug | None = None, section: Section | None = None
) -> list[dict[str, object]]:
    chosen = _assignments(request, assignment)
    students = _students(request, section).prefetch_related("memberships")
    return [
        {
            "student": row.student.username,
            "name": row.student.name,
            "email": row.student.email,
            "section": "; ".join(row.student.sections),
            "assignments": {
                each.slug: standing
                for each, standing in zip(chosen, row.standings, strict=True)
                if standing.attempts or standing.mark
            },
        }
        for row in gradebook.gradebook_rows(chosen, students)
    ]


@gradebook_router.get(
    "/gradebook.csv", response=responses({}), openapi_extra=non_json_response("text/csv")
)
def get_gradebook_csv(
    request: HttpRequest, assignment: Slug | None = None, section: Section | None = None
) -> HttpResponse:
    chosen = _assignments(request, assignment)
    return base.csv_response(gradebook.gradebook_csv(chosen, _students(request, section)))


@gradebook_router.get(
    "/assignments/{slug}/scores.csv",
    response=responses({}),
    openapi_extra=non_json_response("text/csv"),
)
def get_scores_csv(
    request: HttpRequest, slug: Slug, section: Section | None = None
) -> HttpResponse:
    """With each raw score, late penalty and reason."""
    assignment = find_assignment(request, slug)
    return base.csv_response(gradebook.scores_csv(assignment, _students(request, section)))


@gradebook_router.get(
    "/assignments/{slug}/submissions.zip",
    response=responses({}),
    openapi_extra=non_json_response("application/zip"),
)
def get_submissions_zip(
    request: HttpRequest,
    slug: Slug,
    attempts: Literal["counted", "all"] = "counted",
    section: Section | None = None,
) -> FileResponse:
    """A folder for each student, and `index.csv`."""
    assignment, students = find_assignment(request, slug), _students(request, section)
    file = archives.submissions_zip(assignment, students, every=attempts == "all")
    return FileResponse(file, as_attachment=True, filename=f"{slug}.zip")


@gradebook_router.get(
    "/assignments/{slug}/class",
    response=responses({}),
    openapi_extra=non_json_response("text/html"),
)
def get_class_page(request: HttpRequest, slug: Slug) -> HttpResponse:
    """For a large class, the first request is `not-ready`, and has the page made."""
    if html := class_pages.page_for(find_assignment(request, slug), caller(request)):
        return HttpResponse(html, headers={"Content-Security-Policy": disclosure.REPORT_POLICY})
    raise Refusal("not-ready", "The page is being made.", retry_seconds=3)


@gradebook_router.get(
    "/assignments/{slug}/leaderboard", auth=base.PEOPLE, response=responses({200: list[Place]})
)
def get_leaderboard(request: HttpRequest, slug: Slug) -> list[gradebook.LeaderboardEntry]:
    """The students who chose a name for it."""
    if problem_of(assignment := find_assignment(request, slug)):
        raise Refusal("not-found", "A problem of an assessment has no leaderboard.")
    return gradebook.leaderboard(assignment)


def _assignments(request: HttpRequest, slug: str | None) -> list[Assignment]:
    return [find_assignment(request, slug)] if slug else list(Assignment.objects.all())


def _students(request: HttpRequest, section: str | None) -> QuerySet[User]:
    own = students_for(caller(request)).order_by("username")
    return own.filter(in_sections(spelt_as_known([section]))) if section else own
