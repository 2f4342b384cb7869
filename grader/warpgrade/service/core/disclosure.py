"""Who may see which submission, and how much of it."""

import json
from typing import Any

from django.db.models import QuerySet

from warpgrade.service.core.models import Assignment, Role, Submission, User, Verdict

REPORT_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"
"""The Content-Security-Policy of a report. It quotes student text, so no script or network."""


def submissions_for(viewer: User) -> QuerySet[Submission]:
    """The submissions that `viewer` may see. Start every look-up of a submission from this."""
    everything = Submission.objects.select_related("assignment", "student")
    if viewer.is_instructor:
        return everything
    if viewer.role == Role.PLATFORM:
        return everything.filter(sender=viewer)
    if viewer.role == Role.STUDENT:
        return everything.filter(student=viewer)
    return everything.none()


def result_for(viewer: User, submission: Submission) -> dict[str, Any] | None:
    """The JSON result as `viewer` may see it. A student sees the seed only for practice."""
    verdict = _verdict_for(viewer, submission)
    if verdict is None:
        return None
    result: dict[str, Any] = json.loads(verdict.result)
    if viewer.role == Role.STUDENT and not submission.assignment.practice:
        result["seed"] = None
    return result


def report_for(viewer: User, submission: Submission) -> str | None:
    """The HTML report, to be served with `REPORT_POLICY`. It shows the seed only for practice."""
    verdict = _verdict_for(viewer, submission)
    return verdict.report if verdict else None


def fault_for(viewer: User, submission: Submission) -> str:
    """The grader's last error. Only an instructor sees it, since it can quote hidden tests."""
    return submission.fault if viewer.is_instructor else ""


def _verdict_for(viewer: User, submission: Submission) -> Verdict | None:
    verdict = submission.verdict
    if verdict is None or viewer.is_instructor:
        return verdict
    # If the assignment has since changed to minimal feedback, hide the verdict until the regrade.
    minimal = Assignment.Feedback.MINIMAL
    return None if submission.assignment.feedback == minimal != verdict.feedback else verdict
