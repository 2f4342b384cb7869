"""Opening and closing exams. An `Exam` is the stored copy of an assessment in the course file."""

from django.db import transaction
from django.utils.text import slugify

from warpgrade.errors import ExerciseError
from warpgrade.exercise.course import Assessment, Course, open_course
from warpgrade.service.assessments.models import Exam, Problem
from warpgrade.service.core.assignments import save_assignment
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.models import Assignment, Edition

_SLUG_STEM_CHARACTERS = 90


def all_exams() -> dict[str, Exam]:
    """Every exam by id: first in the course's order, then those removed from the course file.

    An exam that was never opened may be an unsaved instance.
    """
    saved = Exam.objects.in_bulk()
    try:
        course = open_course()
    except ExerciseError:
        # A mistake in the course file must not stop a sitting that is under way.
        return saved
    listed = {each.id: Exam(id=each.id, **_terms(course, each)) for each in course.assessments}
    return listed | saved


@transaction.atomic
def open_exam(name: str, basis: str) -> Exam:
    """Open an exam on the course file's current terms. A new `basis` regrades its submissions."""
    course = open_course()
    assessment = next((each for each in course.assessments if each.id == name), None)
    if assessment is None:
        raise Refusal("conflict", "This assessment is no longer in the course file.")
    editions = Edition.objects.in_bulk(assessment.exercises)
    if missing := [each for each in assessment.exercises if each not in editions]:
        raise Refusal(
            "conflict",
            f"The server has not published {', '.join(missing)}. A new exercise takes up to a "
            "minute, and the server's log says what is wrong with a broken one.",
        )
    values = _terms(course, assessment) | {"basis": basis, "is_open": True}
    exam, _ = Exam.objects.update_or_create(id=name, defaults=values)
    exam.problems.update(current=False)
    for position, exercise in enumerate(assessment.exercises, 1):
        _set_problem(exam, position, editions[exercise])
    return exam


def close_exam(exam: Exam) -> None:
    """Allow no new sittings. A timed sitting runs to its end, and an untimed one stops."""
    Exam.objects.filter(pk=exam.pk).update(is_open=False)


def _terms(course: Course, assessment: Assessment) -> dict[str, object]:
    return {
        "title": assessment.title,
        "course": course.title,
        "pass_mark": assessment.pass_mark,
        "minutes": assessment.minutes,
    }


def _set_problem(exam: Exam, position: int, edition: Edition) -> None:
    known = exam.problems.filter(assignment__exercise=edition.exercise).first()
    assignment = known.assignment if known else Assignment(slug=_free_slug(exam, position))
    # Every student can list assignments, so the slug and title must not reveal the problem.
    assignment.title = f"{exam.title[:180]}, problem {position}"
    assignment.exercise, assignment.basis, assignment.published = edition.exercise, exam.basis, True
    assignment.feedback = Assignment.Feedback.MINIMAL
    save_assignment(assignment)
    values = {"exam": exam, "position": position, "points": edition.max_score, "current": True}
    Problem.objects.update_or_create(assignment=assignment, defaults=values)


def _free_slug(exam: Exam, number: int) -> str:
    stem = slugify(exam.pk)[:_SLUG_STEM_CHARACTERS] or "assessment"
    while Assignment.objects.filter(slug=f"{stem}-{number}").exists():
        number += 1
    return f"{stem}-{number}"
