"""The grading job: run the judge on a submission, then record its score or hold it.

Each grading of a submission is a round. The first is round 1, and every regrade adds one.
"""

import contextlib
import dataclasses
import logging
import signal
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import Error, transaction
from django.db.models import F, QuerySet

from warpgrade import __version__
from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.course import open_course
from warpgrade.findings import Finding
from warpgrade.judge.grading import run_grading
from warpgrade.judge.offered import wanted_by
from warpgrade.judge.request import Grading, try_reading
from warpgrade.protocol.control import DeviceKind
from warpgrade.report.html.page import html_report
from warpgrade.result import Result, evidence_of, with_evidence
from warpgrade.service.core import accounts, disclosure, jobs, lateness, signals, webhooks
from warpgrade.service.core.gradebook import standing_of
from warpgrade.service.core.models import (
    Assignment,
    Basis,
    Change,
    Edition,
    Job,
    Status,
    Submission,
    Verdict,
)
from warpgrade.service.database import retry_on_outage
from warpgrade.submission import Submission as SubmittedFiles
from warpgrade.submission.rivals import Wanted

RETRY_SECONDS = (2, 10, 60)
_DEVICES: dict[str, DeviceKind] = {Basis.MODELLED.value: "virtual", Basis.MEASURED.value: "cuda"}
_REGRADE_BATCH = 500

log = logging.getLogger(__name__)


@dataclasses.dataclass
class WorkerSettings:
    """The name and sandbox that this process grades with. A worker sets them as it starts."""

    name: str = "in-process"
    sandbox: str = "auto"


this_worker = WorkerSettings()


@transaction.atomic
def hold(reason: str, submission: str, round: int) -> None:
    """Set aside a submission that the grader keeps failing on, until an instructor regrades it.

    It gets no score for this round, and keeps any earlier one.
    """
    if held := _lock_if_ungraded(submission, round):
        held.status, held.fault = Status.HELD, reason
        held.save()
        webhooks.announce("submission.held", held)


@jobs.job("grade", retry_seconds=RETRY_SECONDS, on_failure=hold)
def grade_submission(submission: str, round: int) -> None:
    rows = Submission.objects.filter(pk=submission, round=round).exclude(status=Status.GRADED)
    found = retry_on_outage(rows.select_related("assignment", "student", "source").first)
    if found is None:
        return
    exercise = matching_exercise(found.assignment.exercise)
    retry_on_outage(lambda: rows.update(status=Status.RUNNING))
    started = time.monotonic()
    try:
        result, full = _judge(exercise, found)
        if result.status == "error":
            raise jobs.RetryableError(result.error)
        # The files could have been edited while they were in use.
        if matching_exercise(exercise.id).digest() != result.hashes["exercise"]:
            raise jobs.RetryableError("The exercise was changed during the grading.")
        report = _report(result, found.assignment)
        seconds = time.monotonic() - started
        if retry_on_outage(
            lambda: record_score(found, result, report, this_worker.name, seconds, full)
        ):
            log.info("Graded %s: %g in %.1f s", submission, result.score, seconds)
    except Exception:
        retry_on_outage(lambda: rows.update(status=Status.QUEUED))
        raise
    except KeyboardInterrupt:
        with contextlib.suppress(Error):
            rows.update(status=Status.QUEUED)
        raise


def matching_exercise(name: str) -> Exercise:
    """Open this worker's copy of an exercise, which must be the same as the server's."""
    if not retry_on_outage(Edition.objects.filter(pk=name).exists):
        raise jobs.PermanentError(f"The exercise {name} has left the course.")
    if mismatch := _mismatch(name):
        raise jobs.WorkerMismatchError(mismatch, is_resolved=lambda: not _mismatch(name))
    return open_course().exercise(name)


def _mismatch(name: str) -> str:
    """How this worker differs from the server, or an empty string if it does not."""
    edition = retry_on_outage(Edition.objects.filter(pk=name).first)
    if edition is None:
        return ""
    if edition.grader != __version__:
        return f"It runs Warpgrade {__version__}, and the server {edition.grader}."
    try:
        digest = open_course().exercise(name).digest()
    except (ExerciseError, OSError) as error:
        return f"Its copy of {name} cannot be read: {error}"
    if digest != edition.digest:
        return f"Its {name} has the hash {digest[:12]}, and the server's {edition.digest[:12]}."
    return ""


def _judge(exercise: Exercise, submission: Submission) -> tuple[Result, Result | None]:
    """The student's result, and the full one if theirs is redacted."""
    assignment = submission.assignment
    feedback = retry_on_outage(lambda: disclosure.feedback_for(assignment, submission.student))
    if feedback == Assignment.Feedback.MINIMAL:
        exercise = exercise.with_feedback("minimal")
    files, device = read_files(submission, wanted_by(exercise)), device_for(assignment.basis)
    grading = Grading(
        exercise, files, submission.seed, device, this_worker.sandbox, keeps_unredacted=True
    )
    try:
        with time_limit(settings.WARPGRADE.limits.grading_seconds):
            result = run_grading(grading)
    except ExerciseError as error:
        raise jobs.RetryableError(str(error)) from error
    if exercise.spec.feedback == "full" or result.status == "error":
        return result, None
    return with_evidence(result, hints=()), evidence_of(result).unredacted


