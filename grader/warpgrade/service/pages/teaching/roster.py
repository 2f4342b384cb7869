"""The students: adding them, letting them in, and each one's work."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from warpgrade.files import decode_text
from warpgrade.gradebook import write_csv
from warpgrade.service.assessments.marks import outcome_of
from warpgrade.service.core import accounts, disclosure
from warpgrade.service.core.models import Role, User
from warpgrade.service.core.refusals import Refusal
from warpgrade.service.pages.access import BOTH, WRITE, page, viewer
from warpgrade.service.pages.teaching.class_list import enrol
from warpgrade.service.pages.teaching.listing import paged, spreadsheet, students


@page("instructors", BOTH)
def roster(request: HttpRequest) -> HttpResponse:
    text, reason = request.POST.get("list", ""), ""
    if request.method == "POST":
        if upload := request.FILES.get("file"):
            text = decode_text(upload.read())
        try:
            done = enrol(text)
        except Refusal as refusal:
            reason = str(refusal)
        else:
            known = f" {done.known} already on the roster." if done.known else ""
            messages.success(request, f"{done.added} added.{known}")
            return redirect("roster")
    context = {"listed": paged(request, students(request)), "text": text, "reason": reason}
    return render(request, "pages/teaching/roster.html", context, status=422 if reason else 200)


@page("instructors", WRITE)
def links(request: HttpRequest) -> HttpResponse:
    """For a mail merge."""
    chosen = students(request).filter(is_active=True)
    if request.POST.get("who") != "all":
        chosen = chosen.filter(last_login=None)
    with transaction.atomic():
        rows = [
            [each.username, each.name, each.email, accounts.sign_in_link(each)] for each in chosen
        ]
    table = [["username", "name", "email", "link"], *rows]
    return spreadsheet("sign-in-links.csv", write_csv(table))


@page("instructors", BOTH)
def student(request: HttpRequest, id: int) -> HttpResponse:
    found = get_object_or_404(User, pk=id, role=Role.STUDENT)
    action = request.POST.get("action", "")
    changes: dict[str, dict[str, object]] = {
        "turn-off": {"is_active": False},
        "turn-on": {"is_active": True},
        "unlist": {"leaderboard_name": ""},
    }
    if action in changes:
        User.objects.filter(pk=id).update(**changes[action])
        return redirect("student", id)
    submissions = disclosure.submissions_for(viewer(request)).filter(student=found)
    context = {
        "student": found,
        "link": accounts.sign_in_link(found) if action == "link" else "",
        "days": accounts.LINK_LIFE.days,
        "listed": paged(request, submissions.order_by("-submitted_at")),
        "outcomes": [outcome_of(each) for each in found.sittings.order_by("started_at")],
    }
    return render(request, "pages/teaching/student.html", context)
