"""Sending the score that counts to the platform's gradebook, with retries."""

import math
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Max
from django.dispatch import receiver
from django.utils import timezone

from warpgrade.service.core import accounts, signals
from warpgrade.service.core.changes import MARKS
from warpgrade.service.core.gradebook import Standing, standing_of
from warpgrade.service.core.jobs import PermanentError, RetryableError, job
from warpgrade.service.core.models import Assignment, Job, User
from warpgrade.service.lti.column import Shown, post_grade, read_grade
from warpgrade.service.lti.models import GradeCell

RETRY_SECONDS = (2, 10, 60, 300, 1800, *[3 * 3600] * 24)
_NO_ATTEMPTS_LEFT = "allowed attempts"
"""Part of the message of Canvas's 422."""
_ROUNDING = 1e-4
"""Of the full marks. Moodle keeps five decimals of a grade, scaled to its own maximum."""


@dataclass(frozen=True)
class _Delivery:
    cell: GradeCell
    standing: Standing
    mark: int | None
    """The last adjustment or override in the student's log."""
    known_shares: list[float]
    """The cell's `own_shares` before this delivery."""

    @property
    def has_new_mark(self) -> bool:
        return self.mark != self.cell.mark_sent


@receiver(signals.standing_changed)
def _send_when_changed(assignment: Assignment, student: User, **_: object) -> None:
    for cell in GradeCell.objects.filter(assignment=assignment, identity__user=student):
        send_score.enqueue(cell=cell.pk)


@receiver(signals.erasing)
def _drop_waiting_scores(student: User, **_: object) -> None:
    """The error of a job that failed names the student."""
    for cell in GradeCell.objects.filter(identity__user=student):
        Job.objects.filter(name=send_score.name, arguments__cell=cell.pk).delete()


@job("lti.send-score", retry_seconds=RETRY_SECONDS)
def send_score(cell: int) -> None:
    """Send the student's current score. Jobs may therefore run late, twice or out of order."""
    if not (due := _reserve_timestamp(cell)):
        return
    latest = GradeCell.objects.filter(pk=cell, stamped_at=due.cell.stamped_at)
    try:
        latest.update(**_deliver(due))
    except (RetryableError, PermanentError):
        if latest.exists():
            raise


@transaction.atomic
def _reserve_timestamp(key: int) -> _Delivery | None:
    """Pick the score and timestamp to send, or return None if there is nothing to send.

    It holds the student's lock, so that a later timestamp always goes with a later score.
    """
    cells = GradeCell.objects.filter(pk=key, identity__platform__active=True)
    if not (cell := cells.first()):
        return None
    student = accounts.lock(cell.identity.user_id)
    cell.refresh_from_db()
    standing = standing_of(cell.assignment, student)
    marks = student.changes.filter(assignment=cell.assignment, action__in=MARKS)
    due = _Delivery(cell, standing, marks.aggregate(last=Max("pk"))["last"], cell.own_shares)
    if standing.score is None:
        # A post with no score clears the grade, which is right only if an override was removed.
        if not (due.has_new_mark and cell.own_shares):
            return None
    elif cell.delivered == _summary(standing) and not due.has_new_mark:
        return None
    # Moodle compares whole seconds, and refuses a timestamp equal to the last.
    now = timezone.now()
    cell.stamped_at = max(now, cell.stamped_at + timedelta(seconds=1)) if cell.stamped_at else now
    # Noted first, since the platform may take the score though its answer never arrives.
    cell.delivered, cell.own_shares = "", list({*cell.own_shares, *_shares(standing)})
    cell.save()
    return due


def _deliver(due: _Delivery) -> dict[str, object]:
    """Returns the cell's new fields. A mark made here since the last post replaces any grade."""
    cell, standing = due.cell, due.standing
    shown = None if due.has_new_mark else read_grade(cell)
    if shown and _was_set_by_hand(shown, due):
        return {"kept": f"{shown.score:g} of {shown.maximum:g}", "own_shares": due.known_shares}
    # Canvas records a time only for a new submission, and each of those uses one of its attempts.
    is_new = standing.submitted_at not in (None, cell.submitted_at)
    try:
        post_grade(cell, standing, new_submission=is_new)
    except PermanentError as error:
        if not (is_new and _NO_ATTEMPTS_LEFT in str(error)):
            raise
        post_grade(cell, standing, new_submission=False)
    GradeCell.objects.filter(pk=cell.pk).update(submitted_at=standing.submitted_at)
    # A platform may scale or cap a grade, and that must not look like someone's own.
    stored = [shown.share] if (shown := read_grade(cell)) else []
    shares = [*_shares(standing), *stored]
    return {
        "delivered": _summary(standing),
        "kept": "",
        "own_shares": shares,
        "mark_sent": due.mark,
    }


def _was_set_by_hand(shown: Shown, due: _Delivery) -> bool:
    if shown.score == 0 and not due.known_shares:
        return False  # A platform can give a zero for missing work, before late work arrives.
    return not any(math.isclose(shown.share, own, abs_tol=_ROUNDING) for own in due.cell.own_shares)


def _shares(standing: Standing) -> list[float]:
    return [] if standing.score is None else [standing.score / (standing.max_score or 1)]


def _summary(standing: Standing) -> str:
    return f"{standing.score} of {standing.max_score} for {standing.submission}"
