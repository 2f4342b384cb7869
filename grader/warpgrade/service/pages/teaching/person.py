"""The page of one student or assistant: their work and details, and exporting or deleting them."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from warpgrade.service.assessments.sittings import outcome_of
from warpgrade.service.core import accounts, archives, disclosure, erasing, people
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.gradebook import gradebook_rows
from warpgrade.service.core.models import Assignment, User
from warpgrade.service.core.models.accounts import caseless
from warpgrade.service.core.terms import slip_days_given, slip_days_left
from warpgrade.service.pages.access import BOTH, WRITE, page, viewer
from warpgrade.service.pages.teaching.forms import PersonForm
from warpgrade.service.pages.teaching.listing import paginate

_SWITCHES: dict[str, dict[str, object]] = {
    "turn-off": {"is_active": False},
    "turn-on": {"is_active": True},
    "unlist": {"leaderboard_name": ""},
}


@page("staff", BOTH)
def person(request: HttpRequest, id: int) -> HttpResponse:
    found, action = _find(request, id), request.POST.get("action", "")
    if request.method != "POST":
        return _show(request, found)
    if not viewer(request).is_instructor:
        raise Refusal("forbidden", "Only an instructor can change an account.")
    if action == "link":
        return _show(request, found, link=accounts.sign_in_link(found))
    if action in _SWITCHES:
        User.objects.filter(pk=id).update(**_SWITCHES[action])
    elif _save(request, form := PersonForm(request.POST), found):
        messages.success(request, "The details are saved.")
    else:
        return _show(request, found, form)
    return redirect("student", id)


@page("instructors")
def export(request: HttpRequest, id: int) -> FileResponse:
    found = _find(request, id)
    name = archives.student_zip_name(found)
    return FileResponse(archives.student_zip(found), as_attachment=True, filename=name)


@page("instructors", WRITE)
def delete(request: HttpRequest, id: int) -> HttpResponse:
    found = _find(request, id)
    if caseless(request.POST.get("username", "")) != caseless(found.username):
        raise Refusal("invalid", f'Nothing was deleted. To confirm, type "{found}".')
    erasing.erase(found)
    messages.success(request, f"{found} has been deleted, with all their work.")
    return redirect("roster")


def _find(request: HttpRequest, key: int) -> User:
    return get_object_or_404(people.roster_for(viewer(request)), pk=key)


def _save(request: HttpRequest, form: PersonForm, found: User) -> bool:
    try:
        if form.is_valid():
            people.update(found, viewer(request), **form.cleaned_data)
    except (Refusal, ValidationError) as error:
        form.add_error(None, str(error if isinstance(error, Refusal) else Refusal.of(error)))
    return not form.errors


def _show(
    request: HttpRequest, found: User, form: PersonForm | None = None, link: str = ""
) -> HttpResponse:
    submissions = disclosure.submissions_for(viewer(request)).filter(student=found)
    present = {name: getattr(found, name) for name in PersonForm.base_fields}
    graded = list(Assignment.objects.filter(practice=False))
    context = {
        "student": found,
        "form": form or PersonForm(initial=present | {"sections": "; ".join(found.sections)}),
        "link": link,
        "days": accounts.LINK_LIFETIME.days,
        "slip_days": (slip_days_left(found), slip_days_given(found)),
        "scores": list(zip(graded, gradebook_rows(graded, [found])[0].standings, strict=True)),
        "listed": paginate(request, submissions.order_by("-submitted_at")),
        "outcomes": [outcome_of(each) for each in found.sittings.order_by("started_at")],
    }
    return render(request, "pages/teaching/student.html", context, status=422 if form else 200)
