"""Numbers with either decimal mark."""

import re
from collections.abc import Iterable

# Three digits after a mark could be thousands, so they say nothing.
_DECIMAL = re.compile(r"-?(?:\d+|\d{1,3}(?:[ .,'\xa0\u202f]\d{3})+)([.,])(?:\d{1,2}|\d{4,})")
_NUMBER = re.compile(r"-?\d[\d .,'\xa0\u202f]*")


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """That of the first cell that shows one. Semicolons separate where the comma is taken."""
    marks = (match[1] for cell in cells if (match := _DECIMAL.fullmatch(cell)))
    return next(marks, "," if separator == ";" else ".")


def read_number(cell: str, mark: str) -> float | None:
    if not _NUMBER.fullmatch(cell):
        return None
    if own := _DECIMAL.fullmatch(cell):
        mark = own[1]
    whole, _, fraction = cell.partition(mark)
    return float(re.sub(r"[^-\d]", "", whole) + "." + re.sub(r"\D", "", fraction))


def write_number(number: float, mark: str) -> str:
    """To hundredths, which is what gradebooks show."""
    return f"{number:.2f}".rstrip("0").rstrip(".").replace(".", mark)
