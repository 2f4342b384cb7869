import uuid

from django.db import models
from django.utils import timezone

from warpgrade.service.core.models import Assignment, User, Verdict


class Run(models.Model):
    """A student's code, tried on the sample tests. It is no attempt, and has no score."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        """The grader failed, through no fault of the code."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="runs")
    student = models.ForeignKey(User, models.CASCADE, related_name="runs")
    started_at = models.DateTimeField(default=timezone.now)
    filename = models.CharField(max_length=200)
    content = models.BinaryField()

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    fault = models.TextField(blank=True, help_text="The grader's. It can quote the reference.")
    minimal = models.BooleanField(default=False, help_text="Whether the result was redacted.")
    result = models.TextField(blank=True)
    report = models.TextField(blank=True)
    profile = models.JSONField(null=True)

    def __str__(self) -> str:
        return f"{self.student}, {self.assignment}, a Run"


class VerdictProfile(models.Model):
    """The counters behind a verdict, which its JSON result leaves out."""

    verdict = models.OneToOneField(Verdict, models.CASCADE, primary_key=True, related_name="+")
    profile = models.JSONField()
