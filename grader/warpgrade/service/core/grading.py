"""The job that a worker runs: one round of one submission."""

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
from django.db import Error

from warpgrade import __version__, findings
from warpgrade import submission as reading
from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.course import open_course
from warpgrade.findings import Finding
from warpgrade.judge.grading import run_grading
from warpgrade.judge.request import Grading
from warpgrade.protocol.control import DeviceKind
from warpgrade.report.html.page import html_report
from warpgrade.result import Result
from warpgrade.service.core import scores
from warpgrade.service.core.models import Assignment, Edition, Status, Submission
from warpgrade.service.jobs import Fault, GiveUp, Unfit, job
from warpgrade.service.jobs.patience import patiently

RETRY_SECONDS = (2, 10, 60)

log = logging.getLogger(__name__)


@dataclasses.dataclass
class Station:
    """What this process grades with. A worker sets it as it starts."""

    name: str = "in-process"
    sandbox: str = "auto"


station = Station()


@job("grade", retry_seconds=RETRY_SECONDS, gave_up=scores.hold)
def grade_submission(submission: str, round: int) -> None:
    rows = Submission.objects.filter(pk=submission, round=round).exclude(status=Status.GRADED)
    found = patiently(rows.select_related("assignment", "source").first)
    if found is None:
        return
    exercise = _matching_exercise(found.assignment.exercise)
    patiently(lambda: rows.update(status=Status.RUNNING))
    started = time.monotonic()
    try:
        result = _judge(exercise, found)
        if result.status == "error":
            raise Fault(result.error)
        # The files could have been edited while they were in use.
        if _matching_exercise(exercise.id).digest() != result.hashes["exercise"]:
            raise Fault("The exercise was changed during the grading.")
        report = html_report(result if found.assignment.practice else _without_seed(result))
        seconds = time.monotonic() - started
        if patiently(lambda: scores.record(found, result, report, station.name, seconds)):
            log.info("Graded %s: %g in %.1f s", submission, result.score, seconds)
    except Exception:
        patiently(lambda: rows.update(status=Status.QUEUED))
        raise
    except KeyboardInterrupt:
        with contextlib.suppress(Error):
            rows.update(status=Status.QUEUED)
        raise


def _matching_exercise(name: str) -> Exercise:
    if not patiently(Edition.objects.filter(pk=name).exists):
        raise GiveUp(f"The exercise {name} has left the course.")
    if difference := _difference(name):
        raise Unfit(difference, until=lambda: not _difference(name))
    return open_course().exercise(name)


def _difference(name: str) -> str:
    edition = patiently(Edition.objects.filter(pk=name).first)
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


def _judge(exercise: Exercise, submission: Submission) -> Result:
    assignment = submission.assignment
    if assignment.feedback == Assignment.Feedback.MINIMAL:
        spec = dataclasses.replace(exercise.spec, feedback="minimal")
        exercise = dataclasses.replace(exercise, spec=spec)
    device: DeviceKind = "cuda" if scores.device_for(assignment.basis) == "cuda" else "virtual"
    grading = Grading(exercise, read_files(submission), submission.seed, device, station.sandbox)
    try:
        with _time_limit(settings.WARPGRADE.limits.grading_seconds):
            return run_grading(grading)
    except ExerciseError as error:
        raise Fault(str(error)) from error


@contextlib.contextmanager
def _time_limit(seconds: int) -> Iterator[None]:
    """Only an interrupt gets through pytest: any other exception would fail a student's test."""
    rang = []

    def ring(*_: object) -> None:
        rang.append(True)
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, ring)
    signal.alarm(seconds)
    try:
        yield
    except KeyboardInterrupt:
        if not rang:
            raise
        raise Fault(f"The grading had not ended after {seconds} s.") from None
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)


def read_files(submission: Submission) -> reading.Submission | Finding:
    """As the judge reads them, so that a notebook is its code and a zip its files."""
    with tempfile.TemporaryDirectory(prefix="warpgrade-") as folder:
        path = Path(folder, submission.filename)
        path.write_bytes(submission.source.content)
        try:
            return reading.read_submission(path)
        except findings.Fault as fault:
            return fault.finding


def _without_seed(result: Result) -> Result:
    withheld: Any = "withheld"
    return dataclasses.replace(result, seed=withheld)
