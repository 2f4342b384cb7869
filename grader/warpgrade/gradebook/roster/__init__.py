"""Reads a class list, as a spreadsheet saves it or a person types it.

What could be read in two ways is refused, since a wrong guess can send one student's sign-in link
to another.
"""

from warpgrade.gradebook.roster.code_pages import CODE_PAGES, Decoded, decode_roster
from warpgrade.gradebook.roster.entries import Entry, Roster, RosterError
from warpgrade.gradebook.roster.reading import read_roster

__all__ = [
    "CODE_PAGES", "Decoded", "Entry", "Roster", "RosterError", "decode_roster", "read_roster",
]  # fmt: skip
