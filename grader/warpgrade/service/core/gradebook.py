"""The score that counts for each student, and the gradebook and leaderboard made from it."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from warpgrade.gradebook.csv_file import write_csv
from warpgrade.service.core.models import Assignment, Mark, Role, Status, Submission, User, Verdict
from warpgrade.service.core.models.submissions import late_penalty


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
    """After any late penalty and any mark. An override gives one even with no submission."""
    max_score: float | None = None
    correct: bool = False
    raw_score: float | None = None
    penalty: float = 0
    late_reason: str = ""
    mark: Mark | None = None

    @property
    def explanation(self) -> str:
        """Why the score is not the grader's, or an empty string."""
        late = f"{self.late_reason}." if self.late_reason else ""
        if self.mark is None:
            return late
        if self.mark.kind == Mark.Kind.OVERRIDE:
            return f"Set to {self.score:g} by staff: {self.mark.reason}"
        return f"{late} Adjusted by {self.mark.points:+g}: {self.mark.reason}".strip()


_NONE_YET = Standing()


class _Attempt(NamedTuple):
    """The columns of a submission that a standing needs. Whole models would be slow to load."""

    assignment: int
    student: int
    status: str
    id: UUID
    submitted_at: datetime
    score: float | None
    max_score: float | None
    correct: bool
    raw_score: float | None
    late_reason: str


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
    return gradebook_rows([assignment], [student])[0].standings[0]


def gradebook_rows(
    assignments: Sequence[Assignment], students: QuerySet[User] | Sequence[User] | None = None
) -> list[GradebookRow]:
    """A row for each of `students`, by default everyone in order of username."""
    if students is None:
        students = User.objects.filter(role=Role.STUDENT).order_by("username")
    whose = {"assignment__in": assignments, "student__in": students}
    attempts: defaultdict[tuple[int, int], list[_Attempt]] = defaultdict(list)
    found = Submission.objects.filter(**whose).order_by("attempt").values_list(*_Attempt._fields)
    for attempt in map(_Attempt._make, found):
        attempts[attempt.assignment, attempt.student].append(attempt)
    marks = {(each.assignment_id, each.student_id): each for each in Mark.objects.filter(**whose)}
    by_key = {each.pk: each for each in assignments}
    standings: defaultdict[int, dict[int, Standing]] = defaultdict(dict)
    for key in {*attempts, *marks}:
        assignment, student = key
        standing = _standing(by_key[assignment], attempts[key])
        standings[student][assignment] = _marked(standing, marks.get(key))
    columns = [each.pk for each in assignments]
    owns = ((student, standings[student.pk]) for student in students)
    return [
        GradebookRow(student, tuple([own.get(column, _NONE_YET) for column in columns]))
        for student, own in owns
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


def _standing(assignment: Assignment, own: Sequence[_Attempt]) -> Standing:
    pending = sum(attempt.status != Status.GRADED for attempt in own)
    scored = [attempt for attempt in own if attempt.score is not None]
    if not scored:
        return Standing(len(own), pending)
    # A tie goes to the earliest, so that resubmitting never makes a student look later. Scores are
    # compared as fractions, since the exercise's points may have changed between submissions.
    best = max(scored, key=lambda item: (item.score or 0) / (item.max_score or 1))
    chosen = scored[-1] if assignment.counts == Assignment.Counts.LAST else best
    facts = (chosen.id, chosen.submitted_at, chosen.score, chosen.max_score, chosen.correct)
    penalty = late_penalty(chosen.raw_score, chosen.score)
    return Standing(len(own), pending, *facts, chosen.raw_score, penalty, chosen.late_reason)


def _marked(standing: Standing, mark: Mark | None) -> Standing:
    if mark is None:
        return standing
    out_of = standing.max_score or mark.max_score
    score = mark.applied_to(standing.score, out_of)
    return replace(standing, score=score, max_score=None if score is None else out_of, mark=mark)


def gradebook_csv(assignments: Sequence[Assignment], students: QuerySet[User] | None = None) -> str:
    """The gradebook as CSV. A missing score is an empty cell, never a zero."""
    table: list[list[str | float | None]] = [
        ["username", "name", "email", *(each.slug for each in assignments)]
    ]
    for row in gradebook_rows(assignments, students):
        student, scores = row.student, (standing.score for standing in row.standings)
        table.append([student.username, student.name, student.email, *scores])
    return write_csv(table)


def scores_csv(assignment: Assignment, students: QuerySet[User]) -> str:
    """One assignment's column of the gradebook, and how each score came about."""
    details = ["section", "raw score", "late penalty", "submitted at", "explanation"]
    table: list[list[str | float | None]] = [
        ["username", "name", "email", assignment.slug, *details]
    ]
    for row in gradebook_rows([assignment], students.prefetch_related("memberships")):
        student, own = row.student, row.standings[0]
        when = own.submitted_at.isoformat(timespec="seconds") if own.submitted_at else ""
        why = ["; ".join(student.sections), own.raw_score, own.penalty or None, when]
        table.append(
            [student.username, student.name, student.email, own.score, *why, own.explanation]
        )
    return write_csv(table)
