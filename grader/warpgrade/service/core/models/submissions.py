"""Submissions, their files and their verdicts."""

import uuid

from django.db import models
from django.utils import timezone

from warpgrade.service.core.models.accounts import User
from warpgrade.service.core.models.assignments import Assignment, Basis


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    GRADED = "graded"
    HELD = "held"
    """The grader failed on every retry, and the submission waits for an instructor."""


def late_penalty(raw_score: float | None, score: float | None) -> float:
    return 0 if raw_score is None or score is None else round(raw_score - score, 6)


class Submission(models.Model):
    """One attempt by one student. It keeps its score during a regrade, unless the basis changed."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="submissions")
    student = models.ForeignKey(User, models.PROTECT, related_name="submissions")
    sender = models.ForeignKey(User, models.PROTECT, related_name="+")
    attempt = models.PositiveIntegerField()
    submitted_at = models.DateTimeField(default=timezone.now, db_index=True)
    idempotency_key = models.CharField(max_length=200, blank=True)
    filename = models.CharField(max_length=200)
    digest = models.CharField("SHA-256 of the file", max_length=64)
    seed = models.BigIntegerField()

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    round = models.PositiveIntegerField(default=1, help_text="Each regrade adds one.")
    fault = models.TextField(blank=True, help_text="The grader's last. It can quote hidden tests.")

    verdict = models.OneToOneField("Verdict", models.SET_NULL, null=True, related_name="+")
    raw_score = models.FloatField(null=True, help_text="The grader's.")
    score = models.FloatField(null=True, help_text="After any late penalty.")
    max_score = models.FloatField(null=True)
    correct = models.BooleanField(default=False)
    ratio = models.FloatField(null=True)

    days_late = models.PositiveIntegerField(default=0)
    slip_days = models.PositiveIntegerField(default=0, help_text="Those of its days that are free.")
    late_reason = models.CharField(max_length=200, blank=True)

    class Meta:
        indexes = [models.Index(fields=["student", "submitted_at"])]
        constraints = [
            models.UniqueConstraint(
                fields=["assignment", "student", "attempt"], name="attempts_are_numbered"
            ),
            models.UniqueConstraint(
                fields=["student", "sender", "idempotency_key"],
                condition=~models.Q(idempotency_key=""),
                name="one_submission_for_a_key",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.student}, {self.assignment}, attempt {self.attempt}"

    @property
    def penalty(self) -> float:
        return late_penalty(self.raw_score, self.score)


class Source(models.Model):
    """The submitted file. It has its own table, so that listing submissions never loads it."""

    submission = models.OneToOneField(
        Submission, models.CASCADE, primary_key=True, related_name="source"
    )
    content = models.BinaryField()


class Verdict(models.Model):
    """One round's score, which never changes. Earlier rounds are kept for disputes."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="verdicts")
    round = models.PositiveIntegerField()
    basis = models.CharField(max_length=10, choices=Basis)
    feedback = models.CharField(max_length=10, choices=Assignment.Feedback)
    score = models.FloatField()
    result = models.TextField(help_text="JSON, with the seed. Show it through `disclosure`.")
    report = models.TextField()
    full_result = models.TextField(blank=True, help_text="For staff, if `result` is redacted.")
    full_report = models.TextField(blank=True)
    worker = models.CharField(max_length=200)
    seconds = models.FloatField()
    graded_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["submission", "round"], name="scored_once")]

    def __str__(self) -> str:
        return f"Round {self.round}"
