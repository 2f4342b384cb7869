"""Sending the score that counts to the platform's gradebook, with retries."""

from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from typing import Any

import requests
from django.core.cache import cache
from django.db import transaction
from django.dispatch import receiver
from django.utils import timezone
from pylti1p3.assignments_grades import AssignmentsGradesService
from pylti1p3.contrib.django.service_connector import DjangoServiceConnector
from pylti1p3.exception import LtiServiceException
from pylti1p3.grade import Grade

from warpgrade.service.core import accounts, signals
from warpgrade.service.core.gradebook import Standing, standing_of
from warpgrade.service.core.jobs import PermanentError, RetryableError, job
from warpgrade.service.core.models import Assignment, User
from warpgrade.service.lti.models import GradeCell, Platform
from warpgrade.service.lti.platforms import PlatformSession, registration_of

SCORE_SCOPE: Any = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
CANVAS_EXTENSION = "https://canvas.instructure.com/lti/submission"
RETRY_SECONDS = (2, 10, 60, 300, 1800, *[3 * 3600] * 24)
_PERMANENT_STATUSES = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE, HTTPStatus.UNPROCESSABLE_ENTITY)


@receiver(signals.standing_changed)
def _send_when_changed(assignment: Assignment, student: User, **_: object) -> None:
    for cell in GradeCell.objects.filter(assignment=assignment, identity__user=student):
        send_score.enqueue(cell=cell.pk)


@job("lti.send-score", retry_seconds=RETRY_SECONDS)
def send_score(cell: int) -> None:
    """Send the student's current score. Jobs may therefore run late, twice or out of order."""
    if not (due := _reserve_timestamp(cell)):
        return
    found, standing = due
    latest = GradeCell.objects.filter(pk=cell, stamped_at=found.stamped_at)
    try:
        _post(found, standing)
    except (RetryableError, PermanentError):
        if latest.exists():
            raise
    else:
        latest.update(delivered=_summary(standing))


@transaction.atomic
def _reserve_timestamp(key: int) -> tuple[GradeCell, Standing] | None:
    """Pick the score and timestamp to send, or return None if there is nothing to send.

    It holds the student's lock, so that a later timestamp always goes with a later score.
    """
    cells = GradeCell.objects.filter(pk=key, identity__platform__active=True)
    if not (cell := cells.first()):
        return None
    student = accounts.lock(cell.identity.user_id)
    cell.refresh_from_db()
    standing = standing_of(cell.assignment, student)
    # Send nothing until there is a score: on Canvas, "pending" would clear the grade.
    if standing.score is None or cell.delivered == _summary(standing):
        return None
    # Moodle compares whole seconds, and refuses a timestamp equal to the last.
    now = timezone.now()
    cell.stamped_at = max(now, cell.stamped_at + timedelta(seconds=1)) if cell.stamped_at else now
    cell.delivered = ""
    cell.save()
    return cell, standing


def _summary(standing: Standing) -> str:
    return f"{standing.score} of {standing.max_score} for {standing.submission}"


def _post(cell: GradeCell, standing: Standing) -> None:
    assert cell.stamped_at and standing.submitted_at and standing.max_score
    assert standing.score is not None
    submitted = _iso(standing.submitted_at)
    grade = (
        Grade()
        .set_user_id(cell.identity.subject)
        .set_score_given(standing.score)
        .set_score_maximum(standing.max_score)
        .set_timestamp(_iso(cell.stamped_at))
        .set_activity_progress("Completed")
        .set_grading_progress("FullyGraded")
        .set_extra_claims(
            {
                "submission": {"submittedAt": submitted},
                # Without this, each post, even of a regrade, would use up a Canvas attempt.
                CANVAS_EXTENSION: {"new_submission": False, "submitted_at": submitted},
            }
        )
    )
    connector = _Connector(cell.identity.platform)
    service = AssignmentsGradesService(
        connector, {"scope": [SCORE_SCOPE], "lineitem": cell.line_item}
    )
    try:
        service.put_grade(grade)
    except LtiServiceException as error:
        connector.forget_token()
        permanent = error.response.status_code in _PERMANENT_STATUSES
        error_type = PermanentError if permanent else RetryableError
        raise error_type(f"{cell}: {error} {error.response.text[:300]!r}") from error
    except requests.RequestException as error:
        raise RetryableError(f"{cell}: {error}") from error


def _iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")


class _Connector(DjangoServiceConnector):
    """Caches an access token per platform, not per issuer, which Canvas schools would share."""

    def __init__(self, platform: Platform) -> None:
        super().__init__(registration_of(platform), PlatformSession())
        self._key = f"lti-token-{platform.pk}"

    def _get_cache_key(self, scope_key: str) -> str:
        return self._key

    def forget_token(self) -> None:
        cache.delete(self._key)
