"""Standard Webhooks, sent only to the addresses that an instructor has saved."""

import json
import uuid
from http import HTTPStatus

from django.utils import timezone
from standardwebhooks import Webhook as Signer

from warpgrade import __version__
from warpgrade.client import root_cause, send_request
from warpgrade.service.core.jobs import RetryableError, job
from warpgrade.service.core.models import Submission, Webhook

FORMAT = 1
TIMEOUT_SECONDS = 15
RETRY_SECONDS = (5, 60, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400)


def announce(event: str, submission: Submission) -> None:
    """Queue a post to every active webhook. Call it in the transaction that caused the event."""
    for webhook in Webhook.objects.filter(active=True):
        body = {
            "format": FORMAT,
            "type": event,
            "timestamp": timezone.now().isoformat(),
            "data": {
                "id": str(submission.pk),
                "assignment": submission.assignment.slug,
                "exercise": submission.assignment.exercise,
                "student": submission.student.username,
                "attempt": submission.attempt,
                "round": submission.round,
                "submitted_at": submission.submitted_at.isoformat(),
                "status": submission.status,
                "score": submission.score,
                "max_score": submission.max_score,
            },
        }
        deliver.enqueue(
            webhook=webhook.pk, message=f"msg_{uuid.uuid4().hex}", body=json.dumps(body)
        )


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
