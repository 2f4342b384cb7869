"""Two attempts side by side: what changed in the source, and in the counters."""

from collections.abc import Iterator, Sequence
from typing import Literal
from uuid import UUID

from pydantic import BaseModel, Field
from rapidfuzz.distance import Indel

from warpgrade.exercise.course import open_course
from warpgrade.findings import Finding
from warpgrade.judge.offered import wanted_by
from warpgrade.protocol.counters import COUNTERS
from warpgrade.service.core import disclosure
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.grading import read_files
from warpgrade.service.core.models import Submission, User
from warpgrade.service.workspace.profiles import profile_for
from warpgrade.submission import Submission as SubmittedFiles
from warpgrade.text import split_lines

MAX_LINES = 5000
"""In all of an attempt's files. A comparison takes memory in the square of this."""


class ComparedAttempt(BaseModel):
    id: UUID
    attempt: int
    score: float | None = Field(description="The grader's, before any penalty or adjustment.")
    max_score: float | None
    ratio: float | None = Field(description="Its time over the reference's.")
    basis: str | None = Field(description="Whether the ratio is `modelled` or `measured`.")
    modelled_seconds: float | None
    counters: dict[str, float] = Field(description="Only the budgets' with minimal feedback.")
    note: str = Field(description="Why its source is not compared, if it is not.")


class ComparedLine(BaseModel):
    change: Literal["same", "removed", "added"]
    before: int | None = Field(description="The line's number in each attempt.")
    after: int | None
    text: str


class ComparedFile(BaseModel):
    before: str | None = Field(description="The file's name in each attempt.")
    after: str | None
    lines: list[ComparedLine]


class Comparison(BaseModel):
    before: ComparedAttempt
    after: ComparedAttempt
    files: list[ComparedFile]


def compare(viewer: User, after: Submission, before_id: UUID | None) -> Comparison:
    """Compare `after` with another attempt, by default the one before it.

    Raises `Refusal`, or `ExerciseError` if the course cannot be read.
    """
    before = _other_attempt(viewer, after, before_id)
    old, new = _source(before), _source(after)
    files = [] if isinstance(old, str) or isinstance(new, str) else list(_compare_files(old, new))
    return Comparison(
        before=_figures(viewer, before, old), after=_figures(viewer, after, new), files=files
    )


def _other_attempt(viewer: User, after: Submission, key: UUID | None) -> Submission:
    own = disclosure.submissions_for(viewer).filter(
        assignment=after.assignment, student=after.student
    )
    wanted = own.filter(pk=key) if key else own.filter(attempt__lt=after.attempt)
    if found := wanted.order_by("attempt").last():
        return found
    which = "such attempt by this student at this assignment" if key else "earlier attempt"
    raise Refusal("not-found", f"There is no {which}.")


def _source(submission: Submission) -> SubmittedFiles | str:
    """The files as the judge read them, or why they cannot be compared."""
    exercise = open_course().exercise(submission.assignment.exercise)
    files = read_files(submission, wanted_by(exercise))
    if isinstance(files, Finding):
        return files.message
    if sum(text.count("\n") for text in files.files.values()) > MAX_LINES:
        return f"It has over {MAX_LINES:,} lines."
    return files


def _figures(viewer: User, submission: Submission, source: SubmittedFiles | str) -> ComparedAttempt:
    result = disclosure.result_for(viewer, submission) or {}
    speed, profile = result.get("speed") or {}, profile_for(viewer, submission)
    # A budget of one part among several says nothing of the whole.
    whole = (budget for budget in result.get("budgets", ()) if not budget.get("entry"))
    budgets = {budget["counter"]: budget["value"] for budget in whole}
    counters = profile.counters if profile else budgets
    return ComparedAttempt(
        id=submission.pk,
        attempt=submission.attempt,
        score=result.get("score"),
        max_score=result.get("max_score"),
        ratio=speed.get("ratio"),
        basis=speed.get("basis"),
        modelled_seconds=profile.modelled_seconds if profile else None,
        counters={name: counters[name] for name in COUNTERS if name in counters},
        note=source if isinstance(source, str) else "",
    )


def _compare_files(old: SubmittedFiles, new: SubmittedFiles) -> Iterator[ComparedFile]:
    """The two main files are paired whatever they are called, and the others by name."""
    olds, news = old.files.keys() - {old.main}, new.files.keys() - {new.main}
    pairs: list[tuple[str | None, str | None]] = [(old.main, new.main)]
    pairs += [
        (it if it in olds else None, it if it in news else None) for it in sorted(olds | news)
    ]
    for before, after in pairs:
        lines = _compare_lines(_lines(old, before), _lines(new, after))
        yield ComparedFile(before=before, after=after, lines=list(lines))


def _lines(source: SubmittedFiles, name: str | None) -> list[str]:
    return split_lines(source.files[name].removesuffix("\n")) if name else []


def _compare_lines(old: Sequence[str], new: Sequence[str]) -> Iterator[ComparedLine]:
    # Each stretch between two matches lists what was removed, and then what was added.
    i = j = 0
    for match in Indel.opcodes(old, new).as_matching_blocks():
        for row in range(i, match.a):
            yield ComparedLine(change="removed", before=row + 1, after=None, text=old[row])
        for row in range(j, match.b):
            yield ComparedLine(change="added", before=None, after=row + 1, text=new[row])
        i, j = match.a + match.size, match.b + match.size
        for row, other in zip(range(match.a, i), range(match.b, j), strict=True):
            yield ComparedLine(change="same", before=row + 1, after=other + 1, text=new[other])
