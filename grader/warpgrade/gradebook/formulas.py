"""Keeps text from being run as a formula when a spreadsheet opens a CSV."""

import re

# Where the list separator is a semicolon, a spreadsheet starts a new cell after each one.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[ \t\r\n\"]*[-+=@\uff0d\uff0b\uff1d\uff20])")


def as_text(cell: str) -> str:
    return _FORMULA.sub(r"\1'", cell)
