"""Starting and stopping a server or a worker: Django, migrations, the sandbox and signals."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from warpgrade import sandbox
from warpgrade.errors import GraderError, UsageError
from warpgrade.files import lock
from warpgrade.sandbox.gpu import HostCard
from warpgrade.sandbox.local import access_for
from warpgrade.service import config
from warpgrade.service.config import Config
from warpgrade.service.database import sealed_sqlite

_MIGRATION_LOCK = 0x57617270
EXIT_WITH_PARENT_VARIABLE = "_WARPGRADE_ENDS_WITH_STDIN"
"""A server sets this for its local workers, which then stop when their standard input closes."""
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def set_up(chosen: Config) -> None:
    """Start Django. Call this once in a process, before importing any model."""
    config.active = chosen
    os.environ["DJANGO_SETTINGS_MODULE"] = "warpgrade.service.settings"
    django.setup()


def migrate() -> None:
    """Apply any missing migrations. A lock makes this safe for servers that start together."""
    try:
        with _migration_lock():
            if schema_is_behind():
                call_command("migrate", verbosity=0)
    except DatabaseError as error:
        raise GraderError(f"the database cannot be used: {error}") from error


def schema_is_behind() -> bool:
    """Raises `UsageError` if a newer version migrated the database: this one could damage it."""
    executor = MigrationExecutor(connection)
    loader = executor.loader
    if unknown := sorted(set(loader.applied_migrations) - set(loader.disk_migrations)):
        raise UsageError(
            f"A newer Warpgrade has upgraded this database ({'.'.join(unknown[0])}). "
            "Upgrade this one too, or restore a backup."
        )
    return bool(executor.migration_plan(loader.graph.leaf_nodes()))


@contextlib.contextmanager
def _migration_lock() -> Iterator[None]:
    if path := settings.WARPGRADE.sqlite_file:
        # SQLite gives its journal files the mode of this one.
        path.touch(mode=0o600)
        with lock(path.with_name("migration.lock")):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
    with contextlib.closing(connection):
        yield


def require_sandbox(choice: str, data: Path) -> str:
    """Name the chosen sandbox, having checked that it hides `data`. May raise `SandboxError`."""
    if choice == "none":
        raise UsageError(
            "A worker runs code from strangers, so it needs a sandbox. Use auto, docker or local."
        )
    name = sandbox.choose(choice).name
    for folder in access_for(sandbox.Job("", {}, kernel_cache=True), HostCard("any")).readable:
        if data.is_relative_to(Path(folder).resolve()):
            raise UsageError(
                f"Submissions can read {folder}, so {data} cannot be the data folder. "
                "Choose another with --data."
            )
    return name


@contextlib.contextmanager
def until_stopped() -> Iterator[None]:
    """Run the block until the first SIGINT or SIGTERM unwinds it, and then exit with status 0."""
    for number in _STOP_SIGNALS:
        signal.signal(number, _interrupt_once)
    if os.environ.pop(EXIT_WITH_PARENT_VARIABLE, None):
        threading.Thread(target=_exit_with_parent, daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        yield
    sys.stdout.flush()
    path = config.active.sqlite_file
    with sealed_sqlite(path) if path and path.exists() else contextlib.nullcontext():
        # A normal exit would wait for DBOS's threads, which may wait for a database that is down.
        os._exit(0)


def _interrupt_once(*_: object) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt


def _exit_with_parent() -> None:
    """Stop when the pipe from the server closes, which it does even if the server is killed."""
    os.read(0, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
