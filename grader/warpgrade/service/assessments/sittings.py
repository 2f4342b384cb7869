"""Sittings: who may start an exam, read its problems and submit to them, and how they scored."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from django.db import transaction
from django.db.models import F, QuerySet
from django.dispatch import receiver
from django.utils import timezone

from warpgrade.service.assessments.models import Allowance, Certificate, Exam, Problem, Sitting
from warpgrade.service.core import accounts, signals
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.models import Assignment, Edition, Role, Status, Submission, User
from warpgrade.service.core.models import Mark as StaffMark

MAX_EXTRA_MINUTES = 366 * 24 * 60
_ROUNDING = 1e-9


def allowance_of(exam: Exam, student: User) -> Allowance:
    found = Allowance.objects.filter(exam=exam, student=student).first()
    return found or Allowance(exam=exam, student=student)


def latest_sitting(exam: Exam, student: User) -> Sitting | None:
    return student.sittings.filter(exam=exam).select_related("exam").last()


def is_running(sitting: Sitting, now: datetime) -> bool:
    if now < sitting.started_at:
        return False
    return now <= sitting.ends_at if sitting.ends_at else sitting.exam.is_open


def why_cannot_start(exam: Exam, student: User) -> str:
    """The reason that the student cannot start the exam, or an empty string if they can."""
    latest = latest_sitting(exam, student)
    if student.role != Role.STUDENT:
        return "Only a student can sit an assessment."
    if latest and latest.number >= allowance_of(exam, student).sittings:
        return "You have sat this assessment. Your instructor can allow a retake."
    return "" if exam.is_open else "This assessment is closed. Your instructor opens it."


@transaction.atomic
def start(exam: Exam, student: User) -> Sitting:
    """If the student already has a sitting running, return that."""
    accounts.lock(student.pk)
    now, latest = timezone.now(), latest_sitting(exam, student)
    if latest and is_running(latest, now):
        return latest
    if reason := why_cannot_start(exam, student):
        raise Refusal("not-open", reason)
    extra = allowance_of(exam, student).extra_minutes
    sitting = Sitting.objects.create(
        exam=exam,
        student=student,
        number=latest.number + 1 if latest else 1,
        pass_mark=exam.pass_mark,
        started_at=now,
        ends_at=now + timedelta(minutes=exam.minutes + extra) if exam.minutes else None,
    )
    sitting.problems.set(exam.problems.filter(current=True))
    return sitting


@transaction.atomic
def give_extra_time(exam: Exam, student: User, minutes: int) -> None:
    """Set the student's total extra minutes. The latest sitting's end moves, even if it is past."""
    allowance = _locked_allowance(exam, student)
    change = timedelta(minutes=minutes - allowance.extra_minutes)
    allowance.extra_minutes = minutes
    allowance.save()
    latest = latest_sitting(exam, student)
    # If a retake has been allowed, the extra time goes to it, and the old sitting is not reopened.
    if latest and (latest.number >= allowance.sittings or is_running(latest, timezone.now())):
        Sitting.objects.filter(pk=latest.pk).update(ends_at=F("ends_at") + change)


@transaction.atomic
def allow_retake(exam: Exam, student: User) -> None:
    allowance, latest = _locked_allowance(exam, student), latest_sitting(exam, student)
    now = timezone.now()
    if latest is None:
        raise Refusal("conflict", f"{student} has not started this assessment.")
    if latest.ends_at is None:
        Sitting.objects.filter(pk=latest.pk).update(ends_at=now)
    elif is_running(latest, now):
        raise Refusal("conflict", f"{student} is still sitting this assessment.")
    allowance.sittings = latest.number + 1
    allowance.save()


def problem_of(assignment: Assignment) -> Problem | None:
    return Problem.objects.select_related("exam").filter(assignment=assignment).first()


def may_read(assignment: Assignment, user: User) -> bool:
    """Whether the user may see the assignment's lesson and starter at this moment."""
    if user.teaches:
        return True
    if problem := problem_of(assignment):
        return not _why_cannot_work(problem, user, timezone.now())
    return Edition.objects.filter(pk=assignment.exercise, unseen=False).exists()


