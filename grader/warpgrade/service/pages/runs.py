"""A Run's status, which the workspace polls, and its report."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404

from warpgrade.service.core.disclosure import REPORT_POLICY
from warpgrade.service.pages.access import page, viewer
from warpgrade.service.workspace import runs


@page("members")
def status(request: HttpRequest, id: UUID) -> HttpResponse:
    visible = runs.runs_for(viewer(request)).defer("content", "result", "report")
    return JsonResponse({"stage": get_object_or_404(visible, pk=id).status})


@page("members")
def report(request: HttpRequest, id: UUID) -> HttpResponse:
    user = viewer(request)
    text = runs.report_for(user, get_object_or_404(runs.runs_for(user), pk=id))
    return HttpResponse(text, headers={"Content-Security-Policy": REPORT_POLICY})
