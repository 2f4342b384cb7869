"""Issuing a certificate as soon as a sitting reaches its pass mark, and taking one back."""

from django.db import transaction
from django.dispatch import receiver
from django.utils import timezone

from warpgrade.service.assessments.marks import Outcome, outcome_of
from warpgrade.service.assessments.models import Certificate, Sitting
from warpgrade.service.core import accounts, signals
from warpgrade.service.core.models import Assignment, User
from warpgrade.service.core.refusals import Refusal
from warpgrade.text import counted


@receiver(signals.standing_changed)
def _award(assignment: Assignment, student: User, **_: object) -> None:
    """Once for a sitting, so that a later score never undoes a revocation."""
    for sitting in student.sittings.filter(problems__assignment=assignment, certificates=None):
        if (outcome := outcome_of(sitting)).reaches_pass_mark:
            _issue(outcome, student)


@transaction.atomic
def revoke(sitting: Sitting) -> None:
    accounts.lock(sitting.student_id)
    sitting.certificates.filter(revoked_at=None).update(revoked_at=timezone.now())


@transaction.atomic
def reissue(sitting: Sitting) -> Certificate:
    """In place of a revoked one: under the student's present name, and with a new link."""
    student, outcome = accounts.lock(sitting.student_id), outcome_of(sitting)
    if outcome.certificate and not outcome.certificate.revoked_at:
        return outcome.certificate
    if not outcome.reaches_pass_mark:
        raise Refusal("conflict", f"The scores of {student} do not reach the pass mark.")
    return _issue(outcome, student)


def _issue(outcome: Outcome, student: User) -> Certificate:
    sitting, count = outcome.sitting, len(outcome.marks)
    bases = {mark.basis for mark in outcome.marks if mark.basis}
    return Certificate.objects.create(
        sitting=sitting,
        holder=student.name or student.username,
        email=student.email,
        title=sitting.exam.title,
        course=sitting.exam.course,
        # No time is named, since that would tell who was given extra.
        criteria=(
            f"Earned at least {sitting.pass_mark:g}% of the points for "
            f"{counted(count, 'GPU programming problem')}, graded by hidden tests, "
            f"in {'a timed' if sitting.exam.minutes else 'an untimed'} assessment."
        ),
        speed=bases.pop() if len(bases) == 1 else Certificate.Speed.BOTH,
    )
