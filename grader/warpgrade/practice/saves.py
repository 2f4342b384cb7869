"""Noticing that a file, or any source file in a folder, has been saved.

It polls, because no event crosses the mounts of WSL, Docker Desktop or a network home, and because
a path, unlike a watched inode, still means the file after an editor has saved by renaming.
"""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from warpgrade.submission.containers import members_of_folder

POLL_SECONDS = 0.02
SETTLE_SECONDS = 0.02
"""A save is over once the file has stayed the same for this long."""
PATIENCE_SECONDS = 1.0
"""The same, for a file that is gone or empty, as it is halfway through many a save."""

Stamp = tuple[tuple[str, int, int, int], ...]
"""The name, inode, time and size of each file."""


class Saves:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._taken: Stamp | None = None

    def happened(self) -> bool:
        """Whether anything has changed since the last `take`."""
        return self._stamp() != self._taken

    def take(self) -> None:
        """Wait for the editor to finish, and count from then on."""
        stamp, since = self._stamp(), time.monotonic()
        while time.monotonic() - since < _quiet_seconds(stamp):
            time.sleep(SETTLE_SECONDS / 2)
            if (latest := self._stamp()) != stamp:
                stamp, since = latest, time.monotonic()
        self._taken = stamp

    @contextlib.contextmanager
    def interrupting(self, interrupt: Callable[[], None]) -> Iterator[threading.Event]:
        """After a save, sets the event, and keeps calling `interrupt` until the block ends."""
        saved, over = threading.Event(), threading.Event()

        def look() -> None:
            while not over.wait(POLL_SECONDS):
                if saved.is_set() or self.happened():
                    saved.set()
                    interrupt()

        thread = threading.Thread(target=look, daemon=True)
        thread.start()
        try:
            yield saved
        finally:
            over.set()
            thread.join()

    def _stamp(self) -> Stamp:
        try:
            paths = [self._path]
            if self._path.is_dir():
                paths = [self._path / name for name, _ in members_of_folder(self._path)]
            stats = ((path.name, path.stat()) for path in paths)
            return tuple((name, s.st_ino, s.st_mtime_ns, s.st_size) for name, s in stats)
        except OSError:
            return ()


def _quiet_seconds(stamp: Stamp) -> float:
    return SETTLE_SECONDS if any(size for *_, size in stamp) else PATIENCE_SECONDS
