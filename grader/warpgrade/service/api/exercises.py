"""The course's exercises: only what a student's own copy would hold."""

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema

from warpgrade.errors import ExerciseError
from warpgrade.exercise.course import open_course
from warpgrade.files import decode_text
from warpgrade.service.api.access import MEMBERS, caller
from warpgrade.service.api.shapes import Name, answers
from warpgrade.service.core.models import Edition
from warpgrade.service.core.refusals import Refusal

router = Router(auth=MEMBERS, tags=["exercises"])


class Exercise(Schema):
    id: str
    title: str
    max_score: float
    hash: str = Field(description="As in a result's `hashes`.")


class Task(Exercise):
    lesson: str = Field(description="Markdown.")
    starter: str


@router.get("/exercises", response=answers({200: list[Exercise]}))
def list_exercises(request: HttpRequest) -> list[dict[str, object]]:
    return [_summary(edition) for edition in _visible(request)]


@router.get("/exercises/{id}", response=answers({200: Task}))
def get_exercise(request: HttpRequest, id: Name) -> dict[str, object]:
    edition = get_object_or_404(_visible(request), pk=id)
    try:
        exercise = open_course().exercise(id)
    except ExerciseError:
        raise Refusal("unavailable", "This exercise cannot be read just now.") from None
    files = {"lesson": exercise.lesson, "starter": exercise.starter}
    texts = {
        name: decode_text(path.read_bytes()) if path.is_file() else ""
        for name, path in files.items()
    }
    return _summary(edition) | texts


def _visible(request: HttpRequest) -> QuerySet[Edition]:
    editions = Edition.objects.all()
    return editions if caller(request).is_instructor else editions.filter(unseen=False)


def _summary(edition: Edition) -> dict[str, object]:
    return {
        "id": edition.exercise,
        "title": edition.title,
        "max_score": edition.max_score,
        "hash": edition.digest,
    }
