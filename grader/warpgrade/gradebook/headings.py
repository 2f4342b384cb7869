"""What a gradebook's column headings mean."""

import re
import unicodedata
from typing import Literal

Role = Literal["id", "login", "name", "first", "last", "group", "grade", "maximum", "other"]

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


def words(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(r"[^\W_]+", "".join(c for c in decomposed if not unicodedata.combining(c)))


def folded(text: str) -> str:
    return "".join(words(text))


def role_of(heading: str) -> Role | None:
    return _ROLE_OF.get(folded(heading))


def title_of(heading: str) -> str:
    """Without what a platform adds to an assignment's name."""
    for pattern in (BLACKBOARD_COLUMN, CANVAS_ASSIGNMENT, _MOODLE_ITEM):
        if match := pattern.fullmatch(heading):
            return match["title"]
    return heading


def is_total(heading: str) -> bool:
    return bool(_TOTAL.fullmatch(folded(title_of(heading))))
