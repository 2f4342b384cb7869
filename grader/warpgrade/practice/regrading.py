"""Notices when a file, its headers or any source in a folder is saved, and grades it again.

It polls, because file events do not cross the mounts of WSL, Docker Desktop or a network home, and
because a watched inode is lost when an editor saves by renaming.
"""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from warpgrade.errors import UsageError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.judge.grading import run_grading
from warpgrade.judge.request import Grading
from warpgrade.practice.prewarm import PrewarmedSessions
from warpgrade.protocol.control import DeviceChoice
from warpgrade.result import Result
from warpgrade.submission.containers import members_of_folder, with_headers

POLL_SECONDS = 0.02
SETTLE_SECONDS = 0.02
"""A save is over once the file has stayed the same for this long."""
EMPTY_SETTLE_SECONDS = 1.0
"""The longer wait for a missing or empty file, which is often a save that is half done."""

Stamp = tuple[tuple[str, int, int, int], ...]
"""The name, inode, time and size of each file."""


class FileWatcher:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._seen: Stamp | None = None

    def changed(self) -> bool:
        """Whether anything has changed since the last `wait_until_settled`."""
        return self._stamp() != self._seen

    def wait_until_settled(self) -> None:
        """Wait for the editor to finish saving, and remember the files' state."""
        stamp, since = self._stamp(), time.monotonic()
        while time.monotonic() - since < _settle_seconds(stamp):
            time.sleep(SETTLE_SECONDS / 2)
            if (latest := self._stamp()) != stamp:
                stamp, since = latest, time.monotonic()
        self._seen = stamp

    @contextlib.contextmanager
    def interrupting(self, interrupt: Callable[[], None]) -> Iterator[threading.Event]:
        """Watch during the block. After a save, set the event and keep calling `interrupt`."""
        saved, over = threading.Event(), threading.Event()

        def poll() -> None:
            while not over.wait(POLL_SECONDS):
                if saved.is_set() or self.changed():
                    saved.set()
                    interrupt()

        thread = threading.Thread(target=poll, daemon=True)
        thread.start()
        try:
            yield saved
        finally:
            over.set()
            thread.join()

    def _stamp(self) -> Stamp:
        try:
            paths = with_headers(self._path)
            if self._path.is_dir():
                paths = [self._path / name for name, _ in members_of_folder(self._path)]
            stats = ((path.name, path.stat()) for path in paths)
            return tuple((name, s.st_ino, s.st_mtime_ns, s.st_size) for name, s in stats)
        except OSError:
            return ()


def _settle_seconds(stamp: Stamp) -> float:
    return SETTLE_SECONDS if any(size for *_, size in stamp) else EMPTY_SETTLE_SECONDS


@dataclass(frozen=True)
class Settings:
    device: DeviceChoice = "auto"
    sandbox: str = "auto"
    seed: int | None = None


class Regrader:
    def __init__(
        self, exercise: Exercise, file: Path, settings: Settings, sessions: PrewarmedSessions
    ) -> None:
        self.watcher = FileWatcher(file)
        self._exercise = exercise
        self._file = file
        self._settings = settings
        self._sessions = sessions

    def grade_latest(self, progress: Callable[[str], None]) -> Result:
        """Grade the file's latest contents. A save during the grading restarts it."""
        while True:
            self.watcher.wait_until_settled()
            with self.watcher.interrupting(self._sessions.abandon_grading) as saved:
                try:
                    result = self._grade(progress)
                except UsageError:
                    if saved.is_set() or self.watcher.changed():
                        continue
                    raise
            if not saved.is_set() and not self.watcher.changed():
                return result

    def _grade(self, progress: Callable[[str], None]) -> Result:
        settings = self._settings
        seed, device, sandbox = settings.seed, settings.device, settings.sandbox
        grading = Grading.read(self._exercise.folder, self._file, seed, device, sandbox, progress)
        grading.new_session = self._sessions.take
        self._sessions.begin_grading()
        return run_grading(grading)
