"""Routes for the caller's own account: their scores and terms, leaderboard name and tokens."""

from datetime import datetime
from typing import Annotated

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status

from warpgrade.service.api import base
from warpgrade.service.api.base import caller, responses
from warpgrade.service.api.gradebook import Standing
from warpgrade.service.api.integrations import IssuedToken, Token, describe_token
from warpgrade.service.api.roster import Person
from warpgrade.service.core import accounts, people
from warpgrade.service.core.gradebook import gradebook_rows
from warpgrade.service.core.models import User
from warpgrade.service.core.reach import assignments_for
from warpgrade.service.core.terms import slip_days_left, terms_for

account_router = Router(auth=base.PEOPLE, tags=["account"])


class Account(Person):
    slip_days_left: int

    @staticmethod
    def resolve_slip_days_left(user: User) -> int:
        return slip_days_left(user)


class AccountChange(base.Body):
    leaderboard_name: Annotated[str, Field(max_length=40, description="Empty to stay off them.")]


class Terms(Schema):
    deadline: datetime | None = Field(description="With any extension.")
    closes_at: datetime | None = Field(description="After it, no late work is taken.")
    slip_days: int = Field(description="How many days late can be free.")
    attempts_left: int | None


class Progress(Schema):
    assignment: str
    terms: Terms
    standing: Standing


class OwnToken(base.Body):
    label: base.Label = ""


@account_router.get("/me", response=responses({200: Account}))
def get_account(request: HttpRequest) -> User:
    return caller(request)


@account_router.patch("/me", response=responses({200: Account}))
def change_account(request: HttpRequest, body: AccountChange) -> User:
    user, name = caller(request), body.leaderboard_name.strip()
    people.check_leaderboard_name(name)
    return people.update(user, user, leaderboard_name=name)


@account_router.get("/me/progress", response=responses({200: list[Progress]}))
def get_progress(request: HttpRequest) -> list[dict[str, object]]:
    """The caller's terms, and the score that counts, on each open assignment."""
    user = caller(request)
    listed = list(assignments_for(user))
    [row] = gradebook_rows(listed, [user])
    return [
        {"assignment": each.slug, "terms": terms_for(each, user), "standing": standing}
        for each, standing in zip(listed, row.standings, strict=True)
    ]


@account_router.get("/me/tokens", response=responses({200: list[Token]}))
def list_own_tokens(request: HttpRequest) -> list[dict[str, object]]:
    return [describe_token(each) for each in caller(request).tokens.order_by("pk")]


@account_router.post("/me/tokens", response=responses({201: IssuedToken}))
def create_own_token(request: HttpRequest, body: OwnToken) -> Status[dict[str, object]]:
    token, secret = accounts.issue_own_token(caller(request), body.label)
    return Status(201, describe_token(token) | {"token": secret})


@account_router.delete("/me/tokens/{id}", response=responses({204: None}))
def revoke_own_token(request: HttpRequest, id: base.Number) -> Status[None]:
    accounts.revoke_token(get_object_or_404(caller(request).tokens, pk=id))
    return Status(204, None)
