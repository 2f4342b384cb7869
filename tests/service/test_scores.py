"""Scored once, regraded, and which score counts."""

import pytest
from django.core.exceptions import ValidationError

from warpgrade.service.core import signals
from warpgrade.service.core.assignments import save_assignment
from warpgrade.service.core.gradebook import gradebook_csv, leaderboard, standing_of
from warpgrade.service.core.grading import regrade
from warpgrade.service.core.models import Job, Submission, User, Verdict


def queue():
    return Job.objects.order_by("priority", "created_at")


def test_the_best_or_the_last_counts(homework, ada, submit, finish):
    first, _, _, last = (finish(submit(homework, ada), score) for score in (80, 30, 80, 50))
    submit(homework, ada)
    best = standing_of(homework, ada)
    assert (best.score, best.submission, best.attempts, best.pending) == (80, first.pk, 5, 1)

    told = []

    def note(assignment, student, **_):
        told.append(standing_of(assignment, student).submission)

    signals.standing_changed.connect(note)
    try:
        homework.counts = "last"
        save_assignment(homework)
    finally:
        signals.standing_changed.disconnect(note)
    assert told == [last.pk]


def test_a_score_and_what_follows_from_it_commit_together(homework, ada, submit, finish):
    def fail(**_):
        raise RuntimeError("no passback")

    submission = submit(homework, ada)
    signals.score_final.connect(fail)
    try:
        with pytest.raises(RuntimeError):
            finish(submission, 10)
    finally:
        signals.score_final.disconnect(fail)
    assert (Verdict.objects.count(), standing_of(homework, ada).score) == (0, None)


def test_a_regrade_keeps_the_score_until_it_has_another(homework, ada, submit, finish):
    submission = finish(submit(homework, ada), 80)
    assert regrade(homework.submissions.all()) == 1
    assert standing_of(homework, ada).score == 80
    finish(submission, 60)
    assert standing_of(homework, ada).score == 60
    assert list(submission.verdicts.order_by("round").values_list("score", flat=True)) == [80, 60]


def test_a_change_of_basis_leaves_no_score_of_the_old_one(homework, ada, submit, finish):
    submission = finish(submit(homework, ada), 80)
    homework.basis = "measured"
    save_assignment(homework)
    assert standing_of(homework, ada).score is None
    assert [job.queue for job in queue()] == ["measured"]
    assert finish(submission, 70).verdict.basis == "measured"


def test_the_exercise_is_fixed_once_there_are_submissions(homework, ada, submit):
    submit(homework, ada)
    homework.exercise = "transpose"
    with pytest.raises(ValidationError, match="cannot change"):
        save_assignment(homework)


def test_the_queue_goes_round_the_students(homework, ada, bob, instructor, submit, finish):
    finish(submit(homework, instructor), 0)
    regrade(Submission.objects.all())
    flood = [submit(homework, ada) for _ in range(6)]
    for submission in flood[:2]:
        finish(submission, 0)
    for _ in range(2):
        submit(homework, bob)
    owners = [job.owner for job in queue()]
    assert owners == [ada.pk, bob.pk, ada.pk, bob.pk, ada.pk, ada.pk, None]


def test_the_leaderboard_shows_only_those_who_chose_a_name(homework, ada, bob, submit, finish):
    finish(submit(homework, ada), 100, ratio=1.2)
    finish(submit(homework, ada), 100, ratio=1.1)
    finish(submit(homework, bob), 100, ratio=0.9)
    assert leaderboard(homework) == []
    User.objects.filter(pk=ada.pk).update(leaderboard_name="Warp 9")
    assert [(p.rank, p.name, p.ratio) for p in leaderboard(homework)] == [(1, "Warp 9", 1.1)]


def test_the_spreadsheet_has_no_formula_and_no_false_zero(homework, ada, bob, submit, finish):
    User.objects.filter(pk=ada.pk).update(name="=1+1")
    finish(submit(homework, ada), 62.5)
    submit(homework, bob)
    lines = gradebook_csv([homework]).splitlines()
    assert lines == ["username,name,email,homework", "ada,'=1+1,,62.5", "bob,,,"]
