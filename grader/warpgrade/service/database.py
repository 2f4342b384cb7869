"""Connecting to the database, waiting for it through an outage, and leaving it whole."""

import contextlib
import logging
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import dj_database_url
from django.db import InterfaceError, OperationalError, connection

from warpgrade.errors import UsageError
from warpgrade.service.config import DATABASE_VARIABLE, Config

CONNECT_SECONDS = 10
BUSY_SECONDS = 60
"""How long a connection to SQLite waits for another's lock."""
CHECKPOINT_SECONDS = 10
LONGEST_PAUSE_SECONDS = 5.0
OUTAGE_ERRORS = (OperationalError, InterfaceError)
Value = TypeVar("Value")

log = logging.getLogger(__name__)


def django_database(config: Config) -> dict[str, Any]:
    if not config.database_url:
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": config.sqlite_file or ":memory:",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                # SQLite has no row locks, so each transaction takes the write lock as it begins.
                "transaction_mode": "IMMEDIATE",
                "timeout": BUSY_SECONDS,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
            },
        }
    try:
        parsed = dj_database_url.parse(
            config.database_url, conn_max_age=None, conn_health_checks=True
        )
    except ValueError:
        # The library's own message could contain the password.
        raise UsageError(
            f"{DATABASE_VARIABLE} is not a valid URL. Percent-encode any of :/?#@ in the password."
        ) from None
    return {**parsed, "OPTIONS": {"connect_timeout": CONNECT_SECONDS, **parsed.get("OPTIONS", {})}}


def queue_url(config: Config) -> str:
    """Where DBOS keeps its queue: a schema in the PostgreSQL database, or an SQLite file.

    The queue needs no backup, since the scheduler refills it from the `Job` table.
    """
    assert config.data is not None
    return config.database_url or f"sqlite:///{config.data / 'queue.sqlite3'}"


def retry_on_outage(action: Callable[[], Value]) -> Value:
    """Call `action` until the database answers, so that an outage does not fail a job.

    `action` must be one statement or one whole transaction, and safe to repeat.
    """
    pause = 0.05
    while True:
        try:
            return action()
        except OUTAGE_ERRORS as error:
            if connection.in_atomic_block:
                raise
            if 0.5 < pause < 1:
                log.warning("Waiting for the database: %s", str(error).partition("\n")[0])
            connection.close()
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)


@contextlib.contextmanager
def sealed_sqlite(path: Path) -> Iterator[None]:
    """Move all of the write-ahead log into the file at `path`, so that it can be copied alone.

    The block holds the write lock, so that threads which are still running add nothing to the log.
    """
    deadline = time.monotonic() + CHECKPOINT_SECONDS
    with contextlib.closing(sqlite3.connect(path, timeout=1, isolation_level=None)) as database:
        while not _lock_with_empty_log(database, path):
            if time.monotonic() > deadline:
                log.warning("The latest changes are in %s-wal. Keep it with the database.", path)
                break
            time.sleep(0.05)
        yield


def _lock_with_empty_log(database: sqlite3.Connection, path: Path) -> bool:
    try:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        database.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError:  # The database is busy, or the disk is full.
        return False
    # Another connection may have written between those two statements.
    if (wal := Path(f"{path}-wal")).exists() and wal.stat().st_size:
        database.rollback()
        return False
    return True