@receiver(signals.accepting)
def _require_running_sitting(
    assignment: Assignment, student: User, now: datetime, **_: object
) -> None:
    problem = problem_of(assignment)
    if problem and (reason := _why_cannot_work(problem, student, now)):
        raise Refusal("not-open", reason)


@receiver(signals.asking_if_examined)
def _is_examined(student: User, exercise: str, **_: object) -> bool:
    own = student.sittings.filter(problems__assignment__exercise=exercise).select_related("exam")
    return any(is_running(sitting, timezone.now()) for sitting in own)


def _why_cannot_work(problem: Problem, student: User, now: datetime) -> str:
    sitting = latest_sitting(problem.exam, student)
    if sitting is None or not sitting.problems.contains(problem):
        return f'This is a problem of "{problem.exam.title}". Start that on its page first.'
    if is_running(sitting, now):
        return ""
    if sitting.ends_at is None:
        return "This assessment has been closed."
    return f"Your time ended at {sitting.ends_at:%Y-%m-%d %H:%M:%S %Z}."


def _locked_allowance(exam: Exam, student: User) -> Allowance:
    accounts.lock(student.pk)
    if exam._state.adding:
        Exam.objects.bulk_create([exam], ignore_conflicts=True)
    return allowance_of(exam, student)


@dataclass(frozen=True)
class Mark:
    problem: Problem
    score: float | None
    """The best score in this sitting with any change by staff, scaled to the problem's points."""
    basis: str | None
    pending: int


@dataclass(frozen=True)
class Outcome:
    """The result of a sitting. It is computed from the submissions each time, and never stored."""

    sitting: Sitting
    marks: tuple[Mark, ...]
    running: bool
    certificate: Certificate | None
    """The newest certificate, which may have been revoked."""

    @property
    def score(self) -> float:
        return sum(mark.score or 0 for mark in self.marks)

    @property
    def points(self) -> float:
        return sum(mark.problem.points for mark in self.marks)

    @property
    def needed(self) -> float:
        return self.points * self.sitting.pass_mark / 100

    @property
    def reaches_pass_mark(self) -> bool:
        scored = any(mark.score is not None for mark in self.marks)
        return scored and self.score >= self.needed - _ROUNDING

    @property
    def state(self) -> Literal["passed", "revoked", "running", "waiting", "failed"]:
        """A sitting does not count as failed while a submission is queued, running or held."""
        if self.certificate:
            return "revoked" if self.certificate.revoked_at else "passed"
        if self.running:
            return "running"
        return "waiting" if any(mark.pending for mark in self.marks) else "failed"


def outcome_of(sitting: Sitting) -> Outcome:
    # The clock is read first, so that a submission made at the last moment is seen as pending.
    running = is_running(sitting, timezone.now())
    problems = sitting.problems.select_related("assignment")
    during = _period_of(sitting)
    submissions = Submission.objects.filter(student=sitting.student_id, **during("submitted_at"))
    by_staff = StaffMark.objects.filter(student=sitting.student_id, **during("made_at"))
    changed = {each.assignment_id: each for each in by_staff}
    marks = tuple(_mark(each, submissions, changed.get(each.assignment_id)) for each in problems)
    return Outcome(sitting, marks, running, sitting.certificates.last())


def _period_of(sitting: Sitting) -> Callable[[str], dict[str, datetime]]:
    """Makes the filter for a time from the start of this sitting to the start of the next.

    The sitting's end is not used, since lateness is checked once, when a submission is accepted.
    """
    following = Sitting.objects.filter(
        exam=sitting.exam_id, student=sitting.student_id, number__gt=sitting.number
    ).first()
    bounds = {"gte": sitting.started_at} | ({"lt": following.started_at} if following else {})
    return lambda field: {f"{field}__{bound}": moment for bound, moment in bounds.items()}


def _mark(problem: Problem, submissions: QuerySet[Submission], change: StaffMark | None) -> Mark:
    own = submissions.filter(assignment=problem.assignment_id)
    rows = list(own.values_list("status", "score", "max_score", "verdict__basis"))
    scored = [
        (score * problem.points / out_of if out_of else 0.0, basis)
        for _, score, out_of, basis in rows
        if score is not None
    ]
    best, basis = max(scored) if scored else (None, None)
    best = change.applied_to(best, problem.points) if change else best
    return Mark(problem, best, basis, sum(row[0] != Status.GRADED for row in rows))
