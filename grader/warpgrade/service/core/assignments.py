"""Saving assignments, publishing the course's exercises, and each student's terms."""

import logging
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.text import slugify

from warpgrade import __version__
from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.course import open_course
from warpgrade.service.core import accounts, signals
from warpgrade.service.core.grading import regrade
from warpgrade.service.core.models import Assignment, Edition, Extension, User

log = logging.getLogger(__name__)
_reported: set[str] = set()


@dataclass(frozen=True)
class Terms:
    """One student's deadline and attempts for one assignment, with any extension applied."""

    deadline: datetime | None
    attempt_limit: int | None
    attempts_used: int

    @property
    def attempts_left(self) -> int | None:
        limit = self.attempt_limit
        return None if limit is None else max(limit - self.attempts_used, 0)


def terms_for(assignment: Assignment, student: User) -> Terms:
    deadline, limit = assignment.deadline, assignment.attempt_limit
    if extension := Extension.objects.filter(assignment=assignment, student=student).first():
        deadline = deadline and max(deadline, extension.deadline or deadline)
        limit = limit and limit + extension.extra_attempts
    return Terms(deadline, limit, assignment.submissions.filter(student=student).count())


def assignments_for(user: User) -> QuerySet[Assignment]:
    if user.is_instructor:
        return Assignment.objects.all()
    opened = Q(opens_at=None) | Q(opens_at__lte=timezone.now())
    return Assignment.objects.filter(opened, published=True)


@transaction.atomic
def save_assignment(assignment: Assignment) -> None:
    """Use this instead of `save`: it also updates the scores. Raises `ValidationError`."""
    before = Assignment.objects.select_for_update(no_key=True).filter(pk=assignment.pk).first()
    assignment.full_clean()
    assignment.save()
    if before is None:
        return
    submissions = assignment.submissions.all()
    students = []
    if before.counts != assignment.counts or before.basis != assignment.basis:
        # Lock students before submissions, as `record_score` does, to avoid a deadlock.
        ids = submissions.values_list("student", flat=True).distinct().order_by("student")
        students = [accounts.lock(student) for student in ids]
    if before.basis != assignment.basis or before.feedback != assignment.feedback:
        regrade(submissions)
    if before.basis != assignment.basis:
        submissions.update(verdict=None, score=None, max_score=None, correct=False, ratio=None)
    for student in students:
        signals.standing_changed.send(Assignment, assignment=assignment, student=student)


def publish_course() -> None:
    """Record each exercise as an `Edition`, with a practice assignment unless it is unseen."""
    known = Edition.objects.in_bulk()
    course = open_course()
    for position, name in enumerate(course.ids):
        try:
            edition = _edition(course.exercise(name), position, unseen=name in course.unseen)
        except (ExerciseError, OSError) as error:
            # Someone may be editing this exercise. The others can still be served.
            if str(error) not in _reported:
                _reported.add(str(error))
                log.warning("The exercise %s cannot be published: %s", name, error)
            continue
        if name not in known or _fields(known[name]) != _fields(edition):
            _publish(edition)
    if gone := set(known) - set(course.ids):
        Edition.objects.filter(pk__in=gone).delete()


def _edition(exercise: Exercise, position: int, *, unseen: bool) -> Edition:
    exercise.require_grading_files()
    return Edition(
        exercise=exercise.id,
        title=exercise.spec.title,
        max_score=round(exercise.spec.max_score, 6),
        minimal=exercise.spec.feedback == "minimal",
        position=position,
        unseen=unseen,
        digest=exercise.digest(),
        grader=__version__,
    )


def _fields(edition: Edition) -> tuple[object, ...]:
    return edition.digest, edition.grader, edition.position, edition.unseen


@transaction.atomic
def _publish(edition: Edition) -> None:
    edition.save()
    practice = Assignment.objects.filter(practice=True, exercise=edition.exercise)
    if edition.unseen:
        practice.update(published=False)
    elif not practice.exists():
        Assignment.objects.get_or_create(
            slug=slugify(edition.exercise),
            defaults={"title": edition.title[:200], "exercise": edition.exercise, "practice": True},
        )
