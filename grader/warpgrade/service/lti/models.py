"""The models of registered platforms, their users, and the gradebook cells that get scores."""

from django.core.validators import URLValidator
from django.db import models
from django.utils import timezone

from warpgrade.service.core.models import Assignment, User

_WEB_ADDRESS = [URLValidator(["http", "https"])]


class Platform(models.Model):
    """A registered platform. The client id tells apart Canvas schools that share an issuer."""

    name = models.CharField(max_length=200)
    issuer = models.CharField(max_length=255)
    client_id = models.CharField(max_length=255)
    deployment_ids = models.TextField(help_text="One on each line.")
    login_url = models.CharField("authentication URL", max_length=2000, validators=_WEB_ADDRESS)
    token_url = models.CharField("access token URL", max_length=2000, validators=_WEB_ADDRESS)
    keys_url = models.CharField("public keyset URL", max_length=2000, validators=_WEB_ADDRESS)
    instructor_courses = models.TextField(
        blank=True,
        help_text="Context ids, one on each line. The teachers of these courses are instructors "
        "here, and see everyone's work. The page for choosing an assignment shows the id.",
    )
    active = models.BooleanField(default=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "client_id"], name="one_client")]

    def __str__(self) -> str:
        return self.name


class SpentNonce(models.Model):
    """The nonce of an accepted launch, kept so that the launch cannot be replayed."""

    digest = models.CharField(max_length=64, primary_key=True)
    spent_at = models.DateTimeField(default=timezone.now, db_index=True)


class Identity(models.Model):
    """Links a platform's user to an account. Someone who both teaches and studies has two."""

    platform = models.ForeignKey(Platform, models.CASCADE)
    subject = models.CharField(max_length=255)
    role = models.CharField(max_length=20)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")

    class Meta:
        verbose_name_plural = "identities"
        constraints = [
            models.UniqueConstraint(fields=["platform", "subject", "role"], name="one_identity")
        ]

    def __str__(self) -> str:
        return f"{self.user} on {self.platform}"


class GradeCell(models.Model):
    """One student's cell in a column of the platform's gradebook."""

    identity = models.ForeignKey(Identity, models.CASCADE)
    line_item = models.CharField(max_length=2000)
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="+")
    stamped_at = models.DateTimeField(null=True, help_text="The newest timestamp that was used.")
    delivered = models.CharField(max_length=100, blank=True, help_text="What the platform has.")
    readable = models.BooleanField(default=False, help_text="Whether the platform lets us read it.")
    own_shares = models.JSONField(
        default=list, help_text="Of the full marks. Any other in the cell was put there by hand."
    )
    kept = models.CharField(
        max_length=100, blank=True, help_text="A grade set on the platform, and left as it is."
    )
    submitted_at = models.DateTimeField(null=True, help_text="The time that the platform has.")
    mark_sent = models.BigIntegerField(null=True, help_text="The last mark in the log when sent.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["identity", "line_item"], name="one_cell")]

    def __str__(self) -> str:
        return f"{self.identity}, {self.assignment}"
