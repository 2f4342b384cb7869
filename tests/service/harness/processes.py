"""`warpgrade serve` and `warpgrade worker`, as an operator runs them."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

from tests.service.harness.waiting import TIMEOUT_SECONDS, free_port, until

COMMAND = (sys.executable, "-m", "warpgrade")


def descendants(pid):
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in listing.read_text().split():
                found += [int(child), *descendants(child)]
    return found


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Separate from the client's code, since the pinned releases' tests import nothing private."""

    def redirect_request(self, *_):
        return None


class Running:
    """A command that can be killed and started again. All that it prints goes to `log`."""

    def __init__(self, arguments, log, environment):
        self.arguments, self.log, self.environment = arguments, log, environment
        self.process = None

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*COMMAND, *map(str, self.arguments)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | self.environment,
            )
        return self

    def said(self, pattern):
        """Wait until the command prints a match for `pattern`, and return the match."""

        def found():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.log.read_text())
            assert match or not ended, self.log.read_text()
            return match

        return until(found, f"{self.arguments[0]} to print {pattern}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Stop the command, and return its exit code."""
        self.process.send_signal(signal.SIGTERM)
        self.process.send_signal(signal.SIGCONT)
        try:
            return self.process.wait(TIMEOUT_SECONDS)
        finally:
            self.kill()


class Deployment(contextlib.ExitStack):
    """One server and any workers, on one data folder and database. Leaving it stops them all."""

    def __init__(self, folder, database_url="", **environment):
        super().__init__()
        self.folder, self.data = folder, folder / "data"
        self.environment = {"WARPGRADE_DATABASE_URL": database_url, **environment}
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.server = self.link = self.token = None
        self.workers = []

    def serve(self, *options):
        """`link` and `token` are the instructor's, if this is the database's first start."""
        arguments = ["serve", "--port", self.port, "--data", self.data, *options]
        self.server = self._start(arguments, "server", self.environment)
        self.server.said("is serving")
        if first := re.search(
            r"(http\S+/sign-in/\S+).*(wg_\S+)", self.server.log.read_text(), re.S
        ):
            self.link, self.token = first.groups()
        return self

    def add_worker(self, **environment):
        arguments = ["worker", "--data", self.data, "--device", "virtual", "--sandbox", "local"]
        name = f"worker-{len(self.workers)}"
        self.workers.append(self._start(arguments, name, self.environment | environment))
        return self.workers[-1]

    def get(self, path, token=None):
        headers = {"Authorization": f"Bearer {token or self.token}"}
        with self.open(path, headers) as answer:
            return answer.read().decode()

    def open(self, path, headers):
        opener = urllib.request.build_opener(_NoRedirects)
        return opener.open(urllib.request.Request(self.url + path, headers=headers))

    def _start(self, arguments, name, environment):
        running = Running(arguments, self.folder / f"{name}.log", environment).start()
        self.callback(running.stop)
        return running
