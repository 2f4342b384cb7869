"""The models of exams, their problems, students' sittings and certificates."""

import uuid

from django.db import models
from django.utils import timezone

from warpgrade.service.core.models import Assignment, Basis, User


class Exam(models.Model):
    """An assessment of the course file, as it stood when an instructor last opened it."""

    id = models.TextField(primary_key=True)
    title = models.TextField()
    course = models.TextField(blank=True)
    pass_mark = models.FloatField()
    minutes = models.PositiveIntegerField(null=True)
    basis = models.CharField(max_length=10, choices=Basis, default=Basis.MODELLED)
    is_open = models.BooleanField(default=False)


class Problem(models.Model):
    """One exercise of an exam, with the assignment that takes its submissions."""

    exam = models.ForeignKey(Exam, models.PROTECT, related_name="problems")
    assignment = models.OneToOneField(Assignment, models.PROTECT, related_name="problem")
    position = models.PositiveIntegerField()
    points = models.FloatField()
    current = models.BooleanField(default=True, help_text="Whether a new sitting is set it.")

    class Meta:
        ordering = ["position"]


class Allowance(models.Model):
    exam = models.ForeignKey(Exam, models.CASCADE, related_name="+")
    student = models.ForeignKey(User, models.CASCADE, related_name="+")
    extra_minutes = models.PositiveIntegerField(default=0)
    sittings = models.PositiveIntegerField(default=1)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["exam", "student"], name="one_allowance_each")
        ]


class Sitting(models.Model):
    """One student's attempt at an exam. Later edits to the course file do not change its terms."""

    exam = models.ForeignKey(Exam, models.PROTECT, related_name="sittings")
    student = models.ForeignKey(User, models.PROTECT, related_name="sittings")
    number = models.PositiveIntegerField()
    problems = models.ManyToManyField(Problem, related_name="sittings")
    pass_mark = models.FloatField()
    started_at = models.DateTimeField()
    ends_at = models.DateTimeField(
        null=True, help_text="With none, it runs while the exam is open."
    )

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(
                fields=["exam", "student", "number"], name="sittings_are_numbered"
            )
        ]


class Certificate(models.Model):
    """Proof of a pass. Its text never changes, and its id is the secret part of its link."""

    class Speed(models.TextChoices):
        MODELLED = "modelled", "Speed was modelled on a virtual GPU, not measured on a card."
        MEASURED = "measured", "Speed was measured on a GPU."
        BOTH = "both", "Speed was measured on a GPU for some problems, and modelled for others."

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    sitting = models.ForeignKey(Sitting, models.PROTECT, related_name="certificates")
    holder = models.TextField()
    email = models.TextField(blank=True)
    title = models.TextField()
    course = models.TextField()
    criteria = models.TextField()
    speed = models.CharField(max_length=10, choices=Speed)
    issued_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True)
    credential = models.TextField(blank=True, help_text="A server signs it when first asked.")

    class Meta:
        ordering = ["issued_at"]
