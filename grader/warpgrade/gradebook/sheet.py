"""A CSV as cells that know their place in the file, which the `csv` module does not tell."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from warpgrade.files import ENCODINGS, likely_encodings

SEPARATORS = ",;\t|"

_CODE_PAGES = ("mac_roman", "cp1250", "cp1251", "cp850", "cp932", "gb18030", "cp949", "big5")
_MARK = "\ufeff"
_LINE_END = re.compile(r"\r+\n|\r|\n|\Z")


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    """Without quotes and the spaces around it."""
    start: int
    end: int
    quoted: bool


@dataclass(frozen=True, slots=True)
class Row:
    cells: tuple[Cell, ...]
    line: int

    def text(self, column: int) -> str:
        return self.cells[column].text if column < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    text: str
    codec: str
    """Turns `text` back into the very bytes that were read."""
    legacy: str | None = None
    """A guess at an encoding that is not Unicode. It serves only to read names."""

    @classmethod
    def of(cls, data: bytes, words: Iterable[str] = ()) -> Self:
        """Of the likely encodings, take the one that spells most of `words`, such as names."""
        telling = {word.casefold() for word in words if not word.isascii()}

        def hits(encoding: str) -> int:
            text = data.decode(encoding, "replace").casefold()
            return sum(word in text for word in telling)

        likely = likely_encodings(data, (*ENCODINGS, *_CODE_PAGES))
        # A few names cannot tell code pages apart, so the commonest wins a tie. UTF-8 with a stray
        # byte in it is no likely encoding, but may still spell the most names.
        usual = likely[0] if likely[0].startswith("utf") else "cp1252"
        encoding = max((usual, *likely, "utf_8"), key=hits)
        if not (encoding.startswith("utf") and encoding in likely):
            # Some code pages do not survive decoding and encoding again. Latin-1 keeps every byte.
            return cls(data.decode("latin-1"), "latin-1", encoding)
        if encoding in ("utf_16", "utf_32"):
            # With the byte order named, the mark stays in the text and is written back as it was.
            encoding += "_le" if data[0] == 0xFF else "_be"
        return cls(data.decode(encoding), encoding)

    def rows(self, separator: str) -> Iterator[Row]:
        mark = _MARK.encode().decode("latin-1") if self.legacy else _MARK
        position, line = len(mark) * self.text.startswith(mark), 1
        stop = re.escape(separator)
        field = re.compile(rf'( *"((?:[^"]|"")*+)" *)(?=[{stop}\r\n]|\Z)|[^{stop}\r\n]*')
        while position < len(self.text):
            cells, start = [], position
            while True:
                match = field.match(self.text, position)
                assert match, "it matches nothing too"
                cells.append(self._cell(match))
                position = match.end()
                if not self.text.startswith(separator, position):
                    break
                position += 1
            ending = _LINE_END.match(self.text, position)
            assert ending, "a field stops only at a separator or at the end of a line"
            position = ending.end()
            yield Row(tuple(cells), line)
            line += self.text.count("\n", start, position) or 1

    def _cell(self, match: re.Match[str]) -> Cell:
        quoted = match[1] is not None
        text = match[2].replace('""', '"') if quoted else match[0]
        if self.legacy:
            text = text.encode("latin-1").decode(self.legacy, "replace")
        return Cell(text.strip(), match.start(), match.end(), quoted)

    def with_column(self, separator: str, column: int, values: Mapping[Row, str]) -> bytes:
        """The file with these rows' cells replaced, each quoted as it was."""
        pieces, position = [], 0
        for row in sorted(values, key=lambda row: row.line):
            missing = max(column + 1 - len(row.cells), 0)
            cell = row.cells[-1 if missing else column]
            quote = '"' if separator in values[row] or (cell.quoted and not missing) else ""
            pieces.append(self.text[position : cell.end if missing else cell.start])
            pieces.append(f"{separator * missing}{quote}{values[row]}{quote}")
            position = cell.end
        return "".join([*pieces, self.text[position:]]).encode(self.codec)
