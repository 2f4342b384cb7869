"""Users, their roles, and their tokens and sign-in links."""

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone


class Role(models.TextChoices):
    STUDENT = "student"
    INSTRUCTOR = "instructor"
    PLATFORM = "platform"
    """A program that submits on behalf of students, and reads the full results of what it sent."""
    MONITOR = "monitor"
    """A program that only reads `/metrics`."""


class User(AbstractBaseUser):
    username = models.CharField(max_length=254, unique=True)
    name = models.CharField(max_length=200, blank=True)
    email = models.EmailField(blank=True)
    role = models.CharField(max_length=20, choices=Role, default=Role.STUDENT)
    is_active = models.BooleanField("active", default=True)
    leaderboard_name = models.CharField(
        max_length=40, blank=True, help_text="With none, the student is on no leaderboard."
    )
    joined_at = models.DateTimeField(default=timezone.now, editable=False)

    objects = BaseUserManager()

    USERNAME_FIELD = "username"

    @property
    def is_instructor(self) -> bool:
        return self.is_active and self.role == Role.INSTRUCTOR

    @property
    def is_person(self) -> bool:
        return self.role in (Role.STUDENT, Role.INSTRUCTOR)

    # Django's admin site needs these three.

    @property
    def is_staff(self) -> bool:
        return self.is_instructor

    def has_perm(self, perm: str, obj: object = None) -> bool:
        return self.is_instructor

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_instructor


class Token(models.Model):
    """An API token, which acts as its user. Only its hash is stored."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    label = models.CharField(max_length=200, blank=True)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    revoked_at = models.DateTimeField(null=True, blank=True, editable=False)

    def __str__(self) -> str:
        return f"Token {self.pk} of {self.user}"


class SignInLink(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
