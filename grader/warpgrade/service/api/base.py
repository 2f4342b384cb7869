"""What API routes share: authentication, the rate limit, field types and error responses."""

import time
from datetime import UTC, datetime
from typing import Annotated, Any

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from ninja import Schema
from ninja.security import HttpBearer
from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from warpgrade.service.core import accounts
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.marking import MAX_TEXT_CHARACTERS
from warpgrade.service.core.models import Role, User
from warpgrade.service.core.models.accounts import MAX_SLIP_DAYS
from warpgrade.service.core.uploads import refuse_second_file

PLATFORM_FACTOR = 20
"""A platform's account may make this many times more requests, since it acts for many students."""
# No control characters. PostgreSQL can neither store a NUL nor compare with one.
_ONE_LINE = r"^[^\x00-\x1f]*$"


class Token(HttpBearer):
    """Checks the bearer token, the rate limit and the role, before the request's body is parsed."""

    def __init__(self, *roles: Role) -> None:
        super().__init__()
        self._roles = roles

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        user = accounts.user_for_token(token)
        if user is None:
            return None
        _count_request(user)
        if user.role not in self._roles:
            raise Refusal("forbidden", f"A token with the role {user.role} cannot do this.")
        refuse_second_file(request)
        return user


MEMBERS = Token(Role.STUDENT, Role.ASSISTANT, Role.INSTRUCTOR, Role.PLATFORM)
PEOPLE = Token(Role.STUDENT, Role.ASSISTANT, Role.INSTRUCTOR)
STAFF = Token(Role.ASSISTANT, Role.INSTRUCTOR)
INSTRUCTORS = Token(Role.INSTRUCTOR)


def caller(request: HttpRequest) -> User:
    user: User = request.auth  # type: ignore[attr-defined]
    return user


def _count_request(user: User) -> None:
    limit = settings.WARPGRADE.limits.requests_per_minute
    limit *= PLATFORM_FACTOR if user.role == Role.PLATFORM else 1
    minute, second = divmod(int(time.time()), 60)
    key = f"requests:{user.pk}:{minute}"
    cache.add(key, 0, timeout=120)
    if cache.incr(key) > limit:
        raise Refusal(
            "rate-limited", f"The limit is {limit} requests a minute.", retry_seconds=60 - second
        )


def _check_year(moment: datetime) -> datetime:
    if not 2000 <= moment.year < 2200:
        raise ValueError("expected a year from 2000 to 2199")
    return moment.astimezone(UTC)


Slug = Annotated[str, Field(pattern=r"^[-a-zA-Z0-9_]+$", max_length=100)]
Name = Annotated[str, Field(pattern=_ONE_LINE, min_length=1, max_length=254)]
Label = Annotated[str, Field(pattern=_ONE_LINE, max_length=200)]
Url = Annotated[str, Field(pattern=_ONE_LINE, max_length=2000)]
Timestamp = Annotated[AwareDatetime, AfterValidator(_check_year)]
Number = Annotated[int, Field(ge=0, lt=2**31)]
SlipDays = Annotated[int, Field(ge=0, le=MAX_SLIP_DAYS)]
Section = Annotated[str, Field(pattern=r"^[^\x00-\x1f;]*$", min_length=1, max_length=200)]
Text = Annotated[str, Field(min_length=1, max_length=MAX_TEXT_CHARACTERS)]


class Body(BaseModel):
    """A JSON request body. Unknown fields are errors, so a misspelt deadline is never ignored."""

    model_config = ConfigDict(extra="forbid")


class Problem(Schema):
    code: str
    message: str


def responses(successes: dict[int, Any]) -> dict[Any, Any]:
    """A route's `successes`, plus the error statuses that any route can return."""
    return {**successes, frozenset({400, 401, 403, 404, 409, 413, 422, 429, 503}): Problem}


def non_json_response(media_type: str) -> dict[str, Any]:
    """The OpenAPI description of a response that is not JSON."""
    content = {media_type: {"schema": {"type": "string"}}}
    return {"responses": {200: {"description": "OK", "content": content}}}


def csv_response(text: str) -> HttpResponse:
    return HttpResponse(text, content_type="text/csv; charset=utf-8")
