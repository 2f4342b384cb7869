"""Routes for students and assistants: the roster, sign-in links, exporting and deleting."""

from typing import Annotated, Literal

from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest
from ninja import Field, File, Form, Router, Schema, Status
from ninja.files import UploadedFile

from warpgrade.gradebook.roster import CODE_PAGES, RosterError, decode_roster
from warpgrade.gradebook.roster.entries import quoted
from warpgrade.service.api import base
from warpgrade.service.api.base import Name, Section, caller, non_json_response, responses
from warpgrade.service.core import accounts, archives, erasing, people
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.models import User
from warpgrade.service.core.reach import in_sections

roster_router = Router(auth=base.INSTRUCTORS, tags=["roster"])


class Listed(Schema):
    username: str
    name: str
    email: str
    role: str
    section: str = Field(description="Several are separated by semicolons.")

    @staticmethod
    def resolve_section(person: User | people.Enrolment) -> str:
        return "; ".join(person.sections)


class Person(Listed):
    active: bool = Field(alias="is_active")
    leaderboard_name: str
    extra_slip_days: int


class PersonChange(base.Body):
    name: base.Label = ""
    email: Annotated[str, Field(max_length=people.MAX_EMAIL_CHARACTERS)] = ""
    role: Literal["student", "assistant"] = "student"
    sections: list[Section] = []
    active: bool = True
    leaderboard_name: Literal[""] = Field("", description="Takes them off the leaderboards.")
    extra_slip_days: base.SlipDays = 0


class RosterForm(Schema):
    preview: bool = Field(False, description="Say what would be saved, and save nothing.")
    encoding: str = Field(
        "", description=f"Of a file that is not Unicode: {', '.join(CODE_PAGES)}."
    )


class Enrolled(Schema):
    saved: bool
    added: int
    updated: int
    people: list[Listed]
    notes: list[str] = Field(description="How the file was read, and each line that was left out.")


class LinksWanted(base.Body):
    usernames: list[Name] | None = Field(None, description="By default, all who never signed in.")


class Link(Schema):
    username: str
    name: str
    email: str
    link: str


@roster_router.get("/roster", auth=base.STAFF, response=responses({200: list[Person]}))
def get_roster(request: HttpRequest, section: Section | None = None) -> QuerySet[User]:
    """Students and assistants. An assistant gets their own students."""
    found = people.roster_for(caller(request)).prefetch_related("memberships")
    return found.filter(in_sections(people.spelt_as_known([section]))) if section else found


@roster_router.post("/roster", response=responses({200: Enrolled}))
def post_roster(
    request: HttpRequest, file: File[UploadedFile], form: Form[RosterForm]
) -> dict[str, object]:
    """Add or update those in the file. If any line is unclear it is named, and nothing is saved."""
    if form.encoding and form.encoding not in CODE_PAGES:
        raise Refusal("invalid", f"encoding: expected one of {', '.join(CODE_PAGES)}.")
    try:
        decoded = decode_roster(file.read(), form.encoding)
    except RosterError as error:
        raise Refusal("invalid", str(error)) from None
    if decoded.code_page and not (form.encoding or form.preview):
        doubtful = next((it for it in decoded.text.splitlines() if not it.isascii()), "")
        raise Refusal(
            "invalid",
            f"The file is not Unicode, and its encoding is unclear: as {decoded.code_page}, a line "
            f"reads {quoted(doubtful)}. Save it as CSV UTF-8, or give `encoding`.",
        )
    plan = people.plan_roster(decoded.text) if form.preview else people.enrol(decoded.text)
    read_as = [f"The file was read as {decoded.code_page}."] if decoded.code_page else []
    counts = {"saved": not form.preview, "added": plan.added, "updated": plan.updated}
    return counts | {"people": plan.people, "notes": [*read_as, *plan.notes]}


@roster_router.get("/roster/{path:username}", auth=base.STAFF, response=responses({200: Person}))
def get_person(request: HttpRequest, username: Name) -> User:
    return _find(request, username)


@roster_router.patch("/roster/{path:username}", response=responses({200: Person}))
def change_person(request: HttpRequest, username: Name, body: PersonChange) -> User:
    """Only the fields given change."""
    values = body.model_dump(exclude_unset=True)
    if "active" in values:
        values["is_active"] = values.pop("active")
    return people.update(_find(request, username), caller(request), **values)


@roster_router.delete("/roster/{path:username}", response=responses({204: None}))
def delete_person(request: HttpRequest, username: Name) -> Status[None]:
    """For good, with their submissions, scores, sittings and certificates."""
    erasing.erase(_find(request, username))
    return Status(204, None)


@roster_router.get(
    "/exports/{path:username}",
    response=responses({}),
    openapi_extra=non_json_response("application/zip"),
)
def export_person(request: HttpRequest, username: Name) -> FileResponse:
    """All that is kept about them, to hand to them."""
    found = _find(request, username)
    name = archives.student_zip_name(found)
    return FileResponse(archives.student_zip(found), as_attachment=True, filename=name)


@roster_router.post("/sign-in-links", response=responses({201: list[Link]}))
def create_sign_in_links(request: HttpRequest, body: LinksWanted) -> Status[list[Link]]:
    """Each works once. An account that is turned off gets none."""
    chosen = people.roster_for(caller(request))
    if body.usernames is None:
        chosen = chosen.filter(last_login=None)
    else:
        chosen = chosen.filter(pk__in=[_find(request, name).pk for name in body.usernames])
    made = [
        Link(username=each.username, name=each.name, email=each.email, link=link)
        for each, link in people.sign_in_links(chosen)
    ]
    return Status(201, made)


def _find(request: HttpRequest, name: str) -> User:
    found = accounts.find(name)
    if found and people.roster_for(caller(request)).contains(found):
        return found
    raise Refusal("not-found", f'Your roster has no "{name}".')
