"""The server process: HTTP, the scheduler, jobs such as webhooks, and local workers.

Modules that import models are imported late, since Django must be set up first.
"""

import dataclasses
import ipaddress
import logging
import socket
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any, Self

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection, transaction
from waitress.server import create_server

from warpgrade.errors import UsageError
from warpgrade.exercise.course import open_course
from warpgrade.sandbox.environment import child_environment
from warpgrade.service.config import Config, read_config, with_secret_key
from warpgrade.service.processes import lifecycle
from warpgrade.service.processes.lifecycle import (
    EXIT_WITH_PARENT_VARIABLE,
    require_sandbox,
    until_stopped,
)

FIRST_INSTRUCTOR = "instructor"
THREADS = 8
MAX_CONNECTIONS = 900
RESTART_SECONDS = 3
STOP_SECONDS = 30

log = logging.getLogger(__name__)


def serve(host: str, port: int, data: Path, workers: int, sandbox: str) -> None:
    listener = _listen(host, port)
    address, port = listener.getsockname()[:2]
    config = read_config(data, _url(host, port))
    data = data.expanduser().resolve()
    if not ipaddress.ip_address(address).is_loopback and config.public_url == _url(host, port):
        config = dataclasses.replace(config, any_host=True)
    course = open_course()
    if workers:
        sandbox = require_sandbox(sandbox, data)
    with until_stopped():
        lifecycle.set_up(with_secret_key(config))
        lifecycle.migrate()
        with LocalWorkers(workers, data, sandbox):
            _run(listener, config, f"the {len(course.ids)} exercises of {course.folder}")


def print_access(username: str, host: str, port: int, data: Path) -> None:
    config = read_config(data, _url(host, port))
    if config.sqlite_file and not config.sqlite_file.exists():
        raise UsageError(f"No server has run on {config.data}. Give the server's --data.")
    lifecycle.set_up(config)
    if lifecycle.schema_is_behind():
        raise UsageError("This database is not ready. Start `warpgrade serve` on it first.")
    print(_issue_credentials(username))


def _run(listener: socket.socket, config: Config, description: str) -> None:
    from warpgrade.service.api.errors import Channel
    from warpgrade.service.core.assignments import publish_course
    from warpgrade.service.core.jobs import SERVER_QUEUE
    from warpgrade.service.core.models import Role, User
    from warpgrade.service.processes.job_queue import Heartbeat, JobQueue
    from warpgrade.service.processes.scheduler import Scheduler

    publish_course()
    with Heartbeat(SERVER_QUEUE) as heartbeat:
        scheduler = Scheduler(JobQueue(heartbeat.name, SERVER_QUEUE, _run_server_job))
        threading.Thread(target=scheduler.run_forever, daemon=True).start()
        server = create_server(get_wsgi_application(), sockets=[listener], **_http_options(config))
        server.channel_class = Channel  # type: ignore[union-attr]
        if not User.objects.filter(role=Role.INSTRUCTOR).exists():
            print(_issue_credentials(FIRST_INSTRUCTOR))
        if config.any_host:
            print(
                "This is plain HTTP on a network. "
                "Put TLS in front: see docs/operators/operating.md."
            )
        print(f"Data is in {config.data}")
        print(f"Warpgrade is serving {description} at {config.public_url}", flush=True)
        server.run()


def _run_server_job(key: str, run: int) -> None:
    from warpgrade.service.core.jobs import run_job

    try:
        run_job(key, run)
    finally:
        connection.close()


def _issue_credentials(username: str) -> str:
    from warpgrade.service.core import accounts
    from warpgrade.service.core.errors import Refusal
    from warpgrade.service.core.models import Role

    with transaction.atomic():
        try:
            user = accounts.get_or_create(username, Role.INSTRUCTOR)
        except Refusal as refusal:
            raise UsageError(str(refusal)) from None
        user.is_active = True
        user.save()
        link = accounts.sign_in_link(user)
        _, token = accounts.issue_token(user, "Printed by warpgrade serve")
    return (
        f'Sign in as "{user}" with this link, which works once:\n\n    {link}\n\n'
        f"An API token for the same account, which is not shown again:\n\n    {token}\n\n"
        f"For new ones, run the same command with --sign-in {user}"
    )


def _url(host: str, port: int) -> str:
    shown = "127.0.0.1" if host in ("0.0.0.0", "::") else host
    return f"http://[{shown}]:{port}" if ":" in shown else f"http://{shown}:{port}"


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise UsageError(
            f"Cannot listen on {host} port {port}: {error.strerror}. Change --port or --host."
        ) from error


def _http_options(config: Config) -> dict[str, Any]:
    options: dict[str, Any] = {
        "threads": THREADS,
        "connection_limit": MAX_CONNECTIONS,
        "asyncore_use_poll": True,
        "max_request_body_size": settings.MAX_REQUEST_BYTES,
        "ident": "warpgrade",
    }
    if config.trusted_proxy:
        options["trusted_proxy"] = config.trusted_proxy
        options["trusted_proxy_headers"] = {"x-forwarded-for", "x-forwarded-proto"}
    return options


class LocalWorkers:
    """The worker processes that a server starts for itself, and restarts if they die."""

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
            env=child_environment() | {EXIT_WITH_PARENT_VARIABLE: "1"},
            start_new_session=True,
        )

    def _watch(self) -> None:
        while not self._stopped.wait(RESTART_SECONDS):
            for index, process in enumerate(self._processes):
                if process.poll() is not None:
                    log.warning("A worker ended with %s. Starting another.", process.returncode)
                    self._processes[index] = self._start()
