"""Routes for the course's exercises and assignments, with extensions and regrading.

An exercise's routes expose only the files that a student's own copy would have.
"""

from datetime import datetime
from typing import Annotated, Literal

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status

from warpgrade.exercise import catalogue
from warpgrade.exercise.course import open_course
from warpgrade.exercise.lessons import lesson_in
from warpgrade.files import text_of
from warpgrade.judge.offered import suggested_starters
from warpgrade.service.api import base
from warpgrade.service.assessments.sittings import may_read
from warpgrade.service.core import accounts, disclosure, lateness, models
from warpgrade.service.core.assignments import extend, save_assignment
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.grading import regrade
from warpgrade.service.core.models import Edition
from warpgrade.service.core.models.assignments import MAX_ATTEMPTS, MAX_GRACE_MINUTES
from warpgrade.service.core.reach import assignments_for, students_for
from warpgrade.service.pages.rendering import figure_response, find_figure

exercises_router = Router(auth=base.MEMBERS, tags=["exercises"])
assignments_router = Router(auth=base.INSTRUCTORS, tags=["assignments"])


class Exercise(Schema):
    id: str
    title: str
    max_score: float
    hash: str = Field(description="As in a result's `hashes`.")


class Task(Exercise):
    lesson: str = Field(description="Markdown, in the language of `starter`.")
    lessons: dict[str, str] = Field(description="By language, as `starters` is.")
    starter: str
    starters: dict[str, str] = Field(description="By language, such as `numba` or `cuda`.")


@exercises_router.get("/exercises", response=base.responses({200: list[Exercise]}))
def list_exercises(request: HttpRequest) -> list[dict[str, object]]:
    return [_summary(edition) for edition in _visible_editions(request)]


@exercises_router.get("/exercises/{id}", response=base.responses({200: Task}))
def get_exercise(request: HttpRequest, id: base.Name) -> dict[str, object]:
    edition = get_object_or_404(_visible_editions(request), pk=id)
    return _task(edition, open_course().exercise(id))


def _task(edition: Edition, exercise: catalogue.Exercise) -> dict[str, object]:
    starters = {name: starter.text() for name, starter in suggested_starters(exercise).items()}
    text = text_of(exercise.lesson)
    texts = {
        "lesson": lesson_in(next(iter(starters), None), text),
        "starter": text_of(exercise.starter),
    }
    lessons = {name: lesson_in(name, text) for name in starters}
    return _summary(edition) | texts | {"starters": starters, "lessons": lessons}


def _visible_editions(request: HttpRequest) -> QuerySet[Edition]:
    user, editions = base.caller(request), Edition.objects.all()
    if user.token and user.token.assignment_ids is not None:
        editions = editions.filter(pk__in=assignments_for(user).values("exercise"))
    return editions if user.teaches else editions.filter(unseen=False)


def _summary(edition: Edition) -> dict[str, object]:
    return {
        "id": edition.exercise,
        "title": edition.title,
        "max_score": edition.max_score,
        "hash": edition.digest,
    }


class Assignment(Schema):
    slug: str
    title: str
    exercise: str
    practice: bool
    published: bool
    opens_at: datetime | None
    deadline: datetime | None
    grace_minutes: int
    late_penalty: float | None = Field(description="Percent of the full marks, for each day begun.")
    slip_days: int = Field(description="How many of their own a student may spend on it.")
    cutoff: datetime | None
    attempt_limit: int | None
    counts: str
    basis: str
    feedback: str
    seeds: str


class AssignmentChange(base.Body):
    title: base.Label = ""
    published: bool = True
    opens_at: base.Timestamp | None = None
    deadline: base.Timestamp | None = None
    grace_minutes: Annotated[int, Field(ge=0, le=MAX_GRACE_MINUTES)] = 0
    late_penalty: Annotated[float, Field(ge=0, le=100)] | None = None
    slip_days: base.SlipDays = 0
    cutoff: base.Timestamp | None = None
    attempt_limit: Annotated[int, Field(ge=1, le=MAX_ATTEMPTS)] | None = None
    counts: Literal["best", "last"] = "best"
    basis: Literal["modelled", "measured"] = "modelled"
    feedback: Literal["full", "minimal"] = "full"
    seeds: Literal["submission", "student", "assignment"] = "submission"


class NewAssignment(AssignmentChange):
    slug: base.Slug
    exercise: base.Name


class Extension(base.Body):
    student: base.Name
    deadline: base.Timestamp | None = None
    extra_attempts: Annotated[int, Field(ge=0, le=MAX_ATTEMPTS)] = 0


class GivenExtension(Schema):
    student: str = Field(alias="student.username")
    deadline: datetime | None
    extra_attempts: int


class AssignmentTask(Task):
    hints: list[str] = Field(description="None where feedback is minimal.")


class Policy(base.Body):
    slip_days: base.SlipDays = Field(description="Each student's, for the whole course.")


class Regrading(Schema):
    queued: int


