"""What a roster says of each person, and the checks that each of its lines must pass."""

import re
import unicodedata
from dataclasses import dataclass

from warpgrade.text import printable, shorten

MAX_NAME_CHARACTERS = 200
MAX_SECTION_CHARACTERS = 200
ADDRESS = re.compile(r"""[^\s@<>,;:|"()]+@[^\s@<>,;:|"()]+""")

_NOT_IN_USERNAME = re.compile(r'[\s,;<>"|]|^[\W_]*$|:$')
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_WITH_DECIMALS = re.compile(r"(\d{3,})[.,]00?")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u202a\u202c\ufeff"))


class RosterError(ValueError):
    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(f"Line {line}: {reason}" if line else reason)


@dataclass(frozen=True)
class Entry:
    """An empty field is one that the roster does not give."""

    line: int
    username: str
    name: str = ""
    email: str = ""
    role: str = ""
    sections: tuple[str, ...] = ()

    def check(self) -> None:
        """Raise `RosterError` if a field cannot be what its place in the line makes it."""
        fields = (self.username, self.name, self.email, *self.sections)
        if any(printable(text) != text or "\ufffd" in text for text in fields):
            raise RosterError("it has a character that is not text.", self.line)
        if not self.username:
            raise RosterError("it has no username and no email address.", self.line)
        if _ROUNDED_NUMBER.fullmatch(self.username):
            raise RosterError(
                f"a spreadsheet has rounded the id {self.username}. Format its column as text.",
                self.line,
            )
        if _NOT_IN_USERNAME.search(self.username):
            raise RosterError(
                f"{quoted(self.username)} is not a username or an email address. "
                "Give one, or remove the line.",
                self.line,
            )
        if self.name and not (any(map(str.isalpha, self.name)) and _fits(self.name)):
            raise RosterError(f"{quoted(self.name)} is not a name.", self.line)
        if any(len(section) > MAX_SECTION_CHARACTERS for section in self.sections):
            raise RosterError(
                f"a section's name has up to {MAX_SECTION_CHARACTERS} characters.", self.line
            )


@dataclass(frozen=True)
class Roster:
    entries: tuple[Entry, ...]
    notes: tuple[str, ...] = ()
    """How the columns were read, and each line that was left out."""


def _fits(name: str) -> bool:
    return len(name) <= MAX_NAME_CHARACTERS and not re.search(r"^\d+ |[;|]", name)


def tidy(cell: str) -> str:
    """A cell without odd spaces, a link's `mailto:`, or a spreadsheet's `="007"` or `1001.0`."""
    text = " ".join(unicodedata.normalize("NFC", cell).translate(_INVISIBLE).split())
    if (text := text.removeprefix("mailto:")).startswith('="') and text.endswith('"'):
        return text[2:-1]
    return whole[1] if (whole := _WITH_DECIMALS.fullmatch(text)) else text


def is_address(text: str) -> bool:
    return bool(ADDRESS.fullmatch(text))


def quoted(text: str) -> str:
    return f'"{printable(shorten(text, 80))}"'


def sections_in(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(tidy, text.split(";"))))
