"""A process's connection to the job queue, and the heartbeat that shows it is alive.

This is the only module that uses DBOS. A DBOS workflow is one run of a `Job`, and carries only the
job's id and the run's number. The workflow's name and the queues' names are stored, and must never
change.
"""

import contextlib
import json
import os
import secrets
import socket
import threading
from collections.abc import Callable
from typing import Any, Self

from dbos import DBOS, Serializer, SetEnqueueOptions, SetWorkflowID
from django.conf import settings
from django.db import DatabaseError, connection
from django.db.models.functions import Now

from warpgrade.service.core.jobs import SERVER_QUEUE, heartbeat_timeout
from warpgrade.service.core.models import Basis, Job, Worker
from warpgrade.service.database import OUTAGE_ERRORS, queue_url, retry_on_outage

VERSION = "1"
"""DBOS runs a workflow only under the version that queued it, so upgrades must not change this."""
POLL_SECONDS = 0.25
_CONCURRENCY = {SERVER_QUEUE: 8} | dict.fromkeys(Basis.values, 1)
_DELETE_BATCH = 500
BEATS_PER_TIMEOUT = 6


class _Json(Serializer):
    """Replaces DBOS's pickle serializer, so that reading the queue cannot run code."""

    def serialize(self, data: Any) -> str:
        return json.dumps(data, default=repr)

    def deserialize(self, serialized_data: str) -> Any:
        return json.loads(serialized_data)

    def name(self) -> str:
        return "warpgrade_json"


class JobQueue:
    """Create one per process. It has no `close`: the scheduler requeues a dead process's jobs."""

    def __init__(self, name: str, queue: str, run: Callable[[str, int], None]) -> None:
        """Start taking jobs from `queue`. Each is passed to `run` on one of DBOS's threads."""

        @DBOS.workflow(name="job")
        def workflow(key: str, number: int) -> None:
            run(key, number)

        DBOS(
            config={
                "name": "warpgrade",
                "system_database_url": queue_url(settings.WARPGRADE),
                "application_version": VERSION,
                "executor_id": name,
                "serializer": _Json(),
                "use_listen_notify": False,
                "sys_db_pool_size": 4 if queue == SERVER_QUEUE else 2,
                "log_level": "ERROR",
            }
        )
        DBOS.listen_queues([queue])
        DBOS.launch()
        self._workflow = workflow
        self._queues = {
            each: DBOS.register_queue(
                each,
                worker_concurrency=concurrency,
                polling_interval_sec=POLL_SECONDS,
                on_conflict="always_update",
            )
            for each, concurrency in _CONCURRENCY.items()
        }

    def enqueue(self, job: Job) -> None:
        """Add a job's current run to its queue. Adding the same run again has no effect."""
        with SetWorkflowID(job.workflow_id), SetEnqueueOptions(priority=job.priority):
            self._queues[job.queue].enqueue(self._workflow, str(job.pk), job.run)

    def running(self) -> dict[str, str | None]:
        """Map each started workflow to the name of the process that is running it."""
        return self._executors("PENDING")

    def unfinished(self) -> set[str]:
        return set(self._executors("ENQUEUED", "PENDING"))

    def requeue(self, workflow: str) -> None:
        """Put a started workflow back in its queue, at its original position."""
        DBOS.resume_workflow(workflow)

    def delete_finished(self) -> None:
        finished = list(self._executors("SUCCESS", "ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"))
        for start in range(0, len(finished), _DELETE_BATCH):
            DBOS.delete_workflows(finished[start : start + _DELETE_BATCH])

    def _executors(self, *statuses: str) -> dict[str, str | None]:
        found = DBOS.list_workflows(status=list(statuses), load_input=False, load_output=False)
        return {workflow.workflow_id: workflow.executor_id for workflow in found}


class Heartbeat:
    """Keeps this process's `Worker` row fresh. It uses the database's clock, as hosts' may differ.

    On exit it deletes the row, so that the process's jobs are requeued at once.
    """

    def __init__(self, queue: str) -> None:
        self.name = f"{socket.gethostname()[:100]}-{os.getpid()}-{secrets.token_hex(3)}"
        self._queue = queue
        self._obstacle = ""
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._keep_beating, daemon=True)

    def __enter__(self) -> Self:
        retry_on_outage(self._beat)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._thread.join(1)
        # An interrupt may have left this connection in the middle of a statement.
        connection.close()
        with contextlib.suppress(DatabaseError, *OUTAGE_ERRORS):
            Worker.objects.filter(pk=self.name).delete()

    def report(self, obstacle: str) -> None:
        """Publish why this process is taking no jobs. An empty string means that it is ready."""
        self._obstacle = obstacle
        retry_on_outage(self._beat)

    def _keep_beating(self) -> None:
        while not self._stopped.wait(heartbeat_timeout() / BEATS_PER_TIMEOUT):
            retry_on_outage(self._beat)

    def _beat(self) -> None:
        facts = {"queue": self._queue, "seen_at": Now(), "obstacle": self._obstacle}
        if not Worker.objects.filter(pk=self.name).update(**facts):
            Worker.objects.create(name=self.name, **facts)
