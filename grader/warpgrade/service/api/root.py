"""The API's root: it mounts the routers, and has the page for browsing them."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from ninja import NinjaAPI

from warpgrade.service.api import errors
from warpgrade.service.api.account import account_router
from warpgrade.service.api.assessments import assessments_router, certificates_router
from warpgrade.service.api.course import assignments_router, exercises_router
from warpgrade.service.api.gradebook import gradebook_router
from warpgrade.service.api.integrations import tokens_router, webhooks_router
from warpgrade.service.api.marking import marking_router
from warpgrade.service.api.roster import roster_router
from warpgrade.service.api.submissions import submissions_router
from warpgrade.service.api.workspace import workspace_router


class _Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Any) -> str:
        return str(operation.view_func.__name__)


# The page of django-ninja's own would break the Content-Security-Policy, and has no dark mode.
api = _Api(title="Warpgrade", version="1", urls_namespace="api", docs_url=None)
for _router in (
    exercises_router, assignments_router, submissions_router, gradebook_router, marking_router,
    roster_router, assessments_router, certificates_router, account_router, tokens_router,
    webhooks_router, workspace_router,
):  # fmt: skip
    api.add_router("", _router)
for _error_type in errors.HANDLED:
    api.add_exception_handler(_error_type, errors.error_response)


@require_safe
def browse(request: HttpRequest) -> HttpResponse:
    return render(request, "api/browse.html")
