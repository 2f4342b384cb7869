"""Marking by hand: adjustments and overrides, comments on lines, and regrade requests."""

import math

from django.db.models import QuerySet
from django.utils import timezone

from warpgrade.errors import ExerciseError
from warpgrade.exercise.course import open_course
from warpgrade.findings import Finding
from warpgrade.judge.offered import wanted_by
from warpgrade.service.core.changes import logged
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.gradebook import standing_of
from warpgrade.service.core.grading import read_files
from warpgrade.service.core.models import (
    Assignment,
    Change,
    Comment,
    Edition,
    Mark,
    RegradeRequest,
    Submission,
    User,
)
from warpgrade.service.core.reach import students_for
from warpgrade.submission import Submission as SubmittedFiles
from warpgrade.submission.rivals import Wanted
from warpgrade.text import counted, display_line, printable, split_lines

MAX_TEXT_CHARACTERS = 5000


def set_mark(
    assignment: Assignment, student: User, author: User, kind: str, points: float, reason: str
) -> None:
    """Adjust or override the score that counts. It replaces any mark that the student had."""
    reason, out_of = _checked(reason, "A reason"), _max_score(assignment, student)
    least = 0 if kind == Mark.Kind.OVERRIDE else -out_of
    if not (math.isfinite(points) and least <= points <= out_of):
        raise Refusal("invalid", f"The points must be from {least:g} to {out_of:g}.")
    figure = f"To {points:g}" if kind == Mark.Kind.OVERRIDE else f"By {points:+g}"
    values = {"kind": kind, "points": points, "max_score": out_of, "reason": reason}
    with logged(assignment, student, author, kind, f"{figure}: {reason}"):
        assignment.marks.update_or_create(
            student=student, defaults=values | {"made_at": timezone.now()}
        )


def remove_mark(assignment: Assignment, student: User, author: User, reason: str) -> None:
    with logged(assignment, student, author, Change.Action.UNMARK, _checked(reason, "A reason")):
        if not assignment.marks.filter(student=student).delete()[0]:
            raise Refusal("conflict", "The score has been neither adjusted nor overridden.")


def _max_score(assignment: Assignment, student: User) -> float:
    if out_of := standing_of(assignment, student).max_score:
        return out_of
    if edition := Edition.objects.filter(pk=assignment.exercise).first():
        return edition.max_score
    raise Refusal("conflict", f"The exercise {assignment.exercise} has left the course.")


def files_of(submission: Submission) -> SubmittedFiles:
    """The files as the judge read them, so that lines are numbered as in its findings."""
    try:
        wanted = wanted_by(open_course().exercise(submission.assignment.exercise))
    except ExerciseError:
        wanted = Wanted()
    files = read_files(submission, wanted)
    return SubmittedFiles({}, "") if isinstance(files, Finding) else files


def add_comment(
    submission: Submission, author: User, text: str, file: str = "", line: int | None = None
) -> Comment:
    """With a `line` and no `file`, it is a line of the file that defines `solve`."""
    comment = Comment(submission=submission, author=author, text=_checked(text, "A comment"))
    if line is not None:
        files = files_of(submission)
        comment.file, comment.line = file or files.main, line
        if comment.file not in files.files:
            raise Refusal("invalid", f'The submission has no file "{printable(comment.file)}".')
        lines = split_lines(files.files[comment.file].removesuffix("\n"))
        if not 1 <= line <= len(lines):
            raise Refusal("invalid", f"{comment.file} has {counted(len(lines), 'line')}.")
        comment.code = display_line(lines[line - 1])
    elif file:
        raise Refusal("invalid", "A comment on a file needs a line.")
    whose = (submission.assignment, submission.student)
    with logged(*whose, author, Change.Action.COMMENT, _described(comment)):
        comment.save()
    return comment


def remove_comment(comment: Comment, author: User) -> None:
    if not (author.is_instructor or comment.author == author):
        raise Refusal("forbidden", "Only its author or an instructor can remove a comment.")
    whose = (comment.submission.assignment, comment.submission.student)
    with logged(*whose, author, Change.Action.UNCOMMENT, _described(comment)):
        comment.delete()


def _described(comment: Comment) -> str:
    place = f", {comment.file}:{comment.line}" if comment.line else ""
    return f"Attempt {comment.submission.attempt}{place}: {comment.text}"


def requests_for(viewer: User) -> QuerySet[RegradeRequest]:
    found = RegradeRequest.objects.select_related("submission__assignment", "submission__student")
    if viewer.is_instructor:
        return found
    return found.filter(submission__student__in=students_for(viewer))


def request_regrade(submission: Submission, student: User, text: str) -> RegradeRequest:
    if submission.student != student:
        raise Refusal("forbidden", "Only the student can ask for a regrade.")
    if submission.assignment.practice:
        raise Refusal("conflict", "Practice is not marked. Submit again instead.")
    if submission.score is None:
        raise Refusal("not-ready", "It has no score yet.")
    text, assignment = _checked(text, "A reason"), submission.assignment
    entry = f"Attempt {submission.attempt}: {text}"
    with logged(assignment, student, student, Change.Action.REQUEST, entry):
        own = {"submission__assignment": assignment, "submission__student": student}
        if RegradeRequest.objects.filter(answered_at=None, **own).exists():
            raise Refusal("conflict", "You have a request on this assignment that is still open.")
        return submission.regrade_requests.create(text=text)


def answer_request(request: RegradeRequest, author: User, answer: str) -> None:
    answer, submission = _checked(answer, "An answer"), request.submission
    entry = f"Attempt {submission.attempt}: {answer}"
    with logged(submission.assignment, submission.student, author, Change.Action.ANSWER, entry):
        still_open = RegradeRequest.objects.filter(pk=request.pk, answered_at=None)
        if not still_open.update(answer=answer, answered_by=author, answered_at=timezone.now()):
            raise Refusal("conflict", "This request has been answered already.")
    request.refresh_from_db()


def _checked(text: str, what: str) -> str:
    text = printable(text.strip())
    if not 0 < len(text) <= MAX_TEXT_CHARACTERS:
        raise Refusal("invalid", f"{what} has 1 to {MAX_TEXT_CHARACTERS:,} characters.")
    return text
