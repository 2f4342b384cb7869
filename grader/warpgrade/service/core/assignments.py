"""Saving assignments and extensions, and publishing the course's exercises."""

import logging
from datetime import UTC, datetime

from django.db import transaction
from django.utils.text import slugify

from warpgrade import __version__
from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.course import open_course
from warpgrade.service.core import accounts, changes, lateness, signals
from warpgrade.service.core.grading import regrade
from warpgrade.service.core.models import Assignment, Change, Edition, User
from warpgrade.service.core.reach import assignments_for
from warpgrade.service.core.terms import Terms, terms_for
from warpgrade.text import counted

__all__ = ["Terms", "assignments_for", "extend", "publish_course", "save_assignment", "terms_for"]

_LATE_TERMS = ("deadline", "grace_minutes", "late_penalty", "slip_days", "cutoff")

log = logging.getLogger(__name__)
_reported: set[str] = set()


@transaction.atomic
def save_assignment(assignment: Assignment, author: User | None = None) -> None:
    """Use this instead of `save`: it also updates the scores. Raises `ValidationError`."""
    before = Assignment.objects.select_for_update(no_key=True).filter(pk=assignment.pk).first()
    assignment.full_clean()
    assignment.save()
    if before is None:
        return

    def changed(*names: str) -> bool:
        return any(getattr(before, name) != getattr(assignment, name) for name in names)

    submissions = assignment.submissions.all()
    students = []
    if changed("counts", "basis", *_LATE_TERMS):
        # Lock students before submissions, as `record_score` does, to avoid a deadlock.
        ids = submissions.values_list("student", flat=True).distinct().order_by("student")
        students = [accounts.lock(student) for student in ids]
    if changed("basis", "feedback"):
        regrade(submissions)
    if changed("basis"):
        withdrawn = dict.fromkeys(("verdict", "raw_score", "score", "max_score", "ratio"))
        submissions.update(correct=False, **withdrawn)
    if changed(*_LATE_TERMS):
        _settle_late_work(assignment, author)
    if changed("counts", "basis"):
        for student in students:
            signals.standing_changed.send(Assignment, assignment=assignment, student=student)


def _settle_late_work(assignment: Assignment, author: User | None) -> None:
    late = assignment.submissions.filter(days_late__gt=0)
    if assignment.deadline:
        late |= assignment.submissions.filter(submitted_at__gt=assignment.deadline)
    for student in late.values_list("student", flat=True).distinct().order_by("student"):
        lateness.settle(student, author)


@transaction.atomic
def extend(
    assignment: Assignment,
    student: User,
    author: User,
    deadline: datetime | None = None,
    extra_attempts: int = 0,
) -> None:
    """Replace the student's extension, or with no terms remove it. It also covers earlier work."""
    given = [f"Until {deadline.astimezone(UTC):%Y-%m-%d %H:%M} UTC."] if deadline else []
    given += [f"{counted(extra_attempts, 'extra attempt')}."] if extra_attempts else []
    text = " ".join(given) or "Removed."
    with changes.logged(assignment, student, author, Change.Action.EXTEND, text):
        if given:
            terms = {"deadline": deadline, "extra_attempts": extra_attempts}
            assignment.extensions.update_or_create(student=student, defaults=terms)
        else:
            assignment.extensions.filter(student=student).delete()
    lateness.settle(student.pk, author)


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
