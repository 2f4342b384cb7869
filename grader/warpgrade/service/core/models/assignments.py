"""Published exercises, assignments and extensions. The first migration names this module."""

import secrets
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from warpgrade.service.core.models.accounts import MAX_SLIP_DAYS, User

MAX_ATTEMPTS = 1_000_000
MAX_GRACE_MINUTES = 7 * 24 * 60


def new_seed() -> int:
    # Imported late, so that loading the models does not load the judge.
    from warpgrade.judge.request import SEED_BITS

    return secrets.randbits(SEED_BITS)


class Basis(models.TextChoices):
    """How the speed part of a score is found."""

    MODELLED = "modelled", "Modelled, on the virtual GPU"
    MEASURED = "measured", "Measured, on a card"


class Edition(models.Model):
    """The server's version of an exercise. A worker grades only if its own copy is identical."""

    exercise = models.CharField(max_length=100, primary_key=True)
    title = models.TextField()
    max_score = models.FloatField()
    minimal = models.BooleanField()
    position = models.IntegerField()
    unseen = models.BooleanField(help_text="Only an assessment sets it, so it has no practice.")
    digest = models.CharField(max_length=64)
    grader = models.CharField(max_length=40)

    class Meta:
        ordering = ["position"]


class CoursePolicy(models.Model):
    """What holds for every assignment. There is at most one row."""

    slip_days = models.PositiveIntegerField(
        default=0,
        validators=[MaxValueValidator(MAX_SLIP_DAYS)],
        help_text="Each student's, in all.",
    )

    @classmethod
    def current(cls) -> "CoursePolicy":
        return cls.objects.first() or cls(pk=1)


class Assignment(models.Model):
    class Counts(models.TextChoices):
        BEST = "best", "The best score"
        LAST = "last", "The last score"

    class Feedback(models.TextChoices):
        FULL = "full", "All that the exercise shows"
        MINIMAL = "minimal", "Nothing about hidden tests"

    class Seeds(models.TextChoices):
        SUBMISSION = "submission", "New inputs for each submission"
        STUDENT = "student", "The same inputs for all of a student's submissions"
        ASSIGNMENT = "assignment", "The same inputs for everyone"

    slug = models.SlugField(max_length=100, unique=True, help_text="Its name in the API.")
    title = models.CharField(max_length=200)
    exercise = models.CharField(max_length=100)
    practice = models.BooleanField(
        default=False, editable=False, help_text="Made for each exercise. Students see its seeds."
    )
    published = models.BooleanField(default=True)
    opens_at = models.DateTimeField(null=True, blank=True)
    deadline = models.DateTimeField(null=True, blank=True)
    grace_minutes = models.PositiveIntegerField(
        default=0, validators=[MaxValueValidator(MAX_GRACE_MINUTES)]
    )
    late_penalty = models.FloatField(
        null=True,
        blank=True,
        validators=[MinValueValidator(0), MaxValueValidator(100)],
        help_text="Percent of the full marks, for each day begun.",
    )
    slip_days = models.PositiveIntegerField(
        default=0,
        validators=[MaxValueValidator(MAX_SLIP_DAYS)],
        help_text="How many of their slip days a student may spend on it.",
    )
    cutoff = models.DateTimeField(null=True, blank=True, help_text="Nothing is taken after it.")
    attempt_limit = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(MAX_ATTEMPTS)]
    )
    counts = models.CharField(max_length=10, choices=Counts, default=Counts.BEST)
    basis = models.CharField(
        max_length=10,
        choices=Basis,
        default=Basis.MODELLED,
        help_text="Measured needs a worker with a card. A change regrades every submission.",
    )
    feedback = models.CharField(
        max_length=10,
        choices=Feedback,
        default=Feedback.FULL,
        help_text="A change regrades every submission.",
    )
    seeds = models.CharField(max_length=10, choices=Seeds, default=Seeds.SUBMISSION)
    seed = models.BigIntegerField(default=new_seed, editable=False)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.slug

    @property
    def grace(self) -> timedelta:
        return timedelta(minutes=self.grace_minutes)

    def clean(self) -> None:
        if self.opens_at and self.deadline and self.deadline <= self.opens_at:
            raise ValidationError({"deadline": "The deadline must come after the opening."})
        if self.cutoff and not (self.deadline and self.cutoff >= self.deadline + self.grace):
            reason = "The cut-off needs a deadline, and cannot come before its grace has ended."
            raise ValidationError({"cutoff": reason})
        before = Assignment.objects.filter(pk=self.pk).first()
        if before and before.exercise == self.exercise:
            return
        if before and (before.practice or before.submissions.exists()):
            raise ValidationError({"exercise": "It cannot change now. Make a new assignment."})
        if "\0" in self.exercise or not Edition.objects.filter(pk=self.exercise).exists():
            raise ValidationError({"exercise": f'The course has no exercise "{self.exercise}".'})


class Extension(models.Model):
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="extensions")
    student = models.ForeignKey(User, models.CASCADE, related_name="extensions")
    deadline = models.DateTimeField(
        null=True, blank=True, help_text="The later of this and the assignment's applies."
    )
    extra_attempts = models.PositiveIntegerField(
        default=0, validators=[MaxValueValidator(MAX_ATTEMPTS)]
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assignment", "student"], name="one_extension_each")
        ]

    def __str__(self) -> str:
        return f"{self.student} on {self.assignment}"
