"""Finds the table in a gradebook: its separator, its header, what each heading means, its rows."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from warpgrade.gradebook.csv_file import SEPARATORS, CsvFile, Row

Role = Literal["id", "login", "name", "first", "last", "group", "grade", "maximum", "other"]

MAX_TITLE_ROWS = 50

_ROLES: dict[Role, str] = {
    "id": """id identifier identifiant identificador studentid userid idnumber studentnumber
        studentno sisuserid integrationid sid uid number matrikelnummer numerodidentification""",
    "login": """username user login loginid sisloginid netid email emailaddress mail benutzername
        anmeldename emailadresse nomdutilisateur adressedecourriel nombredeusuario
        gebruikersnaam""",
    "name": "name student studentname fullname vollstandigername nomcomplet nombrecompleto naam",
    "first": "firstname first givenname forename vorname prenom nombre voornaam",
    "last": """lastname last surname familyname nachname nom nomdefamille apellido apellidos
        achternaam""",
    "group": "group team gruppe groupe grupo groep",
    "grade": "grade score points mark marks punkte bewertung nota cijfer",
    "maximum": "maximumgrade maxgrade maxscore maxpoints outof bestwertung notemaximale",
    "other": """section rootaccount lastaccess availability institution department status notes
        comment comments feedback childcourseid lastdownloadedfromthiscourse""",
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}

CANVAS_ASSIGNMENT = re.compile(r"(?P<title>.*\S) \(\d+\)", re.DOTALL)
BLACKBOARD_COLUMN = re.compile(
    r"(?P<title>.*?)\s*(?:\[[^\[\]:]*:(?P<about>[^\[\]]*)\]\s*(?:\|\s*\w+)?|\|\s*\d+)", re.DOTALL
)
_MOODLE_ITEM = re.compile(r"[^:]+: (?P<title>.*) \([^()]+\)", re.DOTALL)
_TOTAL = re.compile(
    r"(weighted|course)?total(real|percentage|letter)?|overallgrade"
    r"|.*(current|final|override)(score|points|grade)"
)
_PARTICIPANT = re.compile(r"(\D{4,}?)\s*(\d+)")
_POINTS_POSSIBLE = ("pointspossible", "maxpoints", "maximumpoints")


def words(text: str) -> list[str]:
    """The words of `text`, without case, accents or punctuation."""
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(r"[^\W_]+", "".join(c for c in decomposed if not unicodedata.combining(c)))


def folded(text: str) -> str:
    return "".join(words(text))


def role_of(heading: str) -> Role | None:
    return _ROLE_OF.get(folded(heading))


def title_of(heading: str) -> str:
    """The assignment's name in a heading, without what the platform adds to it."""
    for pattern in (BLACKBOARD_COLUMN, CANVAS_ASSIGNMENT, _MOODLE_ITEM):
        if match := pattern.fullmatch(heading):
            return match["title"]
    return heading


def is_total(heading: str) -> bool:
    return bool(_TOTAL.fullmatch(folded(title_of(heading))))


@dataclass(frozen=True)
class Worksheet:
    """The columns of Moodle's grading worksheet."""

    participant: int
    grade: int


@dataclass(frozen=True)
class Table:
    separator: str
    headings: tuple[str, ...]
    rows: tuple[Row, ...]
    points_row: Row | None
    """Canvas's `Points Possible` row."""
    worksheet: Worksheet | None

    def columns(self, *roles: Role) -> list[int]:
        return [index for index, heading in enumerate(self.headings) if role_of(heading) in roles]

    def is_ragged(self, row: Row) -> bool:
        """Whether the row has extra cells, as when a name holds an unquoted separator."""
        usual = max(len(self.headings), min(len(other.cells) for other in self.rows[:3]))
        return len(row.cells) > usual


def participant_number(cell: str) -> str:
    """The 123 of Moodle's `Participant 123`, in any language."""
    match = _PARTICIPANT.fullmatch(cell)
    return match[2] if match else ""


def find_table(file: CsvFile, titles: Collection[str]) -> Table | None:
    """The header is the row with the most known headings. `titles` name the scores' column."""
    wanted = {folded(title) for title in titles} - {""}
    best: tuple[tuple[int, int], str, int] | None = None
    for separator in SEPARATORS:
        for number, row in enumerate(itertools.islice(file.rows(separator), MAX_TITLE_ROWS)):
            headings = [cell.text for cell in row.cells]
            rank = (_count_known(headings, wanted), sum(map(bool, headings)))
            if rank[0] and rank[1] > 1 and (best is None or rank > best[0]):
                best = (rank, separator, number)
    if best is None:
        return None
    _, separator, number = best
    return table_at(file, separator, number)


def table_at(file: CsvFile, separator: str, number: int) -> Table:
    """The table whose header is row `number`, counted from 0."""
    header, *below = itertools.islice(file.rows(separator), number, None)
    headings = [cell.text for cell in header.cells]
    rows = [
        row
        for row in below
        if any(cell.text for cell in row.cells) and [cell.text for cell in row.cells] != headings
    ]
    points = next((row for row in rows[:3] if _gives_points(row, headings)), None)
    students = tuple(row for row in rows if row is not points)
    return Table(separator, tuple(headings), students, points, _worksheet(headings, students))


def _gives_points(row: Row, headings: list[str]) -> bool:
    """Whether `row` gives each column's maximum points.

    It does if it is labelled so, or if it has no id and has numbers under Canvas's assignments.
    """
    if any(folded(cell.text) in _POINTS_POSSIBLE for cell in row.cells):
        return True
    ids = [row.text(n) for n, one in enumerate(headings) if role_of(one) in ("id", "login")]
    points = [row.text(n) for n, one in enumerate(headings) if CANVAS_ASSIGNMENT.fullmatch(one)]
    return bool(ids and points) and not any(ids) and all(cell[:1].isdigit() for cell in points)


def _worksheet(headings: list[str], rows: tuple[Row, ...]) -> Worksheet | None:
    if (grade := _worksheet_grade(headings)) is None:
        return None
    for column in (*(n for n, one in enumerate(headings) if folded(one) == "identifier"), 0):
        words = Counter(m[1] for row in rows if (m := _PARTICIPANT.fullmatch(row.text(column))))
        if 2 * max(words.values(), default=0) >= len(rows):
            return Worksheet(column, grade)
    return None


def _count_known(headings: list[str], wanted: set[str]) -> int:
    named = sum(bool(role_of(one)) or folded(title_of(one)) in wanted for one in headings)
    return named + (_worksheet_grade(headings) is not None)


def _worksheet_grade(headings: list[str]) -> int | None:
    """The grade column of a Moodle worksheet, in any language.

    Its heading comes again in brackets, as with `Grade` and `Last modified (grade)`.
    """
    lowered = [heading.casefold() for heading in headings]
    bracketed = {one[one.rfind("(") + 1 : -1] for one in lowered if one.endswith(")")} - {""}
    dated = next((index for index, one in enumerate(lowered) if one in bracketed), None)
    if dated is None and "identifier" in lowered and "grade" in lowered:
        return lowered.index("grade")
    return dated
