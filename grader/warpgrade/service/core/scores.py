"""The end of a round: one score, or a hold."""

from django.db import transaction

from warpgrade.result import Result
from warpgrade.service.core import accounts, signals, webhooks
from warpgrade.service.core.models import Basis, Status, Submission, Verdict
from warpgrade.service.jobs import Fault

_DEVICES = {Basis.MODELLED.value: "virtual", Basis.MEASURED.value: "cuda"}


def device_for(basis: str) -> str:
    return _DEVICES[basis]


@transaction.atomic
def record(graded: Submission, result: Result, report: str, worker: str, seconds: float) -> bool:
    """`graded` is as it was read before the grading. False if its round has ended since."""
    assert result.score is not None
    student = accounts.lock(graded.student_id)
    submission = _still_open(str(graded.pk), graded.round)
    if submission is None:
        return False
    assignment = submission.assignment
    if result.device.kind != device_for(assignment.basis):
        raise Fault(f"A {assignment.basis} assignment was graded on {result.device.name}.")
    submission.verdict = Verdict.objects.create(
        submission=submission,
        round=submission.round,
        basis=assignment.basis,
        feedback=graded.assignment.feedback,
        score=result.score,
        result=result.to_json(),
        report=report,
        worker=worker,
        seconds=seconds,
    )
    submission.status, submission.fault = Status.GRADED, ""
    submission.score, submission.max_score = result.score, result.max_score
    submission.correct = result.correct
    submission.ratio = result.speed.ratio if result.speed else None
    submission.save()
    webhooks.announce("submission.graded", submission)
    signals.score_final.send(Submission, submission=submission)
    signals.standing_changed.send(Submission, assignment=assignment, student=student)
    return True


@transaction.atomic
def hold(reason: str, submission: str, round: int) -> None:
    """No score is given, and none is taken away, until an instructor regrades."""
    if held := _still_open(submission, round):
        held.status, held.fault = Status.HELD, reason
        held.save()
        webhooks.announce("submission.held", held)


def _still_open(key: str, round: int) -> Submission | None:
    rows = Submission.objects.select_for_update(no_key=True).filter(pk=key, round=round)
    return rows.exclude(status=Status.GRADED).first()
