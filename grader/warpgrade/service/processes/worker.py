"""The worker process: it takes grading jobs from one queue, one at a time.

Modules that import models are imported late, since Django must be set up first.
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
from warpgrade.service.config import DATABASE_VARIABLE, SECRET_VARIABLE, read_config
from warpgrade.service.processes import lifecycle
from warpgrade.service.processes.lifecycle import require_sandbox, until_stopped
from warpgrade.toolchains.optional import INSTALLABLE

RECHECK_SECONDS = 2
_NOT_INSTALLED = (
    "{0.language.title} is not installed, so {0.needed_by} are retried and then held, with no "
    "score. Run `{0.command}`; this worker needs no restart."
)


def work(data: Path, device: str, sandbox: str) -> None:
    config = read_config(data)
    assert config.data is not None
    # Sandboxes inherit no variables. Removing these secrets keeps them from other children too.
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
        lifecycle.set_up(config)
        _wait_for_schema()
        _run(basis, sandbox)


def _basis(device: str) -> str:
    if device != "virtual" and card_may_be_present():
        return "measured"
    if device == "cuda":
        raise GraderError("there is no NVIDIA card here. `warpgrade doctor` says why.")
    return "modelled"


def _wait_for_schema() -> None:
    try:
        if lifecycle.schema_is_behind():
            print("Waiting for a server of this version to prepare the database.", flush=True)
        while lifecycle.schema_is_behind():
            time.sleep(RECHECK_SECONDS)
    except DatabaseError as error:
        raise GraderError(f"the database cannot be used: {error}") from error


def _run(basis: str, sandbox: str) -> None:
    from warpgrade.service.core.grading import log, this_worker
    from warpgrade.service.core.jobs import WorkerMismatchError, run_job
    from warpgrade.service.processes.job_queue import Heartbeat, JobQueue

    # Gradings run on the main thread, where a signal unwinds them and so stops their sandboxes.
    inbox: queue.SimpleQueue[tuple[str, int, threading.Event]] = queue.SimpleQueue()

    def run_on_main_thread(key: str, run: int) -> None:
        done = threading.Event()
        inbox.put((key, run, done))
        while not done.wait(1) and threading.main_thread().is_alive():
            pass

    with Heartbeat(basis) as heartbeat:
        this_worker.name, this_worker.sandbox = heartbeat.name, sandbox
        JobQueue(heartbeat.name, basis, run_on_main_thread)
        greeting = f"{this_worker.name} is grading {basis} assignments, in the {sandbox} sandbox."
        print(greeting, flush=True)
        for toolchain in INSTALLABLE.values():
            if not toolchain.is_installed:
                print(_NOT_INSTALLED.format(toolchain), flush=True)
        while True:
            key, run, done = inbox.get()
            try:
                run_job(key, run)
            except WorkerMismatchError as mismatch:
                # The workflow stays open while this waits, so DBOS sends this worker no other job.
                log.warning("This worker stands aside until it matches the server. %s", mismatch)
                heartbeat.report(str(mismatch))
                while not mismatch.is_resolved():
                    time.sleep(RECHECK_SECONDS)
                heartbeat.report("")
            done.set()
