"""Showing long lists: paging, searching for students, and CSV downloads."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from warpgrade.service.core.models import Role, User

PAGE_ROWS = 50


def paginate(request: HttpRequest, rows: QuerySet[Any]) -> "Page[Any]":
    return Paginator(rows, PAGE_ROWS).get_page(request.GET.get("page"))


def students(request: HttpRequest) -> QuerySet[User]:
    word = request.GET.get("q", "").strip()
    matching = Q(username__icontains=word) | Q(name__icontains=word) | Q(email__icontains=word)
    return User.objects.filter(matching, role=Role.STUDENT).order_by("username")


def csv_download(name: str, text: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    # Without a byte-order mark, Excel reads names in the machine's own code page.
    return HttpResponse(text.encode("utf-8-sig"), "text/csv; charset=utf-8", headers=headers)
