"""The rules on taking a submission."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from warpgrade.exercise.course import open_course
from warpgrade.service.core import signals
from warpgrade.service.core.accepting import accept
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.models import Assignment, Extension, Job, Submission

HOUR = timedelta(hours=1)


def change(assignment, **values):
    Assignment.objects.filter(pk=assignment.pk).update(**values)


def refusal(action):
    before = Submission.objects.count(), Job.objects.count()
    with pytest.raises(Refusal) as caught:
        action()
    assert (Submission.objects.count(), Job.objects.count()) == before
    return caught.value


def at_once(count, action):
    barrier = threading.Barrier(count)

    def attempt(_):
        barrier.wait()
        try:
            return action()
        except Refusal as refused:
            return refused.code
        finally:
            connection.close()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(attempt, range(count)))


def test_every_exercise_of_the_course_is_set_for_practice(database):
    practice = Assignment.objects.filter(practice=True, published=True)
    assert list(practice.values_list("slug", flat=True)) == open_course().order


def test_a_deadline_holds_until_it_is_extended_for_that_student(homework, ada, bob, submit):
    change(homework, deadline=timezone.now() - HOUR)
    assert refusal(lambda: submit(homework, ada)).code == "past-deadline"
    Extension.objects.create(assignment=homework, student=ada, deadline=timezone.now() + HOUR)
    assert submit(homework, ada).attempt == 1
    assert refusal(lambda: submit(homework, bob)).code == "past-deadline"


def test_an_old_extension_never_shortens_a_deadline(homework, ada, submit):
    Extension.objects.create(assignment=homework, student=ada, deadline=timezone.now() - HOUR)
    assert submit(homework, ada)
    change(homework, deadline=timezone.now() + HOUR)
    assert submit(homework, ada)


def test_what_is_not_open_takes_only_an_instructors_submissions(homework, ada, instructor, submit):
    for closed in ({"published": False}, {"published": True, "opens_at": timezone.now() + HOUR}):
        change(homework, **closed)
        assert refusal(lambda: submit(homework, ada)).code == "not-open"
        assert submit(homework, ada, sender=instructor).student == ada


def test_submissions_sent_at_once_cannot_pass_the_attempt_limit(homework, ada, submit):
    change(homework, attempt_limit=2)
    Extension.objects.create(assignment=homework, student=ada, extra_attempts=1)
    outcomes = at_once(6, lambda: submit(homework, ada).attempt)
    assert sorted(map(str, outcomes)) == ["1", "2", "3", *["no-attempts-left"] * 3]


def test_one_key_is_one_submission_even_at_once_or_past_the_deadline(homework, ada, bob, submit):
    assert len(set(at_once(4, lambda: submit(homework, ada, key="k").pk))) == 1
    assert submit(homework, bob, key="k").student == bob
    change(homework, deadline=timezone.now() - HOUR)
    assert submit(homework, ada, key="k").attempt == 1
    assert refusal(lambda: submit(homework, ada, "other = 1", key="k")).code == "conflict"
    assert Job.objects.count() == 2


def test_limits_on_size_pace_and_backlog(homework, ada, bob, submit, limits, finish):
    limits(submission_bytes=50, submissions_per_minute=2)
    assert refusal(lambda: submit(homework, ada, "#" * 51)).status == 413
    assert refusal(lambda: submit(homework, ada, " \n")).code == "invalid"
    first, _ = submit(homework, ada, "#" * 50), submit(homework, ada)
    assert 1 <= refusal(lambda: submit(homework, ada)).retry_seconds <= 60
    assert submit(homework, bob)
    limits(submissions_per_minute=100, waiting_submissions=2)
    assert "are waiting" in str(refusal(lambda: submit(homework, ada)))
    finish(first, 0)
    assert submit(homework, ada).attempt == 3


def test_another_app_can_add_a_rule(homework, ada, submit):
    def out_of_time(student, **_):
        raise Refusal("time-up", f"No time is left for {student}.")

    signals.accepting.connect(out_of_time)
    try:
        assert refusal(lambda: submit(homework, ada)).code == "time-up"
    finally:
        signals.accepting.disconnect(out_of_time)


def test_a_files_name_becomes_one_short_component(homework, ada):
    names = {
        "../../up.py": "up.py",
        "C:\\work\\mine.py": "mine.py",
        "..": "submission.py",
        "a\0\x1b\udc80b.py": "ab.py",
        "é" * 300 + ".py": "é" * 98 + ".py",
    }
    for given, kept in names.items():
        assert accept(homework, ada, given, b"x").submission.filename == kept


def test_seeds_follow_the_policy(homework, ada, bob, submit):
    for policy, distinct in (("submission", 3), ("student", 2), ("assignment", 1)):
        change(homework, seeds=policy)
        assert len({submit(homework, student).seed for student in (ada, ada, bob)}) == distinct
