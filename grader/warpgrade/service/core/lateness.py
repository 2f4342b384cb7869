"""Late submissions: the slip days that they spend, and the penalty for the rest.

Slip days are spent in the order of submission, whatever the scores, so a regrade never moves them.
"""

from collections import Counter

from django.db import transaction

from warpgrade.service.core import accounts, changes
from warpgrade.service.core.models import Change, CoursePolicy, Submission, User
from warpgrade.service.core.terms import days_late, extended_deadline, policy_of, slip_days_given
from warpgrade.text import counted

_FIELDS = ("days_late", "slip_days", "score", "late_reason")


def charge(submission: Submission) -> None:
    """Set `score` and `late_reason` from the raw score and the days. It does not save."""
    days, free = submission.days_late, submission.slip_days
    submission.score, penalty = submission.raw_score, ""
    if submission.raw_score is not None:
        submission.score, penalty = policy_of(submission.assignment).charge(
            submission.raw_score, submission.max_score or 0, days - free
        )
    if penalty:
        reason = penalty + (f", after {counted(free, 'slip day')}" if free else "")
    else:
        reason = f"{counted(days, 'day')} late" if days else ""
        reason += f", using {counted(free, 'slip day')}" if free else ""
    submission.late_reason = reason


@transaction.atomic
def settle(student_id: int, author: User | None = None) -> None:
    """Work out all of a student's lateness again, after a change to any of the terms."""
    student = accounts.lock(student_id)
    extended = dict(student.extensions.values_list("assignment", "deadline"))
    given, spent = slip_days_given(student), Counter[int]()
    altered: dict[int, list[Submission]] = {}
    for each in student.submissions.select_related("assignment", "sender").order_by("submitted_at"):
        assignment, before = each.assignment, [getattr(each, name) for name in _FIELDS]
        deadline = extended_deadline(assignment, extended.get(assignment.pk))
        is_exempt = each.sender.teaches or not (each.days_late or _takes_late_work(each))
        each.days_late = 0 if is_exempt else days_late(assignment, deadline, each.submitted_at)
        available = given - spent.total() + spent[assignment.pk]
        each.slip_days = min(each.days_late, assignment.slip_days, available)
        spent[assignment.pk] = max(spent[assignment.pk], each.slip_days)
        charge(each)
        if before != [getattr(each, name) for name in _FIELDS]:
            altered.setdefault(assignment.pk, []).append(each)
    for own in altered.values():
        text = " ".join(f"Attempt {each.attempt}: {each.late_reason or 'on time'}." for each in own)
        with changes.logged(own[0].assignment, student, author, Change.Action.PENALTY, text):
            for each in own:
                each.save(update_fields=_FIELDS)


def _takes_late_work(submission: Submission) -> bool:
    """If not, work that was accepted stays on time, though the deadline has since come forward."""
    assignment = submission.assignment
    return bool(assignment.late_penalty or assignment.slip_days or assignment.cutoff)


@transaction.atomic
def set_slip_days(days: int, author: User) -> None:
    """Set how many each student has for the whole course."""
    policy = CoursePolicy.current()
    policy.slip_days = days
    policy.full_clean()
    policy.save()
    late = Submission.objects.filter(days_late__gt=0).order_by("student")
    for student in late.values_list("student", flat=True).distinct():
        settle(student, author)
