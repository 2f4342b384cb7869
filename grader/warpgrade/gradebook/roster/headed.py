"""A roster with a row of headings: which column holds what, and which rows are people."""

import itertools
from collections.abc import Iterator, Sequence

from warpgrade.gradebook.csv_file import CsvFile, Row
from warpgrade.gradebook.roster.entries import (
    ADDRESS,
    Entry,
    Roster,
    RosterError,
    is_address,
    quoted,
    sections_in,
    tidy,
)
from warpgrade.gradebook.table import MAX_TITLE_ROWS, Table, folded, role_of, table_at, words

_HEADINGS = {
    "username": "usuario utilisateur utente benutzer benutzerkennung loginname account usernames",
    "email": """emails emailaddresses courriel adressecourriel correo correoelectronico
        direcciondecorreo epost""",
    "name": "names students displayname preferredname nome nomecompleto",
    "first": "firstnames givennames",
    "last": "cognome sobrenome familienname",
    "section": "section sections sectionname coursesection labsection",
    "role": "role roles rolle rol courserole",
}
"""Besides those of a gradebook. These take precedence."""
_FIELD_OF = {word: field for field, own in _HEADINGS.items() for word in own.split()}
_FROM_GRADEBOOK = {
    "login": "username",
    "id": "id",
    "name": "name",
    "first": "first",
    "last": "last",
}
_WEAK_IDS = ("id", "integrationid", "identifier")
"""A platform's own numbers, used only if the table has no other id."""
_ROW_NUMBER = "number"
_ROLES = {
    "student": "student students learner studentenrollment teilnehmerin etudiant estudiante",
    "assistant": "assistant ta teachingassistant tutor grader noneditingteacher taenrollment",
}
_ROLE_OF = {word: role for role, own in _ROLES.items() for word in own.split()}
_LEFT_OUT_ROLES = ("instructor", "teacher", "designer", "observer", "manager", "guest")
_CANVAS_TEST_STUDENT = ("Student, Test", "Test Student")


def _field_of(heading: str) -> str:
    own = words(heading)
    if field := _FIELD_OF.get(folded(heading)):
        return field
    if own[:1] == ["student"] and (field := _field_of(" ".join(own[1:]))):
        return field
    field = _FROM_GRADEBOOK.get(role_of(heading) or "", "")
    return "email" if field == "username" and _names_mail(heading) else field


def _names_mail(heading: str) -> bool:
    return "mail" in folded(heading) or "courriel" in folded(heading)


def find_header(file: CsvFile, separators: str) -> tuple[str, int] | None:
    """The separator and the number of the row with the most known headings, if there is one."""
    best, most = None, 0
    for separator in separators:
        for number, row in enumerate(itertools.islice(file.rows(separator), MAX_TITLE_ROWS)):
            cells = [tidy(cell.text) for cell in row.cells]
            known = {field for cell in cells if (field := _field_of(cell))}
            # A lone heading may be a title, such as "Student", or the username "sid".
            is_first = not file.text[: row.cells[0].start].strip() and "sid" not in cells
            is_sure = len(known) > 1 or bool(known & {"username", "email"}) or is_first
            if len(known) > most and is_sure and not any(map(ADDRESS.search, cells)):
                best, most = (separator, number), len(known)
    return best


def read_table(file: CsvFile, separator: str, number: int) -> Roster:
    table = table_at(file, separator, number)
    columns = _columns(table)
    *above, header = itertools.islice(file.rows(separator), number + 1)
    if not {"username", "email"} & set(columns):
        raise RosterError(
            'no column has usernames, email addresses or ids. Head one "username" or "email".',
            header.line,
        )
    notes = [*_column_notes(table, columns), *_title_notes(above, header)]
    entries = []
    for row in table.rows:
        _check_cells(table, row, columns)
        cells = {field: tidy(row.text(column)) for field, column in columns.items()}
        if reason := _why_left_out(table, row, cells):
            notes.append(f"Line {row.line} is left out: {reason}.")
        else:
            entries.append(_entry(row.line, cells))
    if entries:
        _check_not_footer(entries[-1], entries[:-1])
    return Roster(tuple(entries), tuple(notes))


def _check_not_footer(last: Entry, others: Sequence[Entry]) -> None:
    """A last row with one capitalised word, below rows with more, is a remark and no username."""
    is_lone_word = last.username.istitle() and last.username.isalpha() and not last.name
    if is_lone_word and not last.email and others and all(it.name or it.email for it in others):
        raise RosterError(
            f"{quoted(last.username)} looks like a footer. Remove the line, or give a name.",
            last.line,
        )


