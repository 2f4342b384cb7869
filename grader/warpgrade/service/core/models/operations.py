"""Jobs, workers and webhooks. The first migration names this module."""

import base64
import secrets
import uuid

from django.core.validators import URLValidator
from django.db import models
from django.utils import timezone


class Job(models.Model):
    """A background job. The transaction that causes the work writes it, and success deletes it.

    DBOS cannot join Django's transactions, so this table is an outbox: the scheduler passes each
    row to DBOS after the commit.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    format = models.PositiveSmallIntegerField(default=1)
    name = models.CharField(max_length=100)
    arguments = models.JSONField()
    queue = models.CharField(max_length=20)
    owner = models.BigIntegerField(null=True, db_index=True)
    priority = models.IntegerField(default=1, help_text="The lowest goes first.")
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)
    run = models.PositiveIntegerField(default=1, help_text="Each is a workflow of its own in DBOS.")
    handed_over = models.BooleanField(default=False)
    starts = models.PositiveIntegerField(default=0, help_text="Of this run.")
    faults = models.PositiveIntegerField(default=0)
    failed = models.BooleanField(default=False)
    error = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["queue", "priority"]),
            models.Index(
                fields=["due_at"],
                condition=models.Q(handed_over=False, failed=False),
                name="jobs_to_hand_over",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.name} {self.id}"

    @property
    def workflow_id(self) -> str:
        return f"{self.id}.{self.run}"


class Worker(models.Model):
    """A running process that takes jobs. Servers have a row too, since they deliver webhooks."""

    name = models.CharField(max_length=200, primary_key=True)
    queue = models.CharField(max_length=20)
    seen_at = models.DateTimeField(help_text="By the database's clock.")
    obstacle = models.TextField(blank=True, help_text="Why it is taking no jobs.")

    def __str__(self) -> str:
        return self.name


def new_webhook_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


class Webhook(models.Model):
    url = models.CharField(max_length=2000, validators=[URLValidator(["http", "https"])])
    secret = models.CharField(max_length=100, default=new_webhook_secret, editable=False)
    active = models.BooleanField(default=True)

    def __str__(self) -> str:
        return self.url
