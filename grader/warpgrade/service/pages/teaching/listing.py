"""Showing long lists: paging, searching for students, and CSV downloads."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from warpgrade.service.core.models import User
from warpgrade.service.core.people import all_sections
from warpgrade.service.core.reach import in_sections, students_for
from warpgrade.service.pages.access import viewer

PAGE_ROWS = 50


def paginate(request: HttpRequest, rows: QuerySet[Any]) -> "Page[Any]":
    return Paginator(rows, PAGE_ROWS).get_page(request.GET.get("page"))


def students(request: HttpRequest) -> QuerySet[User]:
    """Those that the viewer teaches, narrowed by the search form."""
    return narrowed(request, students_for(viewer(request)))


def narrowed(request: HttpRequest, people: QuerySet[User]) -> QuerySet[User]:
    if word := request.GET.get("q", "").strip():
        named = Q(caseless_username__contains=word.casefold()) | Q(name__icontains=word)
        people = people.filter(named | Q(email__icontains=word))
    if section := request.GET.get("section"):
        people = people.filter(in_sections([section]))
    return people.order_by("username")


def sections(request: HttpRequest) -> list[str]:
    """Those that the search form offers."""
    user = viewer(request)
    return all_sections() if user.is_instructor else user.sections or all_sections()


def csv_download(name: str, text: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    # Without a byte-order mark, Excel reads names in the machine's own code page.
    return HttpResponse(text.encode("utf-8-sig"), "text/csv; charset=utf-8", headers=headers)
