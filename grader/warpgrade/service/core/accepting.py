"""Accepting a submission: check every rule, store it, and queue it for grading."""

import hashlib
import math
import random
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from warpgrade.judge.request import SEED_BITS
from warpgrade.languages import DEFAULT
from warpgrade.service.core import accounts, lateness, signals
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.grading import grade_submission
from warpgrade.service.core.jobs import fair_priority
from warpgrade.service.core.models import Assignment, Edition, Source, Status, Submission, User
from warpgrade.service.core.models.assignments import new_seed
from warpgrade.service.core.terms import Terms, days_late, terms_for

MAX_NAME_BYTES = 200
MAX_KEY_CHARACTERS = 200
_MINUTE = timedelta(minutes=1)


@dataclass(frozen=True)
class Accepted:
    submission: Submission
    new: bool
    """False if this is an earlier submission, sent again with the same idempotency key."""


def accept(
    assignment: Assignment,
    student: User,
    filename: str,
    content: bytes,
    *,
    sender: User | None = None,
    key: str = "",
) -> Accepted:
    """Store a submission and queue it, or raise `Refusal`, which costs no attempt.

    If `sender` is on the staff, deadlines, attempt limits and rate limits do not apply.
    """
    now = timezone.now()
    sender = sender or student
    check_upload(content, key)
    digest = hashlib.sha256(content).hexdigest()
    with transaction.atomic():
        # Without this lock, a concurrent change of basis could fail to regrade this submission.
        assignment = Assignment.objects.select_for_update(no_key=True).get(pk=assignment.pk)
        student = accounts.lock(student.pk)
        same_key = student.submissions.filter(sender=sender, idempotency_key=key)
        if key and (earlier := same_key.first()):
            if (earlier.assignment_id, earlier.digest) != (assignment.pk, digest):
                raise Refusal("conflict", "This idempotency key was used for another submission.")
            return Accepted(earlier, new=False)
        terms = terms_for(assignment, student)
        if not Edition.objects.filter(pk=assignment.exercise).exists():
            raise Refusal("not-open", f"The exercise {assignment.exercise} has left the course.")
        if not sender.teaches:
            _check_terms(assignment, student, terms, now)
            signals.accepting.send(Assignment, assignment=assignment, student=student, now=now)
            _check_rate_limits(student, now)
        days = 0 if sender.teaches else days_late(assignment, terms.deadline, now)
        submission = Submission(
            assignment=assignment,
            student=student,
            sender=sender,
            attempt=terms.attempts_used + 1,
            submitted_at=now,
            idempotency_key=key,
            filename=safe_filename(filename),
            digest=digest,
            seed=_seed(assignment, student),
            days_late=days,
            slip_days=min(days, terms.slip_days),
        )
        lateness.charge(submission)
        submission.save(force_insert=True)
        Source.objects.create(submission=submission, content=content)
        grade_submission.job(
            {"submission": str(submission.pk), "round": 1},
            queue=assignment.basis,
            owner=student.pk,
            priority=fair_priority(assignment.basis, student.pk),
        ).save(force_insert=True)
    return Accepted(submission, new=True)


def check_upload(content: bytes, key: str) -> None:
    limit = settings.WARPGRADE.limits.submission_bytes
    if len(content) > limit:
        raise Refusal(
            "too-large",
            f"The file has {len(content):,} bytes, and the limit is {limit:,}. "
            "If it is a notebook, clear its outputs.",
        )
    if not content.strip():
        raise Refusal("invalid", "The file is empty. Save it, and send it again.")
    if len(key) > MAX_KEY_CHARACTERS or not key.isprintable():
        raise Refusal(
            "invalid", f"An idempotency key has up to {MAX_KEY_CHARACTERS} printable characters."
        )


def _check_terms(assignment: Assignment, student: User, terms: Terms, now: datetime) -> None:
    if not student.is_active:
        raise Refusal("forbidden", f"The account {student} has been turned off.")
    if not assignment.published or (assignment.opens_at and now < assignment.opens_at):
        raise Refusal("not-open", "This assignment is not open.")
    check_in_time(terms, now)
    if terms.attempts_left == 0:
        raise Refusal(
            "no-attempts-left", f"No attempts are left: the limit is {terms.attempt_limit}."
        )


def check_in_time(terms: Terms, now: datetime) -> None:
    if terms.closes_at and now > terms.closes_at:
        reason = f"The deadline was {terms.deadline:%Y-%m-%d %H:%M %Z}."
        if terms.closes_at != terms.deadline:
            reason += f" Late work was taken until {terms.closes_at:%Y-%m-%d %H:%M %Z}."
        raise Refusal("past-deadline", reason)


def _check_rate_limits(student: User, now: datetime) -> None:
    limits = settings.WARPGRADE.limits
    recent = student.submissions.filter(submitted_at__gt=now - _MINUTE).order_by("-submitted_at")
    times = recent.values_list("submitted_at", flat=True)
    for oldest in times[limits.submissions_per_minute - 1 : limits.submissions_per_minute]:
        wait = max(math.ceil((oldest + _MINUTE - now).total_seconds()), 1)
        raise Refusal(
            "rate-limited",
            f"The limit is {limits.submissions_per_minute} submissions a minute. Wait {wait} s.",
            retry_seconds=wait,
        )
    # Regrades are started by an instructor, so they do not count against the student.
    waiting = student.submissions.filter(status__in=(Status.QUEUED, Status.RUNNING), round=1)
    if waiting.count() >= limits.waiting_submissions:
        raise Refusal(
            "rate-limited",
            f"{limits.waiting_submissions} of your submissions are waiting. Let one finish first.",
            retry_seconds=10,
        )


def safe_filename(filename: str) -> str:
    """Reduce the name to one short path component, since workers save the file under it."""
    name = "".join(filter(str.isprintable, filename.replace("\\", "/").rpartition("/")[2]))
    name = name.encode()[-MAX_NAME_BYTES:].decode(errors="ignore").strip()
    return name if name.strip(".") else f"submission{DEFAULT.suffix}"


def _seed(assignment: Assignment, student: User) -> int:
    if assignment.seeds == Assignment.Seeds.ASSIGNMENT:
        return assignment.seed
    if assignment.seeds == Assignment.Seeds.STUDENT:
        return random.Random(f"{assignment.seed} {student.pk}").getrandbits(SEED_BITS)
    return new_seed()
