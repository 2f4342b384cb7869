"""Background jobs with retries. A job runs at least once, so it must be safe to repeat.

`@job` declares a type of job, and its `enqueue` writes a `Job` row in the caller's transaction. The
server's scheduler passes the row to DBOS, whose queue gives it to one process, which calls
`run_job`.
"""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from warpgrade.service.core.models import Job, Worker
from warpgrade.service.database import retry_on_outage
from warpgrade.text import printable, shorten

SERVER_QUEUE = "errands"
"""The queue that servers run, for webhooks and the like. A worker's queue is named by its basis."""
REGRADE_PRIORITY = 2**30
"""Low numbers run first, so regrades wait behind every new submission."""
RUN_PRIORITY = REGRADE_PRIORITY - 1
"""A Run of the samples waits behind every new submission too, but a class's regrade takes long."""
MAX_STARTS = 8
"""A job whose process has died this many times is probably what kills it."""
MAX_ERROR_CHARACTERS = 4000

log = logging.getLogger(__name__)


class RetryableError(Exception):
    """Retry the job later. Unexpected exceptions are retried too, but logged with a traceback."""


class PermanentError(Exception):
    """The job has failed, and a retry would not help."""


class WorkerMismatchError(Exception):
    """This worker's exercise or version differs from the server's.

    It must leave the job to another worker, and take no more until `is_resolved()` is true.
    """

    def __init__(self, reason: str, is_resolved: Callable[[], bool]) -> None:
        super().__init__(reason)
        self.is_resolved = is_resolved


@dataclass(frozen=True)
class JobType:
    name: str
    function: Callable[..., None]
    retry_seconds: Sequence[float]
    on_failure: Callable[..., None] | None

    def enqueue(self, **arguments: Any) -> None:
        """Run the job on a server if the transaction commits. The arguments must be JSON."""
        self.job(arguments).save(force_insert=True)

    def job(
        self,
        arguments: Mapping[str, Any],
        *,
        queue: str = SERVER_QUEUE,
        owner: int | None = None,
        priority: int = 1,
    ) -> Job:
        """Build an unsaved `Job` row."""
        return Job(name=self.name, arguments=arguments, queue=queue, owner=owner, priority=priority)


JOB_TYPES: dict[str, JobType] = {}


def job(
    name: str, *, retry_seconds: Sequence[float], on_failure: Callable[..., None] | None = None
) -> Callable[[Callable[..., None]], JobType]:
    """Declare a type of job. `name` is stored in the database, so it must never change.

    `retry_seconds` lists the wait before each retry. When a job fails for good, `on_failure` is
    called with the reason and the job's arguments. With no `on_failure`, the job is kept for an
    instructor to retry.
    """

    def register(function: Callable[..., None]) -> JobType:
        JOB_TYPES[name] = JobType(name, function, retry_seconds, on_failure)
        return JOB_TYPES[name]

    return register


def fair_priority(queue: str, student: int) -> int:
    """The priority for a student's new job, which makes the queue round-robin among students.

    It is the priority at the head of the queue, or one past the student's own last job if that is
    later. So a submission waits for at most one from each other student, however many they have
    sent, and a lone student can still use every idle worker.
    """
    waiting = Job.objects.filter(queue=queue, priority__lt=RUN_PRIORITY, faults=0)
    current = waiting.order_by("priority").values_list("priority", flat=True).first() or 1
    own = Job.objects.filter(owner=student).values_list("queue", "priority")
    return max([current, *(turn + 1 for name, turn in own if name == queue)])


def heartbeat_timeout() -> int:
    return int(settings.WARPGRADE.limits.worker_silence_seconds)


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gt=Now() - timedelta(seconds=heartbeat_timeout()))


def run_job(key: str, run: int) -> None:
    """Run a job, then delete it, schedule a retry or give up. Does nothing if `run` is out of date.

    On `WorkerMismatchError`, it puts the job back in the queue and re-raises.
    """
    this_run = Job.objects.filter(pk=key, run=run, failed=False)
    retry_on_outage(lambda: this_run.update(starts=F("starts") + 1))
    job = retry_on_outage(this_run.first)
    if job is None:
        return
    try:
        if job.starts > MAX_STARTS:
            raise PermanentError(
                f"It was started {MAX_STARTS} times, and each time the process died."
            )
        JOB_TYPES[job.name].function(**job.arguments)
    except WorkerMismatchError:
        retry_on_outage(lambda: run_again(this_run))
        raise
    except Exception as error:
        _handle_failure(job, this_run, error)
    else:
        retry_on_outage(Job.objects.filter(pk=key).delete)


def run_again(jobs: QuerySet[Job], **changes: object) -> int:
    """Start a new run of each job, which the scheduler will queue. Returns how many."""
    return jobs.update(run=F("run") + 1, starts=0, handed_over=False, **changes)


def retry_now(jobs: QuerySet[Job]) -> int:
    """Retry at once the jobs that have failed for good or are waiting for a retry."""
    stopped = jobs.filter(faults__gt=0, handed_over=False)
    return run_again(stopped, failed=False, faults=0, due_at=timezone.now())


def _handle_failure(job: Job, this_run: QuerySet[Job], error: Exception) -> None:
    expected = isinstance(error, RetryableError | PermanentError)
    reason = str(error) if expected else f"{type(error).__name__}: {error}"
    reason = printable(shorten(reason, MAX_ERROR_CHARACTERS))
    log.warning("%s failed: %s", job, reason, exc_info=None if expected else error)
    waits = JOB_TYPES[job.name].retry_seconds if job.name in JOB_TYPES else ()
    if job.faults < len(waits) and not isinstance(error, PermanentError):
        due_at = timezone.now() + timedelta(seconds=waits[job.faults])
        retry_on_outage(
            lambda: run_again(this_run, faults=job.faults + 1, error=reason, due_at=due_at)
        )
    else:
        retry_on_outage(lambda: _give_up(job, this_run, reason))


@transaction.atomic
def _give_up(job: Job, this_run: QuerySet[Job], reason: str) -> None:
    job_type = JOB_TYPES.get(job.name)
    if job_type is None or job_type.on_failure is None:
        run_again(this_run, failed=True, faults=job.faults + 1, error=reason)
    elif this_run.delete()[0]:
        job_type.on_failure(reason, **job.arguments)
