"""Students and assistants: their details and sections, and enrolling them from a roster."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet

from warpgrade.gradebook.roster import Entry, RosterError, read_roster
from warpgrade.service.core import accounts, lateness
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.models import ClassPage, Membership, Role, User
from warpgrade.service.core.models.accounts import caseless
from warpgrade.service.core.reach import students_for

ROLES = (Role.STUDENT, Role.ASSISTANT)
MAX_EMAIL_CHARACTERS = 254


def roster_for(viewer: User) -> QuerySet[User]:
    """An instructor's roster has the assistants too."""
    found = User.objects.filter(role__in=ROLES) if viewer.is_instructor else students_for(viewer)
    return found.order_by("username")


def all_sections() -> list[str]:
    return list(Membership.objects.values_list("section", flat=True).distinct())


def spelt_as_known(sections: Iterable[str]) -> list[str]:
    """Each section once, with the capitals that it already has."""
    known = {caseless(each): each for each in all_sections()}
    return sorted({known.setdefault(caseless(each), each) for each in sections})


@transaction.atomic
def update(
    person: User, author: User, sections: Sequence[str] | None = None, **values: Any
) -> User:
    """Change the given fields. Raises `ValidationError`."""
    person = accounts.lock(person.pk)
    if values.get("email") and caseless(values["email"]) != caseless(person.email):
        _check_address(values["email"], person)
    for name, value in values.items():
        setattr(person, name, value)
    person.clean_fields(
        exclude=[each.name for each in User._meta.fields if each.name not in values]
    )
    person.save()
    if "name" in values:
        ClassPage.objects.all().delete()
    if sections is not None:
        _set_sections(person, sections)
    if "extra_slip_days" in values:
        lateness.settle(person.pk, author)
    return person


def _set_sections(person: User, sections: Iterable[str]) -> None:
    wanted = [Membership(user=person, section=each) for each in spelt_as_known(sections)]
    for each in wanted:
        each.clean_fields()
    person.memberships.all().delete()
    Membership.objects.bulk_create(wanted)


def _check_address(email: str, person: User | None) -> None:
    try:
        validate_email(email)
    except ValidationError:
        raise Refusal("invalid", f'"{email}" is not an email address.') from None
    if len(email) > MAX_EMAIL_CHARACTERS:
        raise Refusal("invalid", f"An address has up to {MAX_EMAIL_CHARACTERS} characters.")
    if owner := next((each for each in accounts.with_address(email) if each != person), None):
        raise Refusal("conflict", f'{email} is the address of "{owner}".')


@dataclass(frozen=True)
class Enrolment:
    """One person, as they will be once the roster is saved."""

    line: int
    username: str
    name: str
    email: str
    role: str
    sections: tuple[str, ...]
    account: User | None
    changes: tuple[str, ...] = ()
    """The fields that will differ from the account's."""


@dataclass(frozen=True)
class Plan:
    people: Sequence[Enrolment]
    notes: Sequence[str]

    @property
    def added(self) -> int:
        return sum(each.account is None for each in self.people)

    @property
    def updated(self) -> int:
        return sum(bool(each.changes) for each in self.people)

    @property
    def unchanged(self) -> int:
        return len(self.people) - self.added - self.updated


def plan_roster(text: str) -> Plan:
    """What saving this roster would do. If any line is bad, the `Refusal` names it."""
    listed = _Listed()
    try:
        roster = read_roster(text)
        for entry in roster.entries:
            try:
                listed.add(entry)
            except Refusal as refusal:
                raise RosterError(str(refusal), entry.line) from None
    except RosterError as error:
        raise Refusal("invalid", str(error)) from None
    people = [_enrolment(entry, account) for entry, account in listed.people.values()]
    return Plan(people, [*roster.notes, *listed.notes])


@transaction.atomic
def enrol(text: str) -> Plan:
    """Add the people listed, and update those who have an account. Nobody is removed."""
    plan = plan_roster(text)
    if plan.updated:
        ClassPage.objects.all().delete()  # They may show an old name.
    for each in plan.people:
        if each.account and not each.changes:
            continue
        person = each.account or User(username=each.username, password="!")
        person.name, person.email, person.role = each.name, each.email, each.role
        person.save()
        if each.sections:
            _set_sections(person, each.sections)
    return plan


@dataclass
class _Listed:
    """The people of a roster so far. Two lines about one person are merged, if they agree."""

    people: dict[object, tuple[Entry, User | None]] = field(default_factory=dict)
    by_address: dict[str, object] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add(self, entry: Entry) -> None:
        entry = replace(entry, username=accounts.checked_username(entry.username))
        account, address = _account_of(entry), caseless(entry.email)
        key = account.pk if account else caseless(entry.username)
        if address and not (account and caseless(account.email) == address):
            _check_address(entry.email, account)
            if (owner := self.by_address.setdefault(address, key)) != key:
                line = self.people[owner][0].line
                raise Refusal("invalid", f"{entry.email} is someone else's address on line {line}.")
        if key in self.people:
            earlier = self.people[key][0]
            self.notes.append(f"Line {entry.line} repeats the person of line {earlier.line}.")
            entry = _merged(earlier, entry)
        self.people[key] = (entry, account)


def _account_of(entry: Entry) -> User | None:
    """An account that was made from an address alone is found by that address."""
    account = accounts.find(entry.username)
    if account is None and entry.email:
        account = User.objects.filter(caseless_username=caseless(entry.email)).first()
    if account and account.role not in ROLES:
        raise Refusal("conflict", f'The account "{account}" exists, with the role {account.role}.')
    return account


def _merged(first: Entry, second: Entry) -> Entry:
    values: dict[str, Any] = {"sections": (*first.sections, *second.sections)}
    for name in ("name", "email", "role"):
        one, other = getattr(first, name), getattr(second, name)
        if one and other and caseless(one) != caseless(other):
            raise Refusal(
                "invalid", f'"{second.username}" is on line {first.line} too, with another {name}.'
            )
        values[name] = one or other
    return replace(first, **values)


def _enrolment(entry: Entry, account: User | None) -> Enrolment:
    old = account or User(username=entry.username)
    had = tuple(account.sections) if account else ()
    same_address = caseless(entry.email) == caseless(old.email)
    same_sections = set(map(caseless, entry.sections)) == set(map(caseless, had))
    fresh = {
        "name": entry.name != old.name and entry.name,
        "email": not same_address and entry.email,
        "role": entry.role != old.role and entry.role,
        "sections": not same_sections and tuple(dict.fromkeys(entry.sections)),
    }
    values: dict[str, Any] = {name: value for name, value in fresh.items() if value}
    kept = Enrolment(entry.line, old.username, old.name, old.email, old.role, had, account)
    return replace(kept, **values, changes=tuple(values) if account else ())


@transaction.atomic
def sign_in_links(people: QuerySet[User]) -> list[tuple[User, str]]:
    return [(each, accounts.sign_in_link(each)) for each in people.filter(is_active=True)]


def check_leaderboard_name(name: str) -> None:
    if not name.isprintable():
        raise ValidationError("Use only characters that can be seen.")
