"""A worker: it takes gradings from one queue, one at a time.

Whatever imports a model is imported after `set_up`.
"""

import os
import queue
import threading
import time
from pathlib import Path

from django.db import DatabaseError

from warpgrade.errors import GraderError, UsageError
from warpgrade.exercise.course import open_course
from warpgrade.sandbox.forkserver import warm_starts
from warpgrade.sandbox.gpu import card_may_be_present
from warpgrade.service import startup
from warpgrade.service.config import DATABASE_VARIABLE, SECRET_VARIABLE, read_config
from warpgrade.service.processes.confinement import require_sandbox
from warpgrade.service.processes.ending import until_stopped

RECHECK_SECONDS = 2


def work(data: Path, device: str, sandbox: str) -> None:
    config = read_config(data)
    assert config.data is not None
    # A sandbox passes no variable on, and with these gone no other child can get them either.
    for name in (DATABASE_VARIABLE, SECRET_VARIABLE):
        os.environ.pop(name, None)
    sandbox = require_sandbox(sandbox, config.data)
    basis = _basis(device)
    open_course()
    if config.sqlite_file and not config.sqlite_file.exists():
        raise UsageError(
            f"No server has run on {config.data}. Give the server's --data, "
            f"or set {DATABASE_VARIABLE} to its PostgreSQL database."
        )
    with until_stopped(), warm_starts():
        startup.set_up(config)
        _await_schema()
        _run(basis, sandbox)


def _basis(device: str) -> str:
    if device == "virtual":
        return "modelled"
    if card_may_be_present():
        return "measured"
    if device == "cuda":
        raise GraderError("there is no NVIDIA card here. `warpgrade doctor` says why.")
    return "modelled"


def _await_schema() -> None:
    try:
        if startup.schema_is_behind():
            print("Waiting for a server of this version to prepare the database.", flush=True)
        while startup.schema_is_behind():
            time.sleep(RECHECK_SECONDS)
    except DatabaseError as error:
        raise GraderError(f"the database cannot be used: {error}") from error


def _run(basis: str, sandbox: str) -> None:
    from warpgrade.service.core.grading import log, station
    from warpgrade.service.jobs import Unfit
    from warpgrade.service.jobs.engine import Engine
    from warpgrade.service.jobs.heartbeat import Heartbeat
    from warpgrade.service.jobs.running import run_job

    # Gradings run on the main thread, where a signal unwinds them and so stops their sandboxes.
    arrivals: queue.SimpleQueue[tuple[str, int, threading.Event]] = queue.SimpleQueue()

    def pass_on(key: str, run: int) -> None:
        done = threading.Event()
        arrivals.put((key, run, done))
        while not done.wait(1) and threading.main_thread().is_alive():
            pass

    with Heartbeat(basis) as heartbeat:
        station.name, station.sandbox = heartbeat.name, sandbox
        Engine(heartbeat.name, basis, pass_on)
        print(
            f"{station.name} is grading {basis} assignments, in the {sandbox} sandbox.", flush=True
        )
        while True:
            key, run, done = arrivals.get()
            try:
                run_job(key, run)
            except Unfit as unfit:
                # Its one place in DBOS stays taken meanwhile, so it is given nothing more.
                log.warning("This worker stands aside until it matches the server. %s", unfit)
                heartbeat.report(str(unfit))
                while not unfit.until():
                    time.sleep(RECHECK_SECONDS)
                heartbeat.report("")
            done.set()
