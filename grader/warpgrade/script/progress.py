"""Shows how far a long launch has got, on a terminal, and then leaves no trace of it."""

import contextlib
import math
import os

from warpgrade.protocol.commands import Launch
from warpgrade.protocol.control import LaunchProgress
from warpgrade.text import counted, printable

_ERASE = "\x1b[K"
# The cursor goes back to where the program left it, which may be in the middle of a line.
_SHOW = "\x1b7\x1b[?7l\x1b[2m{}" + _ERASE + "\x1b[0m\x1b[?7h\x1b8"


class ProgressLine:
    def __init__(self, terminal: int = 2) -> None:
        self._terminal = terminal
        self.is_shown = False

    def show(self, launch: Launch, progress: LaunchProgress) -> None:
        if self._is_in_front():
            blocks = math.prod(launch.grid)
            share = max(progress.started_blocks - 1, 0) / max(blocks, 1)
            title = " ".join(printable(launch.title or launch.kernel)[:40].split())
            self.is_shown = True
            text = f"{title}: {share:.0%} of {counted(blocks, 'block')}, {progress.seconds:.0f} s"
            self._write(_SHOW.format(text))

    def erase(self) -> None:
        self.is_shown = False
        self._write(_ERASE)

    def _is_in_front(self) -> bool:
        if not os.isatty(self._terminal) or os.environ.get("TERM") == "dumb":
            return False
        try:
            return os.tcgetpgrp(self._terminal) == os.getpgrp()
        except OSError:  # It is not the controlling terminal, so it has no background.
            return True

    def _write(self, text: str) -> None:
        with contextlib.suppress(OSError):
            os.write(self._terminal, text.encode())
