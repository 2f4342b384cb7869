"""One run of a job, and what follows from how it ends."""

import logging
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from warpgrade.service.core.models import Job
from warpgrade.service.jobs.kinds import KINDS, Fault, GiveUp, Unfit
from warpgrade.service.jobs.patience import patiently
from warpgrade.text import printable, shorten

MAX_STARTS = 8
"""A job that has been taken over so often is probably what kills the workers."""
MAX_ERROR_CHARACTERS = 4000

log = logging.getLogger(__name__)


def run_job(key: str, run: int) -> None:
    """Does nothing if that run is over. Raises `Unfit`, having put the job back."""
    this_run = Job.objects.filter(pk=key, run=run, failed=False)
    patiently(lambda: this_run.update(starts=F("starts") + 1))
    job = patiently(this_run.first)
    if job is None:
        return
    try:
        if job.starts > MAX_STARTS:
            raise GiveUp(f"It was started {MAX_STARTS} times, and each time the process died.")
        KINDS[job.name].function(**job.arguments)
    except Unfit:
        patiently(lambda: run_again(this_run))
        raise
    except Exception as error:
        _settle(job, this_run, error)
    else:
        patiently(Job.objects.filter(pk=key).delete)


def run_again(jobs: QuerySet[Job], **changes: object) -> int:
    return jobs.update(run=F("run") + 1, starts=0, handed_over=False, **changes)


def retry_now(jobs: QuerySet[Job]) -> int:
    """Those that have failed for good, or are waiting for their next try."""
    stopped = jobs.filter(faults__gt=0, handed_over=False)
    return run_again(stopped, failed=False, faults=0, due_at=timezone.now())


def _settle(job: Job, this_run: QuerySet[Job], error: Exception) -> None:
    foreseen = isinstance(error, Fault | GiveUp)
    reason = str(error) if foreseen else f"{type(error).__name__}: {error}"
    reason = printable(shorten(reason, MAX_ERROR_CHARACTERS))
    log.warning("%s failed: %s", job, reason, exc_info=None if foreseen else error)
    kind = KINDS.get(job.name)
    if kind and job.faults < len(kind.retry_seconds) and not isinstance(error, GiveUp):
        due_at = timezone.now() + timedelta(seconds=kind.retry_seconds[job.faults])
        patiently(lambda: run_again(this_run, faults=job.faults + 1, error=reason, due_at=due_at))
    else:
        patiently(lambda: _give_up(job, this_run, reason))


@transaction.atomic
def _give_up(job: Job, this_run: QuerySet[Job], reason: str) -> None:
    kind = KINDS.get(job.name)
    if kind is None or kind.gave_up is None:
        run_again(this_run, failed=True, faults=job.faults + 1, error=reason)
    elif this_run.delete()[0]:
        kind.gave_up(reason, **job.arguments)
