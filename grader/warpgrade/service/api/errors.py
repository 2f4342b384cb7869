"""Turns each error into `{code, message}`, whether a route, Django or the web server meets it."""

import json
import logging
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.core import exceptions
from django.db import IntegrityError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.http.multipartparser import MultiPartParserError
from ninja import errors
from waitress.channel import HTTPChannel
from waitress.task import ErrorTask

from warpgrade.errors import ExerciseError
from warpgrade.service.core.errors import Refusal
from warpgrade.service.database import OUTAGE_ERRORS

PREFIX = "/api/"
HANDLED = (
    Refusal, errors.AuthenticationError, errors.ValidationError, errors.HttpError, Http404,
    exceptions.ValidationError, exceptions.SuspiciousOperation, MultiPartParserError,
    exceptions.ObjectDoesNotExist, ExerciseError, IntegrityError, *OUTAGE_ERRORS,
)  # fmt: skip
_JSON = "application/json"

Handler = Callable[[HttpRequest], HttpResponse]

log = logging.getLogger(__name__)


def _refusal_for(error: object) -> Refusal:
    match error:
        case Refusal():
            return error
        case errors.AuthenticationError():
            return Refusal("unauthorized", "Send a valid token, as `Authorization: Bearer TOKEN`.")
        case errors.ValidationError():
            reasons = (f"{each['loc'][-1]}: {each['msg']}." for each in error.errors)
            return Refusal("invalid", " ".join(reasons))
        case exceptions.ValidationError():
            return Refusal.of(error)
        case Http404() | exceptions.ObjectDoesNotExist():
            return Refusal("not-found", "There is no such thing.")
        case IntegrityError():
            return Refusal("conflict", "Another request has just made the same change.")
        case errors.HttpError() | MultiPartParserError() | exceptions.SuspiciousOperation():
            return Refusal("invalid", "The request's body cannot be read.")
        case ExerciseError():
            log.warning("A request cannot be answered: %s", error)
            return Refusal("unavailable", "The course cannot be read just now.")
    log.warning("A request found the database down: %s", str(error).partition("\n")[0])
    return Refusal("unavailable", "The database is down. Try again soon.", retry_seconds=2)


def error_response(request: HttpRequest, error: object) -> HttpResponse:
    refusal = _refusal_for(error)
    response = JsonResponse({"code": refusal.code, "message": str(refusal)}, status=refusal.status)
    if refusal.retry_seconds:
        response["Retry-After"] = refusal.retry_seconds
    if refusal.code == "unauthorized":
        response["WWW-Authenticate"] = "Bearer"
    return response


def _body_for(status: int) -> bytes:
    """The error of a request that reached no route, or that broke the one it reached."""
    limit = settings.WARPGRADE.limits.submission_bytes
    code, message = {
        404: ("not-found", f"There is no such route. {PREFIX}v1/openapi.json lists them."),
        405: ("wrong-method", "This route does not take that method. `Allow` lists its own."),
        413: ("too-large", f"The request is too large. A file has up to {limit:,} bytes."),
        500: ("server-error", "The service failed. Its log says why."),
    }.get(status, ("invalid", f"The request was refused: {HTTPStatus(status).phrase}."))
    return json.dumps({"code": code, "message": message}).encode()


def errors_as_json(get_response: Handler) -> Handler:

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        is_ours = request.path.startswith(PREFIX) and response.status_code >= HTTPStatus.BAD_REQUEST
        if is_ours and not response.get("Content-Type", "").startswith(_JSON):
            response.content = _body_for(response.status_code)
            response["Content-Type"], response["Content-Length"] = _JSON, len(response.content)
        return response

    return middleware


class _ErrorTask(ErrorTask):
    def execute(self) -> None:
        parsed: Any = self.request
        if not getattr(parsed, "path", "").startswith(PREFIX):
            super().execute()
            return
        body = _body_for(parsed.error.code)
        self.status, self.content_length = f"{parsed.error.code} {parsed.error.reason}", len(body)
        self.response_headers = [("Content-Type", _JSON)]
        self.set_close_on_finish()
        self.write(body)


class Channel(HTTPChannel):
    """Waitress itself answers a request that is too large or malformed."""

    error_task_class = _ErrorTask
