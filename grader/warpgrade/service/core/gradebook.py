"""The score that counts for each student, and the gradebook and leaderboard made from it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet

from warpgrade.gradebook.csv_file import write_csv
from warpgrade.service.core.models import Assignment, Role, Status, Submission, User, Verdict


@dataclass(frozen=True)
class Standing:
    """One student's position on one assignment.

    The fields from `submission` on describe the submission that counts. They keep their defaults
    until one has been graded.
    """

    attempts: int = 0
    pending: int = 0
    """Submissions that are queued, running or held, and so could still change the score."""
    submission: UUID | None = None
    submitted_at: datetime | None = None
    score: float | None = None
    max_score: float | None = None
    correct: bool = False


@dataclass(frozen=True)
class GradebookRow:
    student: User
    standings: tuple[Standing, ...]
    """One for each assignment that was asked for, in the same order."""


@dataclass(frozen=True)
class LeaderboardEntry:
    rank: int
    name: str
    score: float
    ratio: float | None
    student_id: int
    verdict_id: int


def standing_of(assignment: Assignment, student: User) -> Standing:
    submissions = assignment.submissions.filter(student=student)
    return _standings(assignment, submissions).get(student.pk, Standing())


def gradebook_rows(assignments: Sequence[Assignment]) -> list[GradebookRow]:
    """A row for every student, ordered by username. It makes one query for each assignment."""
    columns = [_standings(item, item.submissions.all()) for item in assignments]
    return [
        GradebookRow(student, tuple(column.get(student.pk, Standing()) for column in columns))
        for student in User.objects.filter(role=Role.STUDENT).order_by("username")
    ]


def leaderboard(assignment: Assignment) -> list[LeaderboardEntry]:
    """Rank the students who opted in by their best correct submission: score first, then speed."""
    entries = (
        assignment.submissions.filter(
            correct=True, student__role=Role.STUDENT, student__is_active=True
        )
        .exclude(student__leaderboard_name="")
        .order_by("-score", "ratio", "submitted_at")
        .values_list("student", "student__leaderboard_name", "score", "ratio", "verdict")
    )
    places: dict[int, LeaderboardEntry] = {}
    above = None
    for student, name, score, ratio, verdict in entries:
        if student not in places and score is not None:
            tied = above is not None and (above.score, above.ratio) == (score, ratio)
            rank = above.rank if above and tied else len(places) + 1
            above = places[student] = LeaderboardEntry(rank, name, score, ratio, student, verdict)
    return list(places.values())


def with_approximate_ratios(places: Sequence[LeaderboardEntry]) -> list[LeaderboardEntry]:
    """This loads each place's whole result, so pass only the places that will be shown."""
    verdicts = Verdict.objects.filter(pk__in=[place.verdict_id for place in places])
    speeds = {key: json.loads(text)["speed"] for key, text in verdicts.values_list("pk", "result")}
    return [place for place in places if (speeds.get(place.verdict_id) or {}).get("approximate")]


def _standings(assignment: Assignment, submissions: QuerySet[Submission]) -> dict[int, Standing]:
    fields = ("student", "status", "submitted_at", "score", "max_score", "correct", "assignment")
    by_student: dict[int, list[Submission]] = {}
    for submission in submissions.only(*fields).order_by("attempt"):
        by_student.setdefault(submission.student_id, []).append(submission)
    return {student: _standing(assignment, own) for student, own in by_student.items()}


def _standing(assignment: Assignment, own: Sequence[Submission]) -> Standing:
    pending = sum(submission.status != Status.GRADED for submission in own)
    scored = [submission for submission in own if submission.score is not None]
    if not scored:
        return Standing(len(own), pending)
    # A tie goes to the earliest, so that resubmitting never makes a student look later. Scores are
    # compared as fractions, since the exercise's points may have changed between submissions.
    best = max(scored, key=lambda item: (item.score or 0) / (item.max_score or 1))
    chosen = scored[-1] if assignment.counts == Assignment.Counts.LAST else best
    facts = (chosen.pk, chosen.submitted_at, chosen.score, chosen.max_score, chosen.correct)
    return Standing(len(own), pending, *facts)


def gradebook_csv(assignments: Sequence[Assignment]) -> str:
    """The gradebook as CSV. A missing score is an empty cell, never a zero."""
    table: list[list[str | float | None]] = [
        ["username", "name", "email", *(each.slug for each in assignments)]
    ]
    for row in gradebook_rows(assignments):
        student, scores = row.student, (standing.score for standing in row.standings)
        table.append([student.username, student.name, student.email, *scores])
    return write_csv(table)
