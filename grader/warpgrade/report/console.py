"""Prints to the terminal, or to wherever output is redirected."""

import contextlib
import sys
from collections.abc import Callable, Iterator

from rich.console import Console, RenderableType
from rich.text import Text

from warpgrade.text import printable


def show(renderable: RenderableType) -> None:
    """Print to stdout with no trailing spaces, escaping what its encoding cannot represent."""
    console = Console(highlight=False)
    with console.capture() as captured:
        console.print(renderable)
    text = "\n".join(line.rstrip() for line in captured.get().split("\n"))
    sys.stdout.write(text.encode(console.encoding, "backslashreplace").decode(console.encoding))


def say(text: str) -> None:
    """Print text without wrapping it, so that a path or a command can be copied."""
    encoding = sys.stdout.encoding
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding), flush=True)


@contextlib.contextmanager
def spinner() -> Iterator[Callable[[str], None]]:
    """Show the current step on one line of stderr, and erase it afterwards."""
    with Console(file=sys.stderr).status("Starting") as status:
        yield lambda step: status.update(Text(printable(step)))
