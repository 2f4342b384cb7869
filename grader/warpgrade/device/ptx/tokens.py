"""PTX text as a stream of tokens."""

import re
from collections.abc import Callable
from typing import TypeVar

from warpgrade.device.ptx.syntax import Literal, PtxError

Item = TypeVar("Item")

INDEX_MARK, MASKED_MARK = "// @index", "// @masked"

# Comments match without a group, so they come out as empty tokens. A `.loc` or `.file` directive
# and a mark end at the end of their line, and are one token each.
_TOKEN = re.compile(
    r"""( //\ @(?:index|masked)[^\n]* | \.(?:loc|file)[ \t][^\n]*
        | [0-9]+\.[0-9]*[eE][-+][0-9]+
        | [\w$%.]+(?:::[\w.]+)* | "[^"\n]*" | [^\s/] )
        | //[^\n]* | /\*.*?(?:\*/|\Z) | \s+ | (?=/)""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_DEBUG_SECTIONS = re.compile(r"^[ \t]*\.section[ \t]+\.debug_\w+\s*\{[^{}]*\}", re.MULTILINE)
_FLOAT_BITS = {"0f": 32, "0d": 64}
_LONGEST_NUMBER = 80


class Tokens:
    def __init__(self, text: str) -> None:
        self._tokens = [*filter(None, _TOKEN.findall(_DEBUG_SECTIONS.sub("", text))), ""]
        self._position = 0

    def peek(self) -> str:
        """The next token, or "" at the end."""
        return self._tokens[self._position]

    def take(self) -> str:
        token = self._tokens[self._position]
        if not token:
            raise PtxError("the PTX ends too early")
        self._position += 1
        return token

    def skip(self, token: str) -> bool:
        """Take the next token if it is `token`, and return whether it was."""
        found = self._tokens[self._position] == token
        self._position += found
        return found

    def expect(self, token: str) -> None:
        if not self.skip(token):
            raise self.unexpected(repr(token))

    def skip_statement(self) -> None:
        while self.take() != ";":
            pass

    def listed(self, item: Callable[[], Item], closing: str) -> tuple[Item, ...]:
        """Parse items separated by commas, up to and including `closing`."""
        items: list[Item] = []
        while not self.skip(closing):
            if items:
                self.expect(",")
            items.append(item())
        return tuple(items)

    def literal(self) -> Literal:
        negative = self.skip("-")
        token = self.peek().lower()
        try:
            if len(token) > _LONGEST_NUMBER:
                raise ValueError
            if width := _FLOAT_BITS.get(token[:2], 0):
                literal = Literal(int(token[2:], 16) % 2**width ^ negative << width - 1, width)
            else:
                value = float(token) if "." in token else _integer(token.removesuffix("u"))
                literal = Literal(-value if negative else value)
        except ValueError:
            raise self.unexpected("a number") from None
        self._position += 1
        return literal

    def integer(self) -> int:
        value = self.literal().value
        if not isinstance(value, int):
            raise self.unexpected("a whole number")
        return value

    def unexpected(self, wanted: str) -> PtxError:
        near = " ".join(self._tokens[max(self._position - 4, 0) : self._position + 2])
        return PtxError(f"expected {wanted} in the PTX near {near[:120]!r}")


def _integer(token: str) -> int:
    value = int(token, 8) if token[:1] == "0" and token.isdigit() else int(token, 0)
    if value >= 2**64:
        raise ValueError
    return value