def find_assignment(request: HttpRequest, slug: str) -> models.Assignment:
    if found := assignments_for(base.caller(request)).filter(slug=slug).first():
        return found
    raise Refusal("not-found", f'There is no open assignment "{slug}".')


@assignments_router.get(
    "/assignments", auth=base.MEMBERS, response=base.responses({200: list[Assignment]})
)
def list_assignments(request: HttpRequest) -> QuerySet[models.Assignment]:
    return assignments_for(base.caller(request))


@assignments_router.get(
    "/assignments/{slug}", auth=base.MEMBERS, response=base.responses({200: Assignment})
)
def get_assignment(request: HttpRequest, slug: base.Slug) -> models.Assignment:
    return find_assignment(request, slug)


@assignments_router.get(
    "/assignments/{slug}/task", auth=base.MEMBERS, response=base.responses({200: AssignmentTask})
)
def get_task(request: HttpRequest, slug: base.Slug) -> dict[str, object]:
    """Its lesson, starters and hints. A problem of an assessment is given only in a sitting."""
    assignment, user = _readable(request, slug), base.caller(request)
    edition = get_object_or_404(Edition, pk=assignment.exercise)
    exercise = open_course().exercise(assignment.exercise)
    is_full = disclosure.feedback_for(assignment, user) == exercise.spec.feedback == "full"
    return _task(edition, exercise) | {"hints": list(exercise.spec.hints) if is_full else []}


@assignments_router.get(
    "/assignments/{slug}/figures/{path:name}",
    auth=base.MEMBERS,
    response=base.responses({}),
    openapi_extra=base.non_json_response("*/*"),
)
def get_figure(request: HttpRequest, slug: base.Slug, name: base.Name) -> HttpResponse:
    """A picture or a file of its lesson, by the path that the lesson gives."""
    exercise = open_course().exercise(_readable(request, slug).exercise)
    if not (path := find_figure(exercise, name)):
        raise Refusal("not-found", "The lesson has no such file.")
    return figure_response(path)


def _readable(request: HttpRequest, slug: str) -> models.Assignment:
    if may_read(assignment := find_assignment(request, slug), base.caller(request)):
        return assignment
    raise Refusal("not-open", "This problem is shown only while you sit its assessment.")


@assignments_router.post("/assignments", response=base.responses({201: Assignment}))
def create_assignment(request: HttpRequest, body: NewAssignment) -> Status[models.Assignment]:
    assignment = models.Assignment(**body.model_dump() | {"title": body.title or body.slug})
    save_assignment(assignment)
    return Status(201, assignment)


@assignments_router.patch("/assignments/{slug}", response=base.responses({200: Assignment}))
def change_assignment(
    request: HttpRequest, slug: base.Slug, body: AssignmentChange
) -> models.Assignment:
    """Only the fields given change. A new `basis` or `feedback` regrades every submission."""
    key = find_assignment(request, slug).pk
    with transaction.atomic():
        assignment = models.Assignment.objects.select_for_update(no_key=True).get(pk=key)
        for name, value in body.model_dump(exclude_unset=True).items():
            setattr(assignment, name, value)
        save_assignment(assignment, base.caller(request))
    return assignment


@assignments_router.post(
    "/assignments/{slug}/extensions", response=base.responses({200: Extension})
)
def extend_assignment(request: HttpRequest, slug: base.Slug, body: Extension) -> Extension:
    """It replaces any that the student had. With no deadline and no attempts, it removes theirs."""
    assignment, student = find_assignment(request, slug), accounts.get_or_create(body.student)
    extend(assignment, student, base.caller(request), body.deadline, body.extra_attempts)
    return body


@assignments_router.get(
    "/assignments/{slug}/extensions",
    auth=base.STAFF,
    response=base.responses({200: list[GivenExtension]}),
)
def list_extensions(request: HttpRequest, slug: base.Slug) -> QuerySet[models.Extension]:
    given = find_assignment(request, slug).extensions.select_related("student")
    own = given.filter(student__in=students_for(base.caller(request)))
    return own.order_by("student__username")


@assignments_router.post("/assignments/{slug}/regrade", response=base.responses({202: Regrading}))
def regrade_assignment(
    request: HttpRequest, slug: base.Slug, only_held: bool = False
) -> Status[object]:
    submissions = find_assignment(request, slug).submissions.all()
    chosen = submissions.filter(status=models.Status.HELD) if only_held else submissions
    return Status(202, {"queued": regrade(chosen)})


@assignments_router.get("/policy", auth=base.MEMBERS, response=base.responses({200: Policy}))
def get_policy(request: HttpRequest) -> Policy:
    return Policy(slip_days=models.CoursePolicy.current().slip_days)


@assignments_router.put("/policy", response=base.responses({200: Policy}))
def set_policy(request: HttpRequest, body: Policy) -> Policy:
    """It applies to work that has been submitted too."""
    lateness.set_slip_days(body.slip_days, base.caller(request))
    return body
