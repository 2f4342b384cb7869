"""The API's root: it mounts the routers, and turns each error into `{code, message}`."""

import logging
from typing import Any

from django.core import exceptions
from django.db import IntegrityError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.http.multipartparser import MultiPartParserError
from ninja import NinjaAPI, errors

from warpgrade.service.api.course import assignments_router, exercises_router
from warpgrade.service.api.integrations import tokens_router, webhooks_router
from warpgrade.service.api.submissions import gradebook_router, submissions_router
from warpgrade.service.api.workspace import workspace_router
from warpgrade.service.core.errors import Refusal
from warpgrade.service.database import OUTAGE_ERRORS

log = logging.getLogger(__name__)


class _Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Any) -> str:
        return str(operation.view_func.__name__)


# The interactive pages of django-ninja would load from a CDN.
api = _Api(title="Warpgrade", version="1", urls_namespace="api", docs_url=None)
for _router in (
    exercises_router, assignments_router, submissions_router, gradebook_router, tokens_router,
    webhooks_router, workspace_router,
):  # fmt: skip
    api.add_router("", _router)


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
        case Http404():
            return Refusal("not-found", "There is no such thing.")
        case IntegrityError():
            return Refusal("conflict", "Another request has just made the same change.")
        case errors.HttpError() | MultiPartParserError() | exceptions.SuspiciousOperation():
            return Refusal("invalid", "The request's body cannot be read.")
    log.warning("A request found the database down: %s", str(error).partition("\n")[0])
    return Refusal("unavailable", "The database is down. Try again soon.", retry_seconds=2)


def _error_response(request: HttpRequest, error: object) -> HttpResponse:
    refusal = _refusal_for(error)
    response = JsonResponse({"code": refusal.code, "message": str(refusal)}, status=refusal.status)
    if refusal.retry_seconds:
        response["Retry-After"] = refusal.retry_seconds
    if refusal.code == "unauthorized":
        response["WWW-Authenticate"] = "Bearer"
    return response


for _error_type in (
    Refusal, errors.AuthenticationError, errors.ValidationError, errors.HttpError, Http404,
    exceptions.ValidationError, exceptions.SuspiciousOperation, MultiPartParserError,
    IntegrityError, *OUTAGE_ERRORS,
):  # fmt: skip
    api.add_exception_handler(_error_type, _error_response)
