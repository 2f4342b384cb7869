"""Reads, edits and writes CSV.

The parser is our own because the `csv` module does not say where a cell is in the file, and
filling a gradebook must leave every other byte as it was.
"""

import bisect
import contextlib
import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from warpgrade.files import ENCODINGS, likely_encodings

SEPARATORS = ",;\t|"
MAX_CELL_CHARACTERS = 2**17

_CODE_PAGES = ("mac_roman", "cp1250", "cp1251", "cp850", "cp932", "gb18030", "cp949", "big5")
_BYTE_ORDER_MARK = "\ufeff"
_ROW_END = re.compile(r"\r+\n|\r|\n|\Z")
_QUOTED = re.compile(r' *"((?:[^"]|"")*+)("?)')
# Where the list separator is a semicolon, a spreadsheet starts a new cell after each one.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[ \t\r\n\"]*[-+=@\uff0d\uff0b\uff1d\uff20])")


class CsvError(ValueError):
    def __init__(self, line: int, reason: str) -> None:
        super().__init__(reason)
        self.line = line


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    """The value, without quotes and surrounding spaces."""
    start: int
    end: int
    quoted: bool


@dataclass(frozen=True, slots=True)
class Row:
    cells: tuple[Cell, ...]
    line: int
    """The line that the row starts on, counted from 1."""

    def text(self, column: int) -> str:
        return self.cells[column].text if column < len(self.cells) else ""


@dataclass(frozen=True)
class CsvFile:
    text: str
    codec: str = "utf_8"
    """Encodes `text` back into exactly the bytes that were read."""
    code_page: str | None = None
    """The guessed encoding of a file that is not Unicode. Only cells' values are read with it."""

    @classmethod
    def decode(cls, data: bytes, words: Iterable[str] = ()) -> Self:
        """Decode with the likely encoding that finds the most `words`, such as students' names."""
        # With the byte order named, the mark stays in the text and is written back as it was.
        for codec in ("utf_32_le", "utf_32_be", "utf_16_le", "utf_16_be"):
            if data.startswith(_BYTE_ORDER_MARK.encode(codec)):
                with contextlib.suppress(UnicodeDecodeError):
                    # A cell that was cut short may end in half of a surrogate pair.
                    return cls(data.decode(codec, "surrogatepass"), codec)
        non_ascii = {word.casefold() for word in words if not word.isascii()}

        def hits(encoding: str) -> int:
            text = data.decode(encoding, "replace").casefold()
            return sum(word in text for word in non_ascii)

        likely = likely_encodings(data, (*ENCODINGS, *_CODE_PAGES))
        # A few names cannot tell code pages apart, so the commonest wins a tie. UTF-8 with a stray
        # byte in it is not among the likely encodings, but may still find the most names.
        usual = likely[0] if likely[0].startswith("utf") else "cp1252"
        encoding = max((usual, *likely, "utf_8"), key=hits)
        if not (encoding.startswith("utf") and encoding in likely):
            # Some code pages do not survive decoding and encoding again. Latin-1 keeps every byte.
            return cls(data.decode("latin-1"), "latin-1", encoding)
        return cls(data.decode(encoding), encoding)

    def rows(self, separator: str) -> Iterator[Row]:
        """Parse leniently: a quote that is out of place is ordinary text."""
        mark = _BYTE_ORDER_MARK.encode().decode("latin-1") if self.code_page else _BYTE_ORDER_MARK
        position, line = len(mark) * self.text.startswith(mark), 1
        stop = re.escape(separator)
        field = re.compile(rf'( *"((?:[^"]|"")*+)" *)(?=[{stop}\r\n]|\Z)|[^{stop}\r\n]*')
        while position < len(self.text):
            cells, start = [], position
            while True:
                match = field.match(self.text, position)
                assert match, "the pattern also matches an empty cell"
                cells.append(self._cell(match))
                position = match.end()
                if not self.text.startswith(separator, position):
                    break
                position += 1
            ending = _ROW_END.match(self.text, position)
            assert ending, "a cell stops only at a separator or at the end of a line"
            position = ending.end()
            yield Row(tuple(cells), line)
            line += self.text.count("\n", start, position) or 1

    def _cell(self, match: re.Match[str]) -> Cell:
        quoted = match[1] is not None
        text = match[2].replace('""', '"') if quoted else match[0]
        if self.code_page:
            text = text.encode("latin-1").decode(self.code_page, "replace")
        return Cell(text.strip(), match.start(), match.end(), quoted)

    def with_cells(self, separator: str, values: Mapping[Row, Mapping[int, str]]) -> bytes:
        """The file's bytes with these cells replaced, by column. Each keeps its quoting."""
        pieces, position = [], 0
        for row in sorted(values, key=lambda row: row.line):
            length = len(row.cells)
            for column, value in sorted(values[row].items()):
                missing = max(column + 1 - length, 0)
                cell, length = row.cells[-1 if missing else column], length + missing
                quote = '"' if separator in value or (cell.quoted and not missing) else ""
                pieces.append(self.text[position : cell.end if missing else cell.start])
                pieces.append(f"{separator * missing}{quote}{value}{quote}")
                position = cell.end
        return "".join([*pieces, self.text[position:]]).encode(self.codec, "surrogatepass")


def read_csv(text: str, separator: str = ",") -> list[tuple[int, list[str]]]:
    """Each row that is not blank, as the line it ends on and its values.

    Raises `CsvError` for a misplaced quote or an oversized cell.
    """
    line_starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text))]
    rows = []
    for row in CsvFile(text).rows(separator):
        for cell in row.cells:
            if mistake := _mistake_in(text, cell, separator):
                position, reason = mistake
                raise CsvError(bisect.bisect(line_starts, position), reason)
        if any(values := [cell.text for cell in row.cells]):
            rows.append((bisect.bisect(line_starts, row.cells[-1].end), values))
    return rows


def _mistake_in(text: str, cell: Cell, separator: str) -> tuple[int, str] | None:
    """The position and description of what makes `cell` invalid CSV, if anything does."""
    quoted = _QUOTED.match(text, cell.start)
    start, end = quoted.span(1) if quoted else (cell.start, cell.end)
    if end - start > MAX_CELL_CHARACTERS:
        return start + MAX_CELL_CHARACTERS, f"field larger than field limit ({MAX_CELL_CHARACTERS})"
    if quoted and not quoted[2]:
        return len(text) - 1, "unexpected end of data"
    if quoted and not (cell.quoted and quoted.end() == cell.end):
        return quoted.end(), f"'{separator}' expected after '\"'"
    return None


def write_csv(rows: Iterable[Iterable[str | float | None]], line_end: str = "\r\n") -> str:
    """Text is escaped by `escape_formulas`, a number gets ten digits at most, and None is empty."""
    text = io.StringIO()
    csv.writer(text, lineterminator=line_end).writerows(map(_format, row) for row in rows)
    return text.getvalue()


def _format(value: str | float | None) -> str:
    if isinstance(value, str):
        return escape_formulas(value)
    return "" if value is None else f"{value:.10g}"


def escape_formulas(text: str) -> str:
    """Put an apostrophe before anything that a spreadsheet would run as a formula."""
    return _FORMULA.sub(r"\1'", text)
