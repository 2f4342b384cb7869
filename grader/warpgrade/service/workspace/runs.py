"""Runs: who may start one, the job that tries the samples, and who may see the result."""

import json
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import receiver
from django.utils import timezone

from warpgrade.errors import ExerciseError
from warpgrade.exercise.course import open_course
from warpgrade.files import decode_text
from warpgrade.judge.grading import run_grading
from warpgrade.judge.offered import wanted_by
from warpgrade.judge.request import Grading
from warpgrade.report.html.page import html_report
from warpgrade.result import Result
from warpgrade.service.assessments import sittings
from warpgrade.service.core import accounts, disclosure, grading, jobs, signals
from warpgrade.service.core.accepting import check_in_time, check_upload, safe_filename
from warpgrade.service.core.assignments import terms_for
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.models import Assignment, Basis, Edition, User
from warpgrade.service.core.models.assignments import new_seed
from warpgrade.service.database import retry_on_outage
from warpgrade.service.workspace.models import Run
from warpgrade.service.workspace.profiles import Profile, profile_of

MAX_WAITING = 2
"""For each student. Runs are served in order, so this keeps one from crowding out the rest."""
MAX_KEPT = 10
"""For each student. Older ones are deleted."""
RETRY_SECONDS = (2,)
UNFINISHED = (Run.Status.QUEUED, Run.Status.RUNNING)


def start_run(assignment: Assignment, student: User, filename: str, content: bytes) -> Run:
    """Queue a Run, or raise `Refusal`."""
    check_upload(content, key="")
    _check_samples(assignment)
    with transaction.atomic():
        student = accounts.lock(student.pk)
        _check_open(assignment, student)
        return _queue(assignment, student, safe_filename(filename), content)


def _queue(assignment: Assignment, student: User, filename: str, content: bytes) -> Run:
    if student.runs.filter(status__in=UNFINISHED).count() >= MAX_WAITING:
        reason = f"{MAX_WAITING} of your Runs are waiting. Let one finish first."
        raise Refusal("rate-limited", reason, retry_seconds=2)
    run = Run.objects.create(
        assignment=assignment, student=student, filename=filename, content=content
    )
    old = student.runs.order_by("-started_at").values_list("pk", flat=True)[MAX_KEPT:]
    student.runs.filter(pk__in=list(old)).exclude(status__in=UNFINISHED).delete()
    # With no owner, the job does not push back the student's own submissions.
    job = try_samples.job({"run": str(run.pk)}, queue=Basis.MODELLED, priority=jobs.RUN_PRIORITY)
    job.save(force_insert=True)
    return run


def _check_open(assignment: Assignment, student: User) -> None:
    """A student can run code for as long as they could submit it, given an attempt."""
    if student.teaches:
        return
    if not student.is_person:
        raise Refusal("forbidden", f"The token of a {student.role} cannot do this.")
    now = timezone.now()
    check_in_time(terms_for(assignment, student), now)
    signals.accepting.send(Assignment, assignment=assignment, student=student, now=now)
    if not sittings.may_read(assignment, student):
        raise Refusal("not-open", "This problem is open only in a sitting of its assessment.")


def _check_samples(assignment: Assignment) -> None:
    try:
        exercise = open_course().exercise(assignment.exercise)
    except ExerciseError:
        raise Refusal("unavailable", "This exercise cannot be read just now.") from None
    if not exercise.sample_tests.is_file():
        raise Refusal("invalid", "This exercise has no sample tests to run.")


def _give_up(reason: str, run: str) -> None:
    Run.objects.filter(pk=run, status__in=UNFINISHED).update(status=Run.Status.FAILED, fault=reason)


@jobs.job("run", retry_seconds=RETRY_SECONDS, on_failure=_give_up)
def try_samples(run: str) -> None:
    rows = Run.objects.filter(pk=run, status__in=UNFINISHED)
    found = retry_on_outage(rows.select_related("assignment", "student").first)
    if found is None:
        return
    minimal = retry_on_outage(lambda: _is_minimal(found))
    result = _judge(found, minimal=minimal)
    if result.status == "error":
        raise jobs.RetryableError(result.error)
    profile = profile_of(result)
    outcome = {
        "minimal": minimal,
        "result": result.to_json(),
        "report": html_report(result),
        "profile": profile and profile.model_dump(),
    }
    retry_on_outage(lambda: rows.update(status=Run.Status.DONE, **outcome))


def _judge(run: Run, *, minimal: bool) -> Result:
    # Imported late, since it loads pytest, which a server never needs.
    from warpgrade.service.workspace.samples import samples_of

    exercise = grading.matching_exercise(run.assignment.exercise)
    queued = Run.objects.filter(pk=run.pk, status=Run.Status.QUEUED)
    retry_on_outage(lambda: queued.update(status=Run.Status.RUNNING))
    files = grading.unpack(run.filename, bytes(run.content), wanted_by(exercise))
    try:
        with grading.time_limit(settings.WARPGRADE.limits.grading_seconds):
            samples, sandbox = samples_of(exercise, minimal=minimal), grading.this_worker.sandbox
            # The seed is new, since a Run shows it, and a submission's would give away its inputs.
            return run_grading(Grading(samples, files, new_seed(), "virtual", sandbox))
    except ExerciseError as error:
        raise jobs.PermanentError(str(error)) from error


def _is_minimal(run: Run) -> bool:
    by_exercise = Edition.objects.filter(pk=run.assignment.exercise, minimal=True)
    feedback = disclosure.feedback_for(run.assignment, run.student)
    return feedback == Assignment.Feedback.MINIMAL or by_exercise.exists()


def runs_for(viewer: User) -> QuerySet[Run]:
    """The Runs that `viewer` may see. Start every look-up of a Run from this."""
    everything = Run.objects.select_related("assignment", "student")
    return everything if viewer.is_instructor else everything.filter(student=viewer)


def is_shown(viewer: User, run: Run) -> bool:
    """Whether there is a result to show. A change to minimal feedback hides the earlier ones."""
    allowed = viewer.is_instructor or run.minimal or not _is_minimal(run)
    return run.status == Run.Status.DONE and allowed


def result_for(viewer: User, run: Run) -> dict[str, Any] | None:
    return json.loads(run.result) if is_shown(viewer, run) else None


def profile_for(viewer: User, run: Run) -> Profile | None:
    return Profile.model_validate(run.profile) if run.profile and is_shown(viewer, run) else None


def report_for(viewer: User, run: Run) -> str:
    """The HTML report, to be served with `REPORT_POLICY`. Raises `Refusal` if there is none."""
    if not is_shown(viewer, run):
        raise Refusal("not-ready", "This Run has no report.")
    return run.report


def fault_for(viewer: User, run: Run) -> str:
    return run.fault if viewer.teaches else ""


@receiver(signals.exporting)
def _export(student: User, **_: object) -> dict[str, object]:
    runs = [
        {
            "assignment": run.assignment.slug,
            "started_at": run.started_at,
            "source": decode_text(bytes(run.content)),
            "result": result_for(student, run),
        }
        for run in student.runs.order_by("started_at")
    ]
    return {"runs": runs}
