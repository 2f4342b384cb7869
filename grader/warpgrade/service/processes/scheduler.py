"""The server's periodic tasks, which keep every job either in the queue or with a live process.

Each task is safe to repeat, and to run on several servers at once.
"""

import logging
import time
from collections.abc import Callable
from datetime import timedelta

from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from warpgrade.errors import ExerciseError
from warpgrade.service.core.assignments import publish_course
from warpgrade.service.core.jobs import REGRADE_PRIORITY, heartbeat_timeout, live_workers, run_again
from warpgrade.service.core.models import Job, SignInLink, Worker
from warpgrade.service.processes.job_queue import JobQueue

PAUSE_SECONDS = 0.2
_BATCH = 100

log = logging.getLogger(__name__)


class Scheduler:
    def __init__(self, queue: JobQueue) -> None:
        self._queue = queue
        self._published_at = timezone.now()
        self._failed_at: float | None = None

    def run_forever(self) -> None:
        intervals: dict[Callable[[], None], float] = {
            self._enqueue_due_jobs: 0,
            self._requeue_orphaned_jobs: 1,
            self._restore_lost_jobs: heartbeat_timeout(),
            self._refresh_course: 2,
            self._delete_expired: 3600,
        }
        due = dict.fromkeys(intervals, 0.0)
        while True:
            for task, seconds in intervals.items():
                if time.monotonic() >= due[task]:
                    due[task] = time.monotonic() + seconds
                    self._run_task(task)
            time.sleep(PAUSE_SECONDS)

    def _run_task(self, task: Callable[[], None]) -> None:
        try:
            task()
        except Exception as error:
            if not self._failed_recently():
                log.warning("The queue is waiting: %s", str(error).partition("\n")[0])
            self._failed_at = time.monotonic()
            connection.close()

    def _failed_recently(self) -> bool:
        failed_at = self._failed_at
        return failed_at is not None and time.monotonic() - failed_at < heartbeat_timeout()

    def _enqueue_due_jobs(self) -> None:
        due = Job.objects.filter(handed_over=False, failed=False, due_at__lte=timezone.now())
        for job in due.order_by("priority", "created_at")[:_BATCH]:
            # A regrade usually follows an edit, and must not run on the exercise as it was before.
            if job.priority >= REGRADE_PRIORITY and job.created_at > self._published_at:
                self._publish()
            self._queue.enqueue(job)
            Job.objects.filter(pk=job.pk, run=job.run).update(handed_over=True)

    def _requeue_orphaned_jobs(self) -> None:
        running = self._queue.running()
        # After an outage every heartbeat is stale, so only a process with no row counts as gone.
        present = Worker.objects.all() if self._failed_recently() else live_workers()
        names = set(present.values_list("name", flat=True))
        for workflow, process in running.items():
            if process not in names:
                log.warning("Taking a job over from %s, which has gone.", process)
                self._queue.requeue(workflow)

    def _restore_lost_jobs(self) -> None:
        """Run again any job that the queue has lost, as happens after a restore from a backup."""
        handed = list(Job.objects.filter(handed_over=True, failed=False).only("run"))
        # Read the queue second. A job's row changes before its workflow ends, so filtering on `run`
        # below skips any job that finished between the two reads.
        unfinished = self._queue.unfinished()
        for job in handed:
            if job.workflow_id not in unfinished:
                run_again(Job.objects.filter(pk=job.pk, run=job.run))
        self._queue.delete_finished()

    def _refresh_course(self) -> None:
        """Republish the course, more often if a worker differs, since the server may be behind."""
        seconds = 5 if live_workers().exclude(obstacle="").exists() else 60
        if timezone.now() - self._published_at > timedelta(seconds=seconds):
            self._publish()

    def _publish(self) -> None:
        started = timezone.now()
        try:
            publish_course()
        except ExerciseError as error:
            log.warning("The course cannot be read, so it is served as it was: %s", error)
        self._published_at = started

    def _delete_expired(self) -> None:
        Worker.objects.filter(seen_at__lt=timezone.now() - timedelta(days=1)).delete()
        SignInLink.objects.filter(expires_at__lt=timezone.now()).delete()
        call_command("clearsessions")
