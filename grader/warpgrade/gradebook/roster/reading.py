"""Chooses between a table with headings and a typed list, and checks what either gives."""

import re

from warpgrade.gradebook.csv_file import SEPARATORS, CsvFile
from warpgrade.gradebook.roster.entries import Roster, RosterError
from warpgrade.gradebook.roster.headed import find_header, read_table
from warpgrade.gradebook.roster.typed import read_list

_EXCELS_SEPARATOR_LINE = re.compile(r'\A"?sep=(.)"?[,;\t]*$', re.IGNORECASE | re.MULTILINE)


def read_roster(text: str) -> Roster:
    """Raises `RosterError`, which names the line, unless every line can be read in one way only."""
    text = re.sub(r"\r+\n|\r", "\n", text.removeprefix("\ufeff")).rstrip("\x1a")
    named = _EXCELS_SEPARATOR_LINE.match(text)
    file = CsvFile(text[named.end() :] if named else text)
    header = find_header(file, named[1] if named else SEPARATORS)
    roster = read_table(file, *header) if header else read_list(file.text)
    if not roster.entries:
        raise RosterError(" ".join(("The list names nobody.", *roster.notes)))
    for entry in roster.entries:
        entry.check()
    return roster
