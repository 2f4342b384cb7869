"""A CSV as cells that know their place in the file, which the `csv` module does not tell."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

SEPARATORS = ",;\t|"

_UNICODE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")
_LEGACY = ("cp1252", "mac_roman", "cp1250", "cp1251", "cp850", "cp932", "gb18030", "cp949", "big5")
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
        """`words`, such as students' names, are expected in it and so give its encoding away."""
        codec = _unicode_codec(data)
        try:
            return cls(data.decode(codec, "surrogatepass"), codec)
        except UnicodeDecodeError:
            telling = {word.casefold() for word in words if not word.isascii()}

        def hits(encoding: str) -> int:
            text = data.decode(encoding, "replace").casefold()
            return sum(word in text for word in telling)

        # UTF-8 with a stray byte in it is still mostly UTF-8.
        return cls(data.decode("latin-1"), "latin-1", max((*_LEGACY, "utf-8"), key=hits))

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
        return "".join([*pieces, self.text[position:]]).encode(self.codec, "surrogatepass")


def _unicode_codec(data: bytes) -> str:
    for codec in _UNICODE:
        if data.startswith(_MARK.encode(codec)):
            return codec
    # With no mark, UTF-16 shows as a zero in every other byte of text that is mostly ASCII.
    for zeros, codec in ((data[1::2], "utf-16-le"), (data[::2], "utf-16-be")):
        if zeros.count(0) > len(data) / 8:
            return codec
    return "utf-8"
