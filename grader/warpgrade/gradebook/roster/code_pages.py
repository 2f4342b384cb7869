"""Turns a roster's bytes into text.

A file that is not Unicode does not say which code page it is in, and a list of names is too short
to tell by. So a person names it, or checks the names that the usual one gives.
"""

from dataclasses import dataclass

from warpgrade.gradebook.csv_file import CsvFile
from warpgrade.gradebook.roster.entries import RosterError

CODE_PAGES = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1254": "Turkish",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1257": "Baltic",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "mac_roman": "Western European, from a Mac",
    "cp850": "Western European, from MS-DOS",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
    "utf_8": "Unicode",
}

_USUAL = "cp1252"
_NOT_CSV = {b"PK\x03\x04": "a workbook", b"\xd0\xcf\x11\xe0": "a workbook", b"%PDF": "a PDF"}


@dataclass(frozen=True)
class Decoded:
    text: str
    code_page: str = ""
    """Empty for Unicode."""


def decode_roster(data: bytes, code_page: str = "") -> Decoded:
    """`code_page` is one of `CODE_PAGES`, and is used only if the file is not Unicode."""
    for signature, kind in _NOT_CSV.items():
        if data.startswith(signature):
            raise RosterError(f"This is {kind}. Save it as CSV, or paste its cells.")
    if not (file := CsvFile.decode(data)).code_page:
        return Decoded(file.text)
    return Decoded(data.decode(code_page or _USUAL, "replace"), code_page or _USUAL)
