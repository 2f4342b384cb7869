"""One student's terms on an assignment: deadline, late work and attempts, with any extension."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Max

from warpgrade.batch.late import DAY, LatePolicy
from warpgrade.service.core.models import Assignment, CoursePolicy, Extension, User


@dataclass(frozen=True)
class Terms:
    deadline: datetime | None
    attempt_limit: int | None
    attempts_used: int
    closes_at: datetime | None = None
    """After this, nothing is accepted."""
    slip_days: int = 0
    """How many days late the student's slip days can make free here."""

    @property
    def attempts_left(self) -> int | None:
        limit = self.attempt_limit
        return None if limit is None else max(limit - self.attempts_used, 0)


def terms_for(assignment: Assignment, student: User) -> Terms:
    extension = Extension.objects.filter(assignment=assignment, student=student).first()
    deadline = extended_deadline(assignment, extension.deadline if extension else None)
    limit = assignment.attempt_limit
    limit = limit and limit + (extension.extra_attempts if extension else 0)
    slip_days = _slip_days_for(assignment, student) if deadline and assignment.slip_days else 0
    used = assignment.submissions.filter(student=student).count()
    return Terms(deadline, limit, used, closing_time(assignment, deadline, slip_days), slip_days)


def policy_of(assignment: Assignment) -> LatePolicy:
    return LatePolicy(assignment.late_penalty or 0, assignment.grace)


def days_late(assignment: Assignment, deadline: datetime | None, moment: datetime) -> int:
    return policy_of(assignment).days_late(moment - deadline if deadline else timedelta())


def extended_deadline(assignment: Assignment, extended: datetime | None) -> datetime | None:
    return assignment.deadline and max(assignment.deadline, extended or assignment.deadline)


def closing_time(
    assignment: Assignment, deadline: datetime | None, slip_days: int
) -> datetime | None:
    """With neither a cut-off nor a penalty, late work is taken only while it is free."""
    if deadline is None:
        return None
    if assignment.cutoff:
        return max(assignment.cutoff, deadline + assignment.grace)
    if assignment.late_penalty is not None:
        return None
    return deadline + max(assignment.grace, slip_days * DAY)


def last_closing_time(assignment: Assignment) -> datetime | None:
    """When nobody can submit any more, whatever their extension and slip days."""
    extended = assignment.extensions.aggregate(latest=Max("deadline"))["latest"]
    return closing_time(assignment, extended_deadline(assignment, extended), assignment.slip_days)


def slip_days_given(student: User) -> int:
    return CoursePolicy.current().slip_days + student.extra_slip_days


def slip_days_left(student: User) -> int:
    return max(slip_days_given(student) - sum(_slip_days_spent(student).values()), 0)


def _slip_days_spent(student: User) -> dict[int, int]:
    """By assignment. A second late attempt costs only the days that the first did not."""
    spent = student.submissions.filter(slip_days__gt=0).values_list("assignment")
    return dict(spent.annotate(Max("slip_days")))


def _slip_days_for(assignment: Assignment, student: User) -> int:
    spent = _slip_days_spent(student)
    elsewhere = sum(days for key, days in spent.items() if key != assignment.pk)
    return max(min(assignment.slip_days, slip_days_given(student) - elsewhere), 0)
