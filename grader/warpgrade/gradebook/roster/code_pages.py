"""Turns a roster's bytes into text, and says when the spelling of its names is only a guess.

A file that is not Unicode does not say which code page it is in. A short list of names is too
little for a detector, but under the wrong code page most names mix the letters of two languages.
"""

import contextlib
import re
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

_GUESSED = ("cp1252", "cp1250", "cp1254", "mac_roman")
_ALPHABETS = """
    àâæçéèêëîïôœùûüÿ äöüßé áéíñóúü áâãàçéêíóôõú àèéìòù æøåéü åäöéü áðéíóúýþæö
    áčďéěíňóřšťúůýž áäčďéíĺľňóôŕšťúýž ąćęłńóśźż áéíóöőúüű čćđšž ăâîşţ çğ\u0131öşüâîû\u0307
"""
_WORD = re.compile(r"""[^\s\x00-@\[-`{-\x7f\u2019\u2013\u2014]+""")
_NOT_CSV = {b"PK\x03\x04": "a workbook", b"\xd0\xcf\x11\xe0": "a workbook", b"%PDF": "a PDF"}


@dataclass(frozen=True)
class Decoded:
    text: str
    code_page: str = ""
    """Empty for Unicode."""
    is_certain: bool = True


def decode_roster(data: bytes, code_page: str = "") -> Decoded:
    """`code_page` is one of `CODE_PAGES`, and is used only if the file is not Unicode."""
    for signature, kind in _NOT_CSV.items():
        if data.startswith(signature):
            raise RosterError(f"This is {kind}. Save it as CSV, or paste its cells.")
    if not (file := CsvFile.decode(data)).code_page:
        return Decoded(file.text)
    if code_page:
        return Decoded(data.decode(code_page, "replace"), code_page)
    readings: dict[str, str] = {}
    for each in _GUESSED:
        with contextlib.suppress(UnicodeDecodeError):
            if _spells_names(text := data.decode(each)):
                readings.setdefault(text, each)
    best = next(iter(readings.values()), _GUESSED[0])
    return Decoded(data.decode(best, "replace"), best, is_certain=len(readings) == 1)


def _spells_names(text: str) -> bool:
    return all(_is_spelt_well(word) for word in set(_WORD.findall(text)) if not word.isascii())


def _is_spelt_well(word: str) -> bool:
    """Whether the word is of one alphabet, with no accented capital after a small letter."""
    accented = {letter for letter in word.lower() if not letter.isascii()}
    stray_capital = any(each.isupper() and not each.isascii() for each in word[1:])
    lost_capital = word[0].islower() and word != word.lower()
    if (stray_capital and not word.isupper()) or (lost_capital and not word[0].isascii()):
        return False
    has_plain_letters = any(map(str.isascii, word))
    return has_plain_letters and any(accented <= set(each) for each in _ALPHABETS.split())
