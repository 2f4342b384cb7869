"""The workers that a server starts for itself, and starts again if they die."""

import logging
import subprocess
import sys
import threading
from pathlib import Path
from typing import Self

from warpgrade.sandbox.installation import child_environment
from warpgrade.service.processes.ending import FOLLOW_VARIABLE

RESTART_SECONDS = 3
STOP_SECONDS = 30

log = logging.getLogger(__name__)


class OwnWorkers:
    def __init__(self, count: int, data: Path, sandbox: str) -> None:
        options = ["--data", str(data), "--device", "virtual", "--sandbox", sandbox]
        self._command = [sys.executable, "-P", "-m", "warpgrade", "worker", *options]
        self._processes = [self._start() for _ in range(count)]
        self._stopped = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._watcher.join()
        for process in self._processes:
            process.terminate()
        for process in self._processes:
            try:
                process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()

    def _start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=child_environment() | {FOLLOW_VARIABLE: "1"},
            start_new_session=True,
        )

    def _watch(self) -> None:
        while not self._stopped.wait(RESTART_SECONDS):
            for index, process in enumerate(self._processes):
                if process.poll() is not None:
                    log.warning("A worker ended with %s. Starting another.", process.returncode)
                    self._processes[index] = self._start()
