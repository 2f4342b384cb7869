"""The roster's page, and the import of a list, which is shown before it is saved."""

import base64

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from warpgrade.gradebook.csv_file import write_csv
from warpgrade.gradebook.roster import CODE_PAGES, Decoded, RosterError, decode_roster
from warpgrade.service.core import people
from warpgrade.service.core.errors import Refusal
from warpgrade.service.pages.access import BOTH, WRITE, page, viewer
from warpgrade.service.pages.teaching.listing import (
    csv_download,
    narrowed,
    paginate,
    sections,
)


@page("staff", BOTH)
def roster(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _show(request)
    if not viewer(request).is_instructor:
        raise Refusal("forbidden", "Only an instructor can change the roster.")
    decoded = Decoded(request.POST.get("list", ""))
    try:
        data = _posted_list(request)
        chosen = request.POST.get("encoding", "")
        decoded = decode_roster(data, chosen if chosen in CODE_PAGES else "")
        # A new choice of encoding changes the names, so they are shown again.
        if request.POST.get("action") != "save" or chosen != request.POST.get("shown_in", ""):
            return _preview(request, data, decoded)
        plan = people.enrol(decoded.text)
    except (Refusal, RosterError) as error:
        return _show(request, decoded.text, str(error))
    known = len(plan.people) - plan.added
    others = f" {known} already on the roster, {plan.updated} of them updated." if known else ""
    messages.success(request, f"{plan.added} added.{others}")
    return redirect("roster")


def _posted_list(request: HttpRequest) -> bytes:
    """A file, typed text, or the bytes of either as the preview sends them back."""
    typed, upload = request.POST.get("list", ""), request.FILES.get("file")
    if upload and typed.strip():
        raise Refusal(
            "invalid", "There is both a list and a file. Clear the list, or send it alone."
        )
    if upload:
        return bytes(upload.read())
    try:
        return base64.b64decode(request.POST.get("data", "")) or typed.encode()
    except ValueError:
        raise Refusal("invalid", "The form was damaged. Send the list again.") from None


def _preview(request: HttpRequest, data: bytes, decoded: Decoded) -> HttpResponse:
    plan, reason = None, ""
    try:
        plan = people.plan_roster(decoded.text)
    except Refusal as refusal:
        if not decoded.code_page:
            raise
        reason = str(refusal)  # Another encoding may mend it, and only the preview offers one.
    context = {
        "plan": plan,
        "reason": reason,
        "decoded": decoded,
        "code_pages": CODE_PAGES,
        "data": base64.b64encode(data).decode(),
    }
    status = 422 if reason else 200
    return render(request, "pages/teaching/roster_preview.html", context, status=status)


def _show(request: HttpRequest, text: str = "", reason: str = "") -> HttpResponse:
    listed = narrowed(request, people.roster_for(viewer(request))).prefetch_related("memberships")
    context = {
        "listed": paginate(request, listed),
        "sections": sections(request),
        "text": text,
        "reason": reason,
    }
    return render(request, "pages/teaching/roster.html", context, status=422 if reason else 200)


@page("instructors", WRITE)
def links(request: HttpRequest) -> HttpResponse:
    """Download a CSV of new sign-in links, for a mail merge."""
    chosen = narrowed(request, people.roster_for(viewer(request)))
    if request.POST.get("who") != "all":
        chosen = chosen.filter(last_login=None)
    made = people.sign_in_links(chosen)
    rows = ([each.username, each.name, each.email, link] for each, link in made)
    table = [["username", "name", "email", "link"], *rows]
    return csv_download("sign-in-links.csv", write_csv(table))
