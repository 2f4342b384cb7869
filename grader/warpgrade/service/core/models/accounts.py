"""Users, their roles and sections, and their tokens and sign-in links."""

import unicodedata
from typing import Any

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator
from django.db import models
from django.utils import timezone

MAX_SLIP_DAYS = 366


def caseless(name: str) -> str:
    """The form in which names are compared. SQLite itself ignores case only in ASCII."""
    return unicodedata.normalize("NFKC", name.strip()).casefold()


class Role(models.TextChoices):
    STUDENT = "student"
    ASSISTANT = "assistant"
    """A teaching assistant, who marks the students of their sections, or all if they have none."""
    INSTRUCTOR = "instructor"
    PLATFORM = "platform"
    """A program that submits on behalf of students, and reads the full results of what it sent."""
    MONITOR = "monitor"
    """A program that only reads `/metrics`."""


class User(AbstractBaseUser):
    username = models.CharField(max_length=254, unique=True)
    # Not unique: an earlier release let two accounts differ only by case.
    caseless_username = models.TextField(db_index=True, editable=False, default="")
    name = models.CharField(max_length=200, blank=True)
    email = models.EmailField(blank=True)
    role = models.CharField(max_length=20, choices=Role, default=Role.STUDENT)
    is_active = models.BooleanField("active", default=True)
    leaderboard_name = models.CharField(
        max_length=40, blank=True, help_text="With none, the student is on no leaderboard."
    )
    joined_at = models.DateTimeField(default=timezone.now, editable=False)
    time_zone = models.CharField(
        max_length=100, blank=True, editable=False, help_text="The last that they set a time in."
    )
    extra_slip_days = models.PositiveIntegerField(
        default=0, editable=False, validators=[MaxValueValidator(MAX_SLIP_DAYS)]
    )

    objects = BaseUserManager()

    USERNAME_FIELD = "username"

    token: "Token | None" = None
    """The token that this request came with, which may limit what it reaches."""

    def save(self, *arguments: Any, **options: Any) -> None:
        self.caseless_username = caseless(self.username)
        super().save(*arguments, **options)

    def clean(self) -> None:
        super().clean()
        key = caseless(self.username)
        twin = User.objects.filter(caseless_username=key).exclude(pk=self.pk).first()
        if twin and key != self.caseless_username:
            raise ValidationError({"username": f'It differs only by case from "{twin}".'})

    @property
    def sections(self) -> list[str]:
        return [each.section for each in self.memberships.all()]

    @property
    def is_instructor(self) -> bool:
        return self.is_active and self.role == Role.INSTRUCTOR

    @property
    def teaches(self) -> bool:
        return self.is_active and self.role in (Role.ASSISTANT, Role.INSTRUCTOR)

    @property
    def is_person(self) -> bool:
        return self.role in (Role.STUDENT, Role.ASSISTANT, Role.INSTRUCTOR)

    # Django's admin site needs these three.

    @property
    def is_staff(self) -> bool:
        return self.is_instructor

    def has_perm(self, perm: str, obj: object = None) -> bool:
        return self.is_instructor

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_instructor


class Membership(models.Model):
    """Puts a student in a section, or an assistant in charge of it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    section = models.CharField(max_length=200, db_index=True)

    class Meta:
        ordering = ["section"]
        constraints = [models.UniqueConstraint(fields=["user", "section"], name="member_once")]


class Token(models.Model):
    """An API token, which acts as its user. Only its hash is stored."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    label = models.CharField(max_length=200, blank=True)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    revoked_at = models.DateTimeField(null=True, blank=True, editable=False)
    assignment_ids = models.JSONField(null=True, editable=False, help_text="With none, any.")
    student_ids = models.JSONField(
        null=True, editable=False, help_text="With neither these nor sections, anyone."
    )
    sections = models.JSONField(null=True, editable=False)

    def __str__(self) -> str:
        return f"Token {self.pk} of {self.user}"

    @property
    def limits_students(self) -> bool:
        return self.student_ids is not None or self.sections is not None


class SignInLink(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
