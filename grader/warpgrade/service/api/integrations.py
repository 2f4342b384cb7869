"""Routes that connect other programs to the service: API tokens and webhooks."""

from datetime import datetime
from typing import Literal

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status

from warpgrade.service.api.base import (
    INSTRUCTORS,
    Body,
    Label,
    Name,
    Number,
    Section,
    Slug,
    Url,
    responses,
)
from warpgrade.service.api.course import find_assignment
from warpgrade.service.core import accounts, models
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.people import spelt_as_known

tokens_router = Router(auth=INSTRUCTORS, tags=["tokens"])
webhooks_router = Router(auth=INSTRUCTORS, tags=["webhooks"])


class NewToken(Body):
    username: Name = Field(description="The account is made if there is none.")
    role: Literal["student", "assistant", "instructor", "platform", "monitor"] = "student"
    label: Label = ""
    assignments: list[Slug] | None = Field(None, description="Limits a platform to these.")
    students: list[Name] | None = Field(
        None, description="Limits a platform to these, and to `sections`. Accounts are made."
    )
    sections: list[Section] | None = Field(None, description="Whoever is in them at the time.")


class Token(Schema):
    id: int
    username: str
    role: str
    label: str
    created_at: datetime
    revoked_at: datetime | None
    assignments: list[str] | None
    students: list[str] | None
    sections: list[str] | None


class IssuedToken(Token):
    token: str = Field(description="It is not shown again.")


@tokens_router.get("/tokens", response=responses({200: list[Token]}))
def list_tokens(request: HttpRequest) -> list[dict[str, object]]:
    tokens = models.Token.objects.select_related("user").order_by("pk")
    return [describe_token(token) for token in tokens]


@tokens_router.post("/tokens", response=responses({201: IssuedToken}))
def create_token(request: HttpRequest, body: NewToken) -> Status[dict[str, object]]:
    with transaction.atomic():
        user = accounts.get_or_create(body.username, body.role)
        token, secret = accounts.issue_token(user, body.label, **_limits(request, body))
    return Status(201, describe_token(token) | {"token": secret})


def _limits(request: HttpRequest, body: NewToken) -> dict[str, object]:
    limits: dict[str, object] = {}
    if body.assignments is not None:
        limits["assignment_ids"] = [find_assignment(request, slug).pk for slug in body.assignments]
    if body.students is not None:
        limits["student_ids"] = [accounts.get_or_create(name).pk for name in body.students]
    if body.sections is not None:
        limits["sections"] = spelt_as_known(body.sections)
    if limits and body.role != "platform":
        raise Refusal("invalid", "Only a platform's token can be limited.")
    return limits


@tokens_router.delete("/tokens/{id}", response=responses({204: None}))
def revoke_token(request: HttpRequest, id: Number) -> Status[None]:
    accounts.revoke_token(get_object_or_404(models.Token, pk=id))
    return Status(204, None)


def describe_token(token: models.Token) -> dict[str, object]:
    plain = {name: getattr(token, name) for name in ("id", "label", "created_at", "revoked_at")}
    slugs = models.Assignment.objects.values_list("slug", flat=True)
    names = models.User.objects.order_by("username").values_list("username", flat=True)
    return plain | {
        "username": token.user.username,
        "role": token.user.role,
        "assignments": token.assignment_ids and list(slugs.filter(pk__in=token.assignment_ids)),
        "students": token.student_ids and list(names.filter(pk__in=token.student_ids)),
        "sections": token.sections,
    }


class NewWebhook(Body):
    url: Url


class Webhook(Schema):
    id: int
    url: str
    active: bool = Field(description="False once the address has answered 410.")


class SavedWebhook(Webhook):
    secret: str = Field(description="For any Standard Webhooks library to verify with.")


@webhooks_router.get("/webhooks", response=responses({200: list[Webhook]}))
def list_webhooks(request: HttpRequest) -> QuerySet[models.Webhook]:
    return models.Webhook.objects.order_by("pk")


@webhooks_router.post("/webhooks", response=responses({201: SavedWebhook}))
def create_webhook(request: HttpRequest, body: NewWebhook) -> Status[models.Webhook]:
    webhook = models.Webhook(url=body.url)
    webhook.full_clean()
    webhook.save()
    return Status(201, webhook)


@webhooks_router.delete("/webhooks/{id}", response=responses({204: None}))
def delete_webhook(request: HttpRequest, id: Number) -> Status[None]:
    get_object_or_404(models.Webhook, pk=id).delete()
    return Status(204, None)
