"""A pasted or uploaded list of students."""

from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction

from warpgrade.gradebook import CsvError, read_csv
from warpgrade.service.core import accounts
from warpgrade.service.core.models import User
from warpgrade.service.core.refusals import Refusal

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


@dataclass(frozen=True)
class Entry:
    line: int
    username: str
    name: str
    email: str


@dataclass(frozen=True)
class Enrolment:
    added: int
    known: int


@transaction.atomic
def enrol(text: str) -> Enrolment:
    """All of them or none: `Refusal` names the line. A known student's details are updated."""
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
    return Enrolment(added, len(entries) - added)


def _save(entry: Entry) -> User:
    if len(entry.name) > MAX_NAME_CHARACTERS or "\0" in entry.name:
        raise Refusal("invalid", f"A name has up to {MAX_NAME_CHARACTERS} printable characters.")
    if entry.email and not _is_email(entry.email):
        raise Refusal("invalid", f'"{entry.email}" is not an email address.')
    student = accounts.account(entry.username, name=entry.name, email=entry.email)
    details = {"name": entry.name or student.name, "email": entry.email or student.email}
    User.objects.filter(pk=student.pk).update(**details)
    return student


def _is_email(text: str) -> bool:
    try:
        validate_email(text)
    except ValidationError:
        return False
    return len(text) <= MAX_EMAIL_CHARACTERS


def _entries(text: str) -> list[Entry]:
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
    # Cells copied from a spreadsheet are parted by tabs, and may well hold commas.
    delimiter = "\t" if "\t" in text else max(",;", key=text.count)
    try:
        rows = read_csv(text, delimiter)
    except CsvError as error:
        raise Refusal("invalid", f"Line {error.line} is not CSV: {error}.") from None
    return [(line, [" ".join(cell.split()) for cell in cells]) for line, cells in rows]


def _entry(line: int, columns: list[str], cells: list[str]) -> Entry:
    row = dict(zip(columns, cells, strict=False))
    username = row.get("username") or row.get("email", "")
    name = row.get("name") or f"{row.get('first', '')} {row.get('last', '')}".strip()
    email = row.get("email") or (username if _is_email(username) else "")
    return Entry(line, username, name, email)
