"""`warpgrade backup`: the database as it was at one moment, in one file, while the service runs."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from warpgrade.errors import GraderError, UsageError
from warpgrade.service.config import DATABASE_VARIABLE, Config, read_config
from warpgrade.service.database import BUSY_SECONDS, CONNECT_SECONDS, django_database

_PROBE = "SELECT 1 FROM core_submission LIMIT 1"
"""It fails on a database that is not the service's, whose backup would be a false comfort."""


def back_up(data: Path, target: Path) -> str:
    """Write `target`, which appears only once it is whole. Returns what was copied, in words."""
    config = read_config(data)
    if os.path.lexists(target):
        raise UsageError(f"{target} exists already. Give the name of a new file.")
    try:
        with tempfile.TemporaryDirectory(prefix=".backup-", dir=target.parent) as folder:
            draft = Path(folder, "draft")
            draft.touch(mode=0o600)
            copy = _copy_sqlite if config.sqlite_file else _dump_postgresql
            description = copy(config, draft)
            with draft.open("rb") as file:
                os.fsync(file.fileno())
            draft.rename(target)
    except OSError as error:
        raise UsageError(f"{target} cannot be written: {error.strerror}.") from error
    except (sqlite3.Error, psycopg.Error) as error:
        reason = str(error).partition("\n")[0]
        raise GraderError(f"the database cannot be backed up: {reason}") from error
    return description


def _copy_sqlite(config: Config, draft: Path) -> str:
    source = config.sqlite_file
    if source is None or not source.is_file():
        raise UsageError(
            f"No server has run on {config.data}. Give the server's --data, "
            f"or set {DATABASE_VARIABLE} to its PostgreSQL database."
        )
    with contextlib.closing(sqlite3.connect(source, timeout=BUSY_SECONDS)) as database:
        database.execute(_PROBE).fetchall()
        # This reads in one transaction, which keeps no writer waiting.
        database.execute("VACUUM INTO ?", [str(draft)])
    return f"the SQLite database {source}"


def _dump_postgresql(config: Config, draft: Path) -> str:
    name = django_database(config)["NAME"]
    if not (program := shutil.which("pg_dump")):
        raise GraderError("pg_dump is not installed. Debian's package is postgresql-client.")
    options = {"connect_timeout": CONNECT_SECONDS, **conninfo_to_dict(config.database_url)}
    with psycopg.connect(make_conninfo("", **options)) as database:
        database.execute(_PROBE)
    # Other users can read a command's arguments, but not its environment.
    password = options.pop("password", None)
    environment = os.environ | ({"PGPASSWORD": str(password)} if password else {})
    # The scheduler refills DBOS's queue from the `Job` table.
    command = [program, "--format=custom", "--exclude-schema=dbos", "--no-password"]
    command += [f"--file={draft}", f"--dbname={make_conninfo('', **options)}"]
    ran = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")
    if ran.returncode:
        raise GraderError(f"the database cannot be backed up: {ran.stderr.strip()}")
    return f"the PostgreSQL database {name}"
