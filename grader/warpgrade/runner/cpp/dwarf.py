"""Reads the variables from the debugging information in NVRTC's PTX, which is DWARF 2."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_SECTION = re.compile(r"\.section\s+\.debug_(\w+)\s*\{([^{}]*)\}")
_DATA = re.compile(r"\.b(\d+) ([^\n]+)")

# Tags
_ARRAY, _PARAMETER, _SUBRANGE, _FUNCTION, _VARIABLE = 0x01, 0x05, 0x21, 0x2E, 0x34
_RECORDS = (0x02, 0x13, 0x17)
_POINTERS = (0x0F, 0x10, 0x42)
# Attributes
_LOCATION, _NAME, _BYTE_SIZE, _LOW_PC, _ORIGIN, _COUNT = 0x02, 0x03, 0x0B, 0x11, 0x31, 0x37
_FILE, _LINE, _TYPE = 0x3A, 0x3B, 0x49
# Forms
_FIXED_BYTES = {0x01: 8, 0x05: 2, 0x06: 4, 0x07: 8, 0x0B: 1, 0x0C: 1, 0x10: 4, 0x13: 4, 0x19: 0}
_LENGTH_BYTES = {0x03: 2, 0x04: 4, 0x0A: 1}
_STRING, _VARIABLE_LENGTH = 0x08, (0x0D, 0x0F)
# Operations
_ADDRESS, _PLUS, _REGISTER = 0x03, 0x23, 0x90
_HEADER_BYTES = 11


@dataclass(frozen=True)
class Type:
    shape: tuple[int, ...]
    itemsize: int
    kind: str
    target_size: int = 0
    """For a pointer, the size of what it points to."""


@dataclass(frozen=True)
class Variable:
    name: str
    type: Type
    file: int
    line: int
    function: str
    """The label at the start of the function that it is in, or ""."""
    is_parameter: bool
    symbol: str = ""
    offset: int = 0
    """In memory, it lies this far past `symbol`."""
    registers: tuple[str, ...] = ()


def variables_in(ptx: str) -> list[Variable]:
    """Raises `LookupError` or `ValueError` for a form of DWARF that is not known here."""
    sections = {name: _Section(text) for name, text in _SECTION.findall(ptx)}
    return list(_Unit(sections).variables()) if "info" in sections else []


class _Section:
    def __init__(self, text: str) -> None:
        self.data, self.position = bytearray(), 0
        self.labels: dict[int, str] = {}
        """The label or symbol that stands at each position, in the place of a number."""
        for bits, values in _DATA.findall(text):
            for value in values.strip().split(","):
                if not value.isdigit():
                    self.labels[len(self.data)], _, value = value.partition("+")
                self.data += int(value or 0).to_bytes(int(bits) // 8, "little")

    def fixed(self, size: int) -> int:
        self.position += size
        return int.from_bytes(self.data[self.position - size : self.position], "little")

    def leb128(self) -> int:
        value = shift = 0
        while True:
            byte = self.fixed(1)
            value, shift = value | (byte & 127) << shift, shift + 7
            if byte < 128:
                return value

    def register(self) -> str:
        """NVRTC numbers a register by the bytes of its name."""
        number = self.leb128()
        return number.to_bytes((number.bit_length() + 7) // 8, "big").decode()


@dataclass
class _Entry:
    tag: int
    function: str
    numbers: dict[int, int] = field(default_factory=dict)
    texts: dict[int, str] = field(default_factory=dict)
    expression: int | None = None
    """Where the expression for its location starts, unless it has a list of them."""
    children: list["_Entry"] = field(default_factory=list)


class _Unit:
    def __init__(self, sections: dict[str, _Section]) -> None:
        self._sections, self._info = sections, sections["info"]
        self._entries: dict[int, _Entry] = {}
        layouts, info = dict(_abbreviations(sections["abbrev"])), self._info
        info.position, parents = _HEADER_BYTES, [_Entry(0, "")]
        while parents and info.position < len(info.data):
            start = info.position
            if not (code := info.leb128()):
                parents.pop()
                continue
            tag, has_children, attributes = layouts[code]
            self._entries[start] = entry = _Entry(tag, parents[-1].function)
            for attribute, form in attributes:
                self._read(entry, attribute, form)
            if tag == _FUNCTION:
                entry.function = entry.texts.get(_LOW_PC, "")
            parents[-1].children.append(entry)
            if has_children:
                parents.append(entry)

    def _read(self, entry: _Entry, attribute: int, form: int) -> None:
        info = self._info
        if form == _STRING:
            start, info.position = info.position, info.data.index(0, info.position) + 1
            entry.texts[attribute] = info.data[start : info.position - 1].decode(errors="replace")
        elif form in _LENGTH_BYTES:
            length = info.fixed(_LENGTH_BYTES[form])
            if attribute == _LOCATION and length:
                entry.expression = info.position
            info.position += length
        elif form in _VARIABLE_LENGTH:
            entry.numbers[attribute] = info.leb128()
        else:
            if info.position in info.labels:
                entry.texts[attribute] = info.labels[info.position]
            entry.numbers[attribute] = info.fixed(_FIXED_BYTES[form])

    def variables(self) -> Iterator[Variable]:
        for entry in self._entries.values():
            if entry.tag not in (_VARIABLE, _PARAMETER):
                continue
            # A variable of an inlined function has only its location here.
            source = self._entries.get(entry.numbers.get(_ORIGIN, -1), entry)
            if _NAME in source.texts and _TYPE in source.numbers:
                yield Variable(
                    source.texts[_NAME],
                    self._type(source),
                    source.numbers.get(_FILE, 0),
                    source.numbers.get(_LINE, 0),
                    entry.function,
                    entry.tag == _PARAMETER,
                    *self._address(entry),
                    tuple(self._registers(entry)),
                )

    def _address(self, entry: _Entry) -> tuple[str, int]:
        info = self._info
        if entry.expression is None or info.data[entry.expression] != _ADDRESS:
            return "", 0
        symbol, info.position = info.labels[entry.expression + 1], entry.expression + 9
        is_local = symbol.startswith("__local_depot") and info.fixed(1) == _PLUS
        return symbol, info.leb128() if is_local else 0

    def _registers(self, entry: _Entry) -> Iterator[str]:
        if entry.expression is not None:
            self._info.position = entry.expression
            if self._info.fixed(1) == _REGISTER:
                yield self._info.register()
        elif _LOCATION in entry.numbers:
            places = self._sections["loc"]
            places.position = entry.numbers[_LOCATION]
            while places.position in places.labels:
                places.position += 16
                end = places.fixed(2) + places.position
                if places.fixed(1) == _REGISTER:
                    yield places.register()
                places.position = end

    def _type(self, owner: _Entry, *, follow: bool = True) -> Type:
        """The type of a variable, through typedefs and qualifiers. Its size is 0 if unknown."""
        shape: list[int] = []
        entry = owner
        while found := self._entries.get(entry.numbers.get(_TYPE, -1)):
            entry = found
            if entry.tag == _ARRAY:
                shape += (c.numbers.get(_COUNT, 0) for c in entry.children if c.tag == _SUBRANGE)
            elif entry.tag in _POINTERS:
                target = self._type(entry, follow=False).itemsize if follow else 0
                return Type(tuple(shape), 8, "plain", target)
            elif _BYTE_SIZE in entry.numbers:
                kind = "record" if entry.tag in _RECORDS else "plain"
                if re.search(r"^fragment\b|wmma8fragment", entry.texts.get(_NAME, "")):
                    kind = "fragment"
                return Type(tuple(shape), entry.numbers[_BYTE_SIZE], kind)
        return Type(tuple(shape), 0, "plain")


def _abbreviations(
    section: _Section,
) -> Iterator[tuple[int, tuple[int, bool, list[tuple[int, int]]]]]:
    """Each code, with its tag, whether it has children, and its attributes and their forms."""
    while code := section.leb128():
        tag, has_children = section.leb128(), bool(section.fixed(1))
        attributes = list(iter(lambda: (section.leb128(), section.leb128()), (0, 0)))
        yield code, (tag, has_children, attributes)
