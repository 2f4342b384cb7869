"""Who may see which submission, and how much of it."""

import json
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from warpgrade.service.core import signals
from warpgrade.service.core.models import Assignment, Role, Submission, User, Verdict
from warpgrade.service.core.reach import students_for
from warpgrade.service.core.terms import last_closing_time

REPORT_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"
"""The Content-Security-Policy of a report. It quotes student text, so no script or network."""


def submissions_for(viewer: User) -> QuerySet[Submission]:
    """The submissions that `viewer` may see. Start every look-up of a submission from this."""
    everything = Submission.objects.select_related("assignment", "student")
    if viewer.is_instructor:
        return everything
    if viewer.teaches:
        return everything.filter(Q(student=viewer) | Q(student__in=students_for(viewer)))
    if viewer.role == Role.PLATFORM:
        return _within_token(viewer, everything.filter(sender=viewer))
    if viewer.role == Role.STUDENT:
        return everything.filter(student=viewer)
    return everything.none()


def _within_token(platform: User, sent: QuerySet[Submission]) -> QuerySet[Submission]:
    if platform.token and platform.token.limits_students:
        sent = sent.filter(student__in=students_for(platform))
    limit = platform.token.assignment_ids if platform.token else None
    return sent if limit is None else sent.filter(assignment__in=limit)


def feedback_for(assignment: Assignment, student: User) -> str:
    """The assignment's own, except that practice is minimal while its exercise is being examined.

    That is while a minimal-feedback assignment of it can still take work, or during a sitting.
    """
    minimal = Assignment.Feedback.MINIMAL
    if assignment.feedback == minimal or not assignment.practice or student.teaches:
        return assignment.feedback
    rivals = Assignment.objects.filter(exercise=assignment.exercise, feedback=minimal)
    for rival in rivals.filter(published=True, problem=None):
        if (closes_at := last_closing_time(rival)) is None or timezone.now() <= closes_at:
            return minimal
    asked = signals.asking_if_examined.send(User, student=student, exercise=assignment.exercise)
    return minimal if any(answer for _, answer in asked) else assignment.feedback


def result_for(
    viewer: User, submission: Submission, *, redacted: bool = False
) -> dict[str, Any] | None:
    """The JSON result as `viewer` may see it. A student sees the seed only for practice.

    Staff see it in full, unless they ask for it `redacted` as the student gets it.
    """
    verdict = _verdict_for(viewer, submission)
    if verdict is None:
        return None
    full = verdict.full_result if viewer.teaches and not redacted else ""
    result: dict[str, Any] = json.loads(full or verdict.result)
    if viewer.role == Role.STUDENT and not submission.assignment.practice:
        result["seed"] = None
    return result


def report_for(viewer: User, submission: Submission, *, redacted: bool = False) -> str | None:
    """The HTML report, to be served with `REPORT_POLICY`. It shows the seed only for practice."""
    verdict = _verdict_for(viewer, submission)
    if verdict is None:
        return None
    return (verdict.full_report if viewer.teaches and not redacted else "") or verdict.report


def fault_for(viewer: User, submission: Submission) -> str:
    """The grader's last error. Only staff see it, since it can quote hidden tests."""
    return submission.fault if viewer.teaches else ""


def _verdict_for(viewer: User, submission: Submission) -> Verdict | None:
    verdict = submission.verdict
    if verdict is None or viewer.teaches:
        return verdict
    # If the assignment has since changed to minimal feedback, hide the verdict until the regrade.
    minimal = Assignment.Feedback.MINIMAL
    return None if submission.assignment.feedback == minimal != verdict.feedback else verdict
