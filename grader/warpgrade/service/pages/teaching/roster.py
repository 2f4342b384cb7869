"""Instructors' pages for students, and the import of a pasted or uploaded roster."""

from dataclasses import dataclass

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from warpgrade.files import decode_text
from warpgrade.gradebook.csv_file import CsvError, read_csv, write_csv
from warpgrade.service.assessments.sittings import outcome_of
from warpgrade.service.core import accounts, disclosure
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.models import Role, User
from warpgrade.service.pages.access import BOTH, WRITE, page, viewer
from warpgrade.service.pages.teaching.listing import csv_download, paginate, students

MAX_NAME_CHARACTERS = 200
MAX_EMAIL_CHARACTERS = 254
_HEADINGS = {
    "username": ("username", "login", "loginid", "sisloginid"),
    "name": ("name", "fullname", "student"),
    "first": ("firstname", "givenname"),
    "last": ("lastname", "surname", "familyname"),
    "email": ("email", "emailaddress"),
}
_COLUMNS = {heading: column for column, own in _HEADINGS.items() for heading in own}


@page("instructors", BOTH)
def roster(request: HttpRequest) -> HttpResponse:
    text, reason = request.POST.get("list", ""), ""
    if request.method == "POST":
        if upload := request.FILES.get("file"):
            text = decode_text(upload.read())
        try:
            added, known = enrol(text)
        except Refusal as refusal:
            reason = str(refusal)
        else:
            others = f" {known} already on the roster." if known else ""
            messages.success(request, f"{added} added.{others}")
            return redirect("roster")
    context = {"listed": paginate(request, students(request)), "text": text, "reason": reason}
    return render(request, "pages/teaching/roster.html", context, status=422 if reason else 200)


@page("instructors", WRITE)
def links(request: HttpRequest) -> HttpResponse:
    """Download a CSV of new sign-in links, for a mail merge."""
    chosen = students(request).filter(is_active=True)
    if request.POST.get("who") != "all":
        chosen = chosen.filter(last_login=None)
    with transaction.atomic():
        rows = [
            [each.username, each.name, each.email, accounts.sign_in_link(each)] for each in chosen
        ]
    table = [["username", "name", "email", "link"], *rows]
    return csv_download("sign-in-links.csv", write_csv(table))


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
        "days": accounts.LINK_LIFETIME.days,
        "listed": paginate(request, submissions.order_by("-submitted_at")),
        "outcomes": [outcome_of(each) for each in found.sittings.order_by("started_at")],
    }
    return render(request, "pages/teaching/student.html", context)


@dataclass(frozen=True)
class RosterEntry:
    line: int
    username: str
    name: str
    email: str


@transaction.atomic
def enrol(text: str) -> tuple[int, int]:
    """Add the listed students, and update the details of those who already have an account.

    Returns how many were added, and how many were known. If any line is bad, nothing is saved, and
    the `Refusal` names the line.
    """
    entries, before = _entries(text), User.objects.count()
    if not entries:
        raise Refusal("invalid", "The list is empty.")
    lines: dict[int, int] = {}
    for entry in entries:
        try:
            student = _save(entry)
            if lines.setdefault(student.pk, entry.line) != entry.line:
                raise Refusal("invalid", f'"{student}" is on line {lines[student.pk]} too.')
        except Refusal as refusal:
            raise Refusal("invalid", f"Line {entry.line}: {refusal}") from None
    added = User.objects.count() - before
    return added, len(entries) - added


def _save(entry: RosterEntry) -> User:
    if len(entry.name) > MAX_NAME_CHARACTERS or "\0" in entry.name:
        raise Refusal("invalid", f"A name has up to {MAX_NAME_CHARACTERS} printable characters.")
    if entry.email and not _is_email(entry.email):
        raise Refusal("invalid", f'"{entry.email}" is not an email address.')
    student = accounts.get_or_create(entry.username, name=entry.name, email=entry.email)
    details = {"name": entry.name or student.name, "email": entry.email or student.email}
    User.objects.filter(pk=student.pk).update(**details)
    return student


def _is_email(text: str) -> bool:
    try:
        validate_email(text)
    except ValidationError:
        return False
    return len(text) <= MAX_EMAIL_CHARACTERS


def _entries(text: str) -> list[RosterEntry]:
    rows = _rows(text)
    headings = ["".join(filter(str.isalpha, cell.lower())) for cell in rows[0][1]] if rows else []
    columns = [_COLUMNS.get(heading, "") for heading in headings]
    if "username" in columns or "email" in columns:
        return [_entry(line, columns, cells) for line, cells in rows[1:]]
    for line, cells in rows:
        if any(cells[3:]):
            raise Refusal(
                "invalid", f"Line {line}: more than three columns need a row of headings."
            )
    return [_entry(line, ["username", "name", "email"], cells) for line, cells in rows]


def _rows(text: str) -> list[tuple[int, list[str]]]:
    # Cells copied from a spreadsheet are separated by tabs, and may contain commas.
    delimiter = "\t" if "\t" in text else max(",;", key=text.count)
    try:
        rows = read_csv(text, delimiter)
    except CsvError as error:
        raise Refusal("invalid", f"Line {error.line} is not CSV: {error}.") from None
    return [(line, [" ".join(cell.split()) for cell in cells]) for line, cells in rows]


def _entry(line: int, columns: list[str], cells: list[str]) -> RosterEntry:
    row = dict(zip(columns, cells, strict=False))
    username = row.get("username") or row.get("email", "")
    name = row.get("name") or f"{row.get('first', '')} {row.get('last', '')}".strip()
    email = row.get("email") or (username if _is_email(username) else "")
    return RosterEntry(line, username, name, email)
