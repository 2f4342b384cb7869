"""What Moodle's grading worksheet has besides the grade: lateness, and a comment."""

import html
import re
from datetime import timedelta

from warpgrade.gradebook.table import Table, folded

COMMENT_PREFIX = "Warpgrade: "
"""Tells a comment that may be replaced from one that the staff wrote."""

_FORMULA_START = re.compile(r"(?<=;)[-+=@ ]+")
_SECONDS = {"year": 365 * 86400, "day": 86400, "hour": 3600, "min": 60, "sec": 1}
_AMOUNT = rf"(\d{{1,3}}) ({'|'.join(_SECONDS)})s? "
_LATE = re.compile(rf"(?<!\d)(?:{_AMOUNT}){{1,2}}late\b")


def lateness_in(status: str) -> timedelta:
    """Zero unless it says so in English, as in "Submitted for grading - 2 days 3 hours late"."""
    said = _LATE.search(status)
    amounts = re.findall(_AMOUNT, said[0]) if said else []
    return timedelta(seconds=sum(int(count) * _SECONDS[unit] for count, unit in amounts))


def english_column(table: Table, heading: str) -> int | None:
    found = (index for index, each in enumerate(table.headings) if folded(each) == folded(heading))
    return next(found, None) if table.worksheet else None


def as_comment(text: str) -> str:
    """One line of HTML, as Moodle takes it to be. It is ASCII, and no spreadsheet runs it."""
    escaped = html.escape(" ".join(text.split())).encode("ascii", "xmlcharrefreplace").decode()
    return COMMENT_PREFIX + _FORMULA_START.sub(_as_entities, escaped)


def _as_entities(found: re.Match[str]) -> str:
    return "".join(each if each == " " else f"&#{ord(each)};" for each in found[0])
