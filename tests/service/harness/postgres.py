"""A throwaway PostgreSQL cluster on a free loopback port."""

import contextlib
import itertools
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.machine import lacking
from tests.service.harness.waiting import free_port, until


def programs():
    """The folder with `initdb`, or None."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = debian[-1] if debian else shutil.which("initdb")
    return found and Path(found).resolve().parent


def require():
    if not programs():
        lacking("needs PostgreSQL: apt-get install postgresql")


class Cluster:
    def __init__(self):
        # Not under pytest's folder, which the postgres user cannot enter.
        self._folder = Path(tempfile.mkdtemp(prefix="warpgrade-postgres-"))
        self._port, self.password = free_port(), secrets.token_hex(12)
        self._numbers = itertools.count()
        self._process = None
        self._as = {"cwd": self._folder}
        if os.geteuid() == 0:
            shutil.chown(self._folder, "postgres")
            self._as |= {"user": "postgres", "group": "postgres", "extra_groups": []}

    def __enter__(self):
        (self._folder / "password").write_text(self.password)
        (self._folder / "password").chmod(0o644)
        options = "-D data -U warpgrade -A scram-sha-256 --pwfile password -E UTF8 --no-locale -N"
        command = [programs() / "initdb", *options.split()]
        try:
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._as)
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        # Without fsync, a commit still survives the death of every process, if not the machine's.
        options = f"-D data -p {self._port} -h 127.0.0.1 -c unix_socket_directories= -c fsync=off"
        with (self._folder / "log").open("a") as log:
            command = [programs() / "postgres", *options.split()]
            self._process = subprocess.Popen(command, stderr=log, **self._as)
        until(self._answers, "PostgreSQL to start")

    def crash(self):
        """Every process quits at once with no checkpoint, so the next start replays the log."""
        if self._process:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait()

    def url(self, database):
        return f"postgresql://warpgrade:{self.password}@127.0.0.1:{self._port}/{database}"

    def create(self, template="template1"):
        """The name of a new database."""
        name = f"database_{next(self._numbers)}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY")
        return name

    def drop(self, name):
        self._execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _answers(self):
        assert self._process.poll() is None, (self._folder / "log").read_text()
        with contextlib.suppress(psycopg.OperationalError):
            self._execute("SELECT 1")
            return True
        return False
