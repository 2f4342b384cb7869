"""A roster with no headings. Each line is one person, or a mail program's list of addresses."""

import re
from collections.abc import Iterator, Sequence

from warpgrade.gradebook.csv_file import CsvError, read_csv
from warpgrade.gradebook.roster.entries import (
    ADDRESS,
    Entry,
    Roster,
    RosterError,
    is_address,
    quoted,
    tidy,
)
from warpgrade.gradebook.table import words

_MAILBOX = re.compile(
    rf"([^<>@;()]*)[<(]\s*(?:mailto:)?({ADDRESS.pattern})\s*[>)]|(?:mailto:)?({ADDRESS.pattern})"
)
_MAIL_FIELD = re.compile(r"(?:to|cc|bcc): ", re.IGNORECASE)
_BULLET = re.compile(r"\s*(?:[-*\u2022]|\d+[.)]) +")
_DIGIT = re.compile(r"\d")
_BETWEEN = " \t,;|"
_USE_HEADINGS = 'Add a first line that names the columns, such as "username,name,email".'
_MAX_LINE_CHARACTERS = 100_000


def read_list(text: str) -> Roster:
    entries: list[Entry] = []
    notes = []
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > _MAX_LINE_CHARACTERS or re.search(r"[^\s,;]{1000}", line):
            raise RosterError("it is too long to be a line of a roster.", number)
        if line.lstrip().startswith("#"):
            notes.append(f"Line {number} is left out: it is a comment.")
        elif line.strip().strip(f'{_BETWEEN}"'):
            line = line[start.end() :] if (start := _start_of_list(line)) else line
            entries += _mailboxes(number, line) or [_person(number, _cells(number, line))]
    if entries:
        _check_not_headings(entries[0], entries[1:])
    return Roster(tuple(entries), tuple(notes))


def _start_of_list(line: str) -> re.Match[str] | None:
    return _BULLET.match(line) or _MAIL_FIELD.match(line)


def _mailboxes(number: int, line: str) -> list[Entry]:
    """The people of a line that holds nothing but `Name <address>` and bare addresses."""
    if "@" not in line or _MAILBOX.sub("", line).strip(f'{_BETWEEN}"'):
        return []
    return list(_each_mailbox(number, line))


def _each_mailbox(number: int, line: str) -> Iterator[Entry]:
    for name, bracketed, bare in _MAILBOX.findall(line):
        address, name = (bracketed or bare).strip("'"), tidy(name.strip(f"{_BETWEEN}\"'"))
        if name.count(",") > 1:
            raise RosterError(f"{quoted(name)} is not one name. {_USE_HEADINGS}", number)
        yield Entry(number, address, name, address)


def _cells(number: int, line: str) -> list[str]:
    # Cells copied from a spreadsheet are separated by tabs, and may contain commas.
    unquoted = re.sub(r'"[^"]*"', "", line)
    separator = next((each for each in "\t;|" if each in unquoted.rstrip(_BETWEEN)), ",")
    try:
        [(_, cells)] = read_csv(line.rstrip(_BETWEEN), separator)
    except CsvError as error:
        raise RosterError(f"it is not CSV: {error}.", number) from None
    return [tidy(cell) for cell in cells]


def _person(number: int, cells: Sequence[str]) -> Entry:
    if len(cells) == 1 and (parts := cells[0].rpartition(" "))[0][:1].isupper() and "@" in parts[2]:
        cells = [parts[0].rstrip(" -:"), parts[2]]
    if not cells[0] and not any(map(is_address, cells)):
        raise RosterError("it has no username and no email address.", number)
    addresses = {cell.casefold(): cell for cell in cells if is_address(cell)}
    others = [cell for cell in cells if cell and not is_address(cell)]
    email = next(iter(addresses.values()), "")
    has_no_name = len(cells) > 2 and not cells[1] and " " not in cells[0]
    match others:
        case [name] if len(addresses) == 1 and _is_name(name) and not has_no_name:
            return Entry(number, email, name, email)
        case [username] if len(addresses) <= 1:
            return Entry(number, username, "", email)
        case [username, name] if len(addresses) <= 1 and _go_together(username, name):
            return Entry(number, username, name, email)
        case [name, username] if len(addresses) == 1 and _go_together(username, name):
            return Entry(number, username, name, email)
    raise RosterError(
        f"it is not clear which cell is the username, the name or the address. {_USE_HEADINGS}",
        number,
    )


def _is_name(text: str) -> bool:
    """Names have spaces or capitals, or are in a script that has none. Usernames have digits."""
    is_one_word = not (text[0].islower() or re.search(r"[\d._]", text))
    return (" " in text or is_one_word) and "@" not in text


def _go_together(username: str, name: str) -> bool:
    """Whether these are a username and a name, and not the two halves of "Lovelace, Ada"."""
    if " " in username or not _is_name(name):
        return False
    is_clear = username.isupper() or username.casefold() in words(name)
    return not _is_name(username) or (" " in name and is_clear)


def _check_not_headings(first: Entry, others: Sequence[Entry]) -> None:
    """A first line that looks unlike all the others is a title, or headings in unknown words."""
    if first.email or not others:
        return
    is_odd = _is_name(first.username) and not any(_is_name(each.username) for each in others)
    if len(others) > 1 and not _DIGIT.search(first.username):
        is_odd |= all(_DIGIT.search(each.username) for each in others) and bool(first.name)
        is_odd |= len(first.name.split()) == 1 and all(" " in each.name for each in others)
        is_odd |= all(each.email for each in others) and not first.name
    if is_odd:
        raise RosterError(
            f"{quoted(first.username)} looks like a title or a heading. Remove the line, or use "
            'the headings "username", "name" and "email".',
            first.line,
        )
