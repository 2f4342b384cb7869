"""Starting Django from a `Config`, and migrating the database."""

import contextlib
import os
from collections.abc import Iterator

import django
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from warpgrade.errors import GraderError, UsageError
from warpgrade.files import lock
from warpgrade.service import config
from warpgrade.service.config import Config

_MIGRATION_LOCK = 0x57617270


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
