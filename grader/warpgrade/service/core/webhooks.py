"""Standard Webhooks, sent only to the addresses that an instructor has saved."""

import json
import uuid
from http import HTTPStatus

from django.utils import timezone
from standardwebhooks import Webhook as Signer

from warpgrade import __version__
from warpgrade.client import root_cause, send_request
from warpgrade.service.core.gradebook import Standing, standing_of
from warpgrade.service.core.jobs import RetryableError, job
from warpgrade.service.core.models import Assignment, Change, Job, Submission, User, Webhook

FORMAT = 1
TIMEOUT_SECONDS = 15
RETRY_SECONDS = (5, 60, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400)


def announce(event: str, submission: Submission) -> None:
    """Queue a post to every active webhook. Call it in the transaction that caused the event."""
    if Webhook.objects.filter(active=True).exists():
        standing = standing_of(submission.assignment, submission.student)
        _enqueue(event, _data(submission.assignment, submission.student, submission, standing))


def announce_change(change: Change, standing: Standing) -> None:
    """Staff, or new terms, have changed the score that counts. It is this event's `score`."""
    counted = Submission.objects.get(pk=standing.submission) if standing.submission else None
    data = _data(change.assignment, change.student, counted, standing)
    about = {"change": change.pk, "action": change.action, "reason": change.text}
    scores = {"score": standing.score, "max_score": standing.max_score, "before": change.before}
    _enqueue("score.changed", data | about | scores)


def _data(
    assignment: Assignment, student: User, submission: Submission | None, standing: Standing
) -> dict[str, object]:
    plain = ("attempt", "round", "status", "score", "max_score", "raw_score", "penalty")
    return {
        "id": submission and str(submission.pk),
        "assignment": assignment.slug,
        "exercise": assignment.exercise,
        "student": student.username,
        "submitted_at": submission and submission.submitted_at.isoformat(),
        **{name: submission and getattr(submission, name) for name in plain},
        "late_reason": submission.late_reason if submission else "",
        "gradebook_score": standing.score,
    }


def _enqueue(event: str, data: dict[str, object]) -> None:
    body = {"format": FORMAT, "type": event, "timestamp": timezone.now().isoformat(), "data": data}
    for webhook in Webhook.objects.filter(active=True):
        deliver.enqueue(
            webhook=webhook.pk, message=f"msg_{uuid.uuid4().hex}", body=json.dumps(body)
        )


def forget(student: User) -> None:
    """Drop the events about a student that have not been delivered."""
    for waiting in Job.objects.filter(name=deliver.name):
        if json.loads(waiting.arguments["body"])["data"]["student"] == student.username:
            waiting.delete()


@job("webhook", retry_seconds=RETRY_SECONDS)
def deliver(webhook: int, message: str, body: str) -> None:
    """Sign and post one message. A 410 response turns the webhook off."""
    active = Webhook.objects.filter(pk=webhook, active=True)
    target = active.first()
    if target is None:
        return
    now = timezone.now()
    headers = {
        "content-type": "application/json",
        "user-agent": f"warpgrade/{__version__}",
        "webhook-id": message,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Signer(target.secret).sign(message, now, body),
    }
    try:
        with send_request(target.url, headers, TIMEOUT_SECONDS, data=body.encode()) as response:
            status = response.status_code
    except (OSError, ValueError) as error:
        raise RetryableError(f"Webhook {webhook} cannot be reached: {root_cause(error)}") from None
    if status == HTTPStatus.GONE:
        active.update(active=False)
    elif not 200 <= status < 300:
        raise RetryableError(f"Webhook {webhook} answered {status}.")