def _columns(table: Table) -> dict[str, int]:
    """Each field's column. Of two with the same meaning, it is the first that is filled in."""
    columns: dict[str, int] = {}
    filled = [n for n in range(len(table.headings)) if any(row.text(n) for row in table.rows)]
    for column in sorted(filled, key=lambda n: folded(table.headings[n]) in _WEAK_IDS):
        if folded(table.headings[column]) != _ROW_NUMBER:
            columns.setdefault(_field_of(table.headings[column]), column)
    columns.pop("", None)
    others = [n for n in filled if n not in columns.values() and _holds_addresses(table, n)]
    if "email" not in columns and len(others) == 1:
        columns["email"] = others[0]
    if (ids := columns.pop("id", None)) is not None and not {"username", "email"} & set(columns):
        columns["username"] = ids
    if {"first", "name"} <= set(columns) and "last" not in columns:
        # Beside "Vorname", "Name" is the surname. Beside a preferred first name, it is the whole.
        first, name = columns["first"], columns["name"]
        if not any(set(words(row.text(first))) & set(words(row.text(name))) for row in table.rows):
            columns["last"] = columns.pop("name")
    if "name" in columns:
        return {field: n for field, n in columns.items() if field not in ("first", "last")}
    return columns if table.rows else {_field_of(each): 0 for each in table.headings}


def _holds_addresses(table: Table, column: int) -> bool:
    return all(is_address(cell) for row in table.rows if (cell := tidy(row.text(column))))


def _column_notes(table: Table, columns: dict[str, int]) -> Iterator[str]:
    called = {"first": "first name", "last": "last name", "email": "email address"}
    read = (
        f"{quoted(table.headings[column])} as the {called.get(field, field)}"
        for field, column in sorted(columns.items(), key=lambda pair: pair[1])
    )
    if table.rows:
        yield f"Columns read: {', '.join(read)}. Any other is ignored."


def _title_notes(above: Sequence[Row], header: Row) -> Iterator[str]:
    for row in above:
        cells = [tidy(cell.text) for cell in row.cells if cell.text]
        if any(map(is_address, cells)) and not cells[0].endswith(":"):
            raise RosterError(
                f"it has an address, but is above the headings on line {header.line}. "
                "Move it below them, or remove it.",
                row.line,
            )
        if cells:
            yield f"Line {row.line} is left out: it is above the headings."


def _check_cells(table: Table, row: Row, columns: dict[str, int]) -> None:
    width = max(n for n, heading in enumerate(table.headings, 1) if heading)
    # A spare empty cell may have been pushed out by a comma, unless an address is still in place.
    has_spare = len(row.cells) > len(table.headings) and not is_address(row.text(width - 1))
    if has_spare or any(cell.text for cell in row.cells[width:]):
        raise RosterError(
            f"it has too many cells: {len(row.cells)}, under {width} headings. "
            f'Put quotes around a name with "{table.separator}" in it.',
            row.line,
        )
    if any(cell.text.startswith('"') and not cell.quoted for cell in row.cells):
        raise RosterError("a quote is not closed.", row.line)
    later_lines = (row.text(column).partition("\n")[2] for column in columns.values())
    if any(table.separator in text for text in later_lines):
        raise RosterError("a quote runs on over several lines.", row.line)


def _why_left_out(table: Table, row: Row, cells: dict[str, str]) -> str:
    if folded(cells.get("role", "")) in _LEFT_OUT_ROLES:
        return (
            f"a roster adds only students and assistants, and its role is {quoted(cells['role'])}"
        )
    if cells.get("name") in _CANVAS_TEST_STUDENT and table.points_row:
        return "it is Canvas's test student"
    if not any(cells.values()):
        return "it names nobody"
    return "it is a comment" if row.text(0).startswith("# ") else ""


def _entry(line: int, cells: dict[str, str]) -> Entry:
    email = cells.get("email", "")
    username = cells.get("username") or email
    name = cells.get("name") or f"{cells.get('first', '')} {cells.get('last', '')}".strip()
    role = cells.get("role", "")
    if role and folded(role) not in _ROLE_OF:
        raise RosterError(
            f'the role {quoted(role)} is unknown. Use "student" or "assistant".', line
        )
    if email and not is_address(email):
        raise RosterError(f"{quoted(email)} is not an email address.", line)
    if is_address(name) and name.casefold() not in (username.casefold(), email.casefold()):
        raise RosterError(f"{quoted(name)} is in the column of names.", line)
    email = email or (username if is_address(username) else "")
    sections = sections_in(cells.get("section", ""))
    return Entry(line, username, name, email, _ROLE_OF.get(folded(role), ""), sections)
