"""Zip files: everyone's work on an assignment, and all that is kept about one student."""

import contextlib
import json
import tempfile
import zipfile
from collections.abc import Iterator
from typing import IO, Any, cast

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import QuerySet

from warpgrade.gradebook.csv_file import write_csv
from warpgrade.service.core import disclosure, signals
from warpgrade.service.core.gradebook import gradebook_rows, standing_of
from warpgrade.service.core.models import Assignment, Submission, User

FORMAT = 1
_MAX_FOLDER_CHARACTERS = 60
_AT_A_TIME = 20
"""Files loaded together. Each may be some megabytes."""


@contextlib.contextmanager
def _zip_in(file: IO[bytes]) -> Iterator[zipfile.ZipFile]:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        yield archive
    file.seek(0)


def submissions_zip(assignment: Assignment, students: QuerySet[User], *, every: bool) -> IO[bytes]:
    """A folder for each student, with `every` attempt or the one that counts, and `index.csv`.

    For a student with no score yet, the one that counts is taken to be the latest.
    """
    rows = gradebook_rows([assignment], students)
    standings = {row.student.pk: row.standings[0] for row in rows}
    folders = _folders([row.student for row in rows])
    found = assignment.submissions.filter(student__in=students).select_related("student")
    headings = "file username name attempt submitted_at counts raw_score score late_reason"
    index: list[list[Any]] = [headings.split()]
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    with _zip_in(file) as archive:
        for each in found.order_by("student__username", "attempt").iterator():
            # Someone may have joined, and submitted, since the standings were read.
            if not (standing := standings.get(each.student_id)):
                continue
            counts = each.pk == standing.submission
            is_latest = each.attempt == standing.attempts
            if every or counts or (is_latest and not standing.submission):
                attempt = f"attempt-{each.attempt}/" if every else ""
                path = f"{folders[each.student_id]}/{attempt}{each.filename}"
                archive.writestr(path, bytes(each.source.content))
                who = (each.student.username, each.student.name, each.attempt)
                when = each.submitted_at.isoformat(timespec="seconds")
                scores = (each.raw_score, each.score, each.late_reason)
                index.append([path, *who, when, "yes" if counts else "", *scores])
        archive.writestr("index.csv", write_csv(index).encode("utf-8-sig"))
    return file


def _folders(students: list[User]) -> dict[int, str]:
    """Names that any system can unpack, and that stay apart on one that ignores case."""
    folders, taken = {}, {"index.csv"}
    for student in students:
        name = _plain(student.username)
        while name.casefold() in taken:
            name += f"-{student.pk}"
        taken.add(name.casefold())
        folders[student.pk] = name
    return folders


def _plain(name: str) -> str:
    safe = "".join(each if each.isalnum() or each in "@.+-" else "_" for each in name)
    return safe[:_MAX_FOLDER_CHARACTERS].strip(".") or "_"


def student_zip_name(student: User) -> str:
    return f"{_plain(student.username)}.zip"


def student_zip(student: User) -> IO[bytes]:
    """It is meant to be handed to the student, so its results and reports are those they see."""
    submissions = disclosure.submissions_for(student).filter(student=student)
    listed = []
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    with _zip_in(file) as archive:
        for each in submissions.order_by("submitted_at").iterator(_AT_A_TIME):
            folder = f"submissions/{each.assignment.slug}/attempt-{each.attempt}"
            archive.writestr(f"{folder}/source/{each.filename}", bytes(each.source.content))
            if result := disclosure.result_for(student, each):
                archive.writestr(f"{folder}/result.json", json.dumps(result, indent=2))
            if report := disclosure.report_for(student, each):
                archive.writestr(f"{folder}/report.html", report)
            listed.append(_submission(each) | {"folder": folder})
        records = _records(student) | {"submissions": listed}
        text = json.dumps(records, indent=2, ensure_ascii=False, cls=DjangoJSONEncoder)
        archive.writestr("student.json", text)
    return file


def _records(student: User) -> dict[str, Any]:
    account = "username name email role is_active leaderboard_name joined_at last_login"
    scored = Assignment.objects.filter(submissions__student=student) | Assignment.objects.filter(
        marks__student=student
    )
    standings = {each.slug: standing_of(each, student) for each in scored.distinct()}
    records: dict[str, Any] = {
        "format": FORMAT,
        "account": _fields(student, f"{account} sections extra_slip_days"),
        "tokens": [_fields(each, "label created_at revoked_at") for each in student.tokens.all()],
        "scores": {
            slug: _fields(standing, "score max_score raw_score submission explanation")
            for slug, standing in standings.items()
        },
        "extensions": _by_assignment(student.extensions.all(), "deadline extra_attempts"),
        "log": _by_assignment(student.changes.all(), "made_at action text before after"),
    }
    for _, more in signals.exporting.send(User, student=student):
        records |= cast(dict[str, Any], more)
    return records


def _submission(submission: Submission) -> dict[str, Any]:
    own = "id attempt submitted_at filename status raw_score score max_score late_reason"
    requests = submission.regrade_requests.values("made_at", "text", "answer", "answered_at")
    return _fields(submission, own) | {
        "assignment": submission.assignment.slug,
        "gradings": list(submission.verdicts.values("round", "graded_at", "score")),
        "comments": list(submission.comments.values("made_at", "file", "line", "text")),
        "regrade_requests": list(requests),
    }


def _by_assignment(rows: QuerySet[Any], names: str) -> list[dict[str, Any]]:
    found = rows.select_related("assignment")
    return [{"assignment": each.assignment.slug} | _fields(each, names) for each in found]


def _fields(record: object, names: str) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names.split()}
