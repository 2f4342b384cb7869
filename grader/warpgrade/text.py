"""Text for people: escaping what a student wrote, numbers with units, and spelling suggestions."""

import difflib
import re
from collections.abc import Iterable, Mapping

# Control characters but for tab and newline, the marks that reorder text, and what XML forbids.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
MAX_LINE_CHARACTERS = 300


# Printable text


def printable(text: str) -> str:
    """Escape the characters that a terminal would act on, such as `\\x1b`."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def shorten(text: str, limit: int) -> str:
    """Cut `text` to `limit` characters, and say how many were left out."""
    if len(text) <= limit:
        return text
    return f"{text[:limit]}... ({len(text) - limit:,} more characters)"


def split_lines(source: str) -> list[str]:
    # Not `splitlines`, which also breaks at form feeds, where Python counts no new line.
    return re.split("\r\n|\r|\n", source)


def display_line(line: str) -> str:
    """Prepare a source line for display: expand its tabs, shorten it and escape it."""
    return printable(shorten(line.expandtabs(4).rstrip(), MAX_LINE_CHARACTERS))


def source_line(source: str, number: int) -> str:
    """Line `number`, counted from 1, ready for display. Empty if there is no such line."""
    lines = split_lines(source)
    return display_line(lines[number - 1]) if 1 <= number <= len(lines) else ""


# Numbers and units


def figure(number: float) -> str:
    """Format a number as a whole number from 100 up, and to three significant digits below."""
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """A count with its noun, such as "1 test" or "2,048 threads"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percent(share: float, decimals: int = 0) -> str:
    """Format a share from 0 to 1. A share that would round to zero reads as "<1%"."""
    least = 10**-decimals
    return f"<{least:g}%" if 0 < 100 * share < least / 2 else f"{share:.{decimals}%}"


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1), ("ms", 1e-3), ("\N{MICRO SIGN}s", 1e-6)):
        if seconds >= scale:
            return f"{figure(seconds / scale)}\N{NO-BREAK SPACE}{unit}"
    return f"{figure(seconds * 1e9)}\N{NO-BREAK SPACE}ns"


def size(count: float) -> str:
    """Format a number of bytes in binary units."""
    for unit, scale in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if count >= scale:
            return f"{figure(count / scale)}\N{NO-BREAK SPACE}{unit}"
    return f"{count:,.0f}\N{NO-BREAK SPACE}B"


# Suggestions for a misspelt word


def suggestion(word: str, choices: Iterable[str], aliases: Mapping[str, str] | None = None) -> str:
    """A sentence that suggests the choice closest to `word`, or else lists every choice."""
    listed = list(choices)
    if question := did_you_mean(word, listed, aliases):
        return question
    return f"Expected one of: {', '.join(listed)}." if listed else "There are none."


def did_you_mean(
    word: str, choices: Iterable[str], aliases: Mapping[str, str] | None = None
) -> str:
    """A "Did you mean" question for the choice closest to `word`, or "" if none is close.

    `aliases` maps other words that people try to the choice that they mean.
    """
    meanings = {**(aliases or {}), **{choice.lower(): choice for choice in choices}}
    close = difflib.get_close_matches(word[:100].lower(), meanings, n=1, cutoff=0.7)
    return f'Did you mean "{meanings[close[0]]}"?' if close else ""