@contextlib.contextmanager
def time_limit(seconds: int) -> Iterator[None]:
    """Raise `RetryableError` if the block takes too long.

    The alarm raises `KeyboardInterrupt`, since pytest would report any other exception as a failed
    test of the student's.
    """
    timed_out = []

    def on_alarm(*_: object) -> None:
        timed_out.append(True)
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, on_alarm)
    signal.alarm(seconds)
    try:
        yield
    except KeyboardInterrupt:
        if not timed_out:
            raise
        raise jobs.RetryableError(f"The grading had not ended after {seconds} s.") from None
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)


def read_files(submission: Submission, wanted: Wanted) -> SubmittedFiles | Finding:
    """Unpack a stored submission as the judge does: a notebook to its code, a zip to its files."""
    return unpack(submission.filename, bytes(submission.source.content), wanted)


def unpack(filename: str, content: bytes, wanted: Wanted) -> SubmittedFiles | Finding:
    with tempfile.TemporaryDirectory(prefix="warpgrade-") as folder:
        path = Path(folder, filename)
        path.write_bytes(content)
        return try_reading(path, wanted)


def _report(result: Result, assignment: Assignment) -> str:
    withheld: Any = "withheld"
    return html_report(
        result if assignment.practice else dataclasses.replace(result, seed=withheld)
    )


def device_for(basis: str) -> DeviceKind:
    return _DEVICES[basis]


@transaction.atomic
def record_score(
    graded: Submission,
    result: Result,
    report: str,
    worker: str,
    seconds: float,
    full: Result | None = None,
) -> bool:
    """Store the score of a round. Returns False if the round is already scored or superseded.

    `graded` is the submission as it was read before the grading began. `full` is given if
    `result` is redacted.
    """
    assert result.score is not None
    student = accounts.lock(graded.student_id)
    submission = _lock_if_ungraded(str(graded.pk), graded.round)
    if submission is None:
        return False
    assignment = submission.assignment
    if result.device.kind != device_for(assignment.basis):
        raise jobs.RetryableError(
            f"A {assignment.basis} assignment was graded on {result.device.name}."
        )
    before = standing_of(assignment, student) if submission.score is not None else None
    earlier = submission.raw_score
    submission.verdict = Verdict.objects.create(
        submission=submission,
        round=submission.round,
        basis=assignment.basis,
        feedback=Assignment.Feedback.MINIMAL if full else graded.assignment.feedback,
        score=result.score,
        result=result.to_json(),
        report=report,
        full_result=full.to_json() if full else "",
        full_report=_report(full, assignment) if full else "",
        worker=worker,
        seconds=seconds,
    )
    submission.status, submission.fault = Status.GRADED, ""
    submission.raw_score, submission.max_score = result.score, result.max_score
    lateness.charge(submission)
    submission.correct = result.correct
    submission.ratio = result.speed.ratio if result.speed else None
    submission.save()
    if before and earlier is not None:
        student.changes.create(
            assignment=assignment,
            action=Change.Action.REGRADE,
            text=f"Attempt {submission.attempt} had {earlier:g}, and now has {result.score:g}.",
            before=before.score,
            after=standing_of(assignment, student).score,
        )
    webhooks.announce("submission.graded", submission)
    signals.score_final.send(Submission, submission=submission, result=result)
    signals.standing_changed.send(Submission, assignment=assignment, student=student)
    return True


def _lock_if_ungraded(key: str, round: int) -> Submission | None:
    rows = Submission.objects.select_for_update(no_key=True).filter(pk=key, round=round)
    return rows.exclude(status=Status.GRADED).first()


@transaction.atomic
def regrade(submissions: QuerySet[Submission]) -> int:
    """Queue submissions to be graded again with the same seeds, and return how many.

    Each keeps its score until the new one is recorded. This also releases a held submission.
    """
    chosen = Submission.objects.filter(pk__in=submissions.values("pk"))
    assignments = Assignment.objects.filter(pk__in=chosen.values("assignment")).order_by("pk")
    bases = dict(assignments.select_for_update(no_key=True).values_list("pk", "basis"))
    locked = chosen.filter(assignment__in=bases).select_for_update(no_key=True)
    rows = list(locked.order_by("submitted_at").values_list("pk", "round", "assignment", "score"))
    for start in range(0, len(rows), _REGRADE_BATCH):
        batch = rows[start : start + _REGRADE_BATCH]
        Submission.objects.filter(pk__in=[row[0] for row in batch]).update(
            status=Status.QUEUED, round=F("round") + 1, fault=""
        )
        Job.objects.bulk_create(
            grade_submission.job(
                {"submission": str(key), "round": round_ + 1},
                queue=bases[assignment],
                # Submissions with no score yet go first, since they have waited longest.
                priority=jobs.REGRADE_PRIORITY + (score is not None),
            )
            for key, round_, assignment, score in batch
        )
    return len(rows)
