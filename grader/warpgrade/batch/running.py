"""Runs a batch: finds the students, grades those who need it, and writes the results."""

import contextlib
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from urllib.parse import quote

from warpgrade.batch.download.archive import Archive, Student
from warpgrade.batch.download.roster import Roster, read_roster
from warpgrade.batch.folder import (
    CLASS_PAGE,
    GRADEBOOK,
    GRADES,
    REPORTS,
    STATE,
    ResultsFolder,
    Verdict,
    report_stems,
)
from warpgrade.batch.grading import ClassGrader, GradingPool, Listener, WorkerSetup, settings_for
from warpgrade.batch.late import DAY, LatePolicy
from warpgrade.batch.summaries import (
    Grade,
    Notice,
    comment_on,
    gradebook_notices,
    grades_csv,
    roster_summary,
)
from warpgrade.errors import UsageError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.names import answer_names
from warpgrade.gradebook.filling import FilledGradebook, Gradebook
from warpgrade.gradebook.matching import Person
from warpgrade.judge.offered import starter_texts
from warpgrade.paths import PACKAGE, cache_folder, toolchains_folder
from warpgrade.pool import WORKERS_PER_CARD, Pool, cards_in_use, default_workers
from warpgrade.protocol.control import DeviceChoice
from warpgrade.report.cohort import Member, class_page
from warpgrade.sandbox.gpu import card_may_be_present

TASK_SECONDS = 1800.0
"""A backstop for a hidden test that never ends. A submission is stopped long before."""

_REMOVED = Verdict.fault("its result was removed during the batch.")


@dataclass(frozen=True)
class BatchRequest:
    exercise: Exercise
    download: Path
    out: Path
    device: DeviceChoice = "auto"
    sandbox: str = "auto"
    seed: int | None = None
    jobs: int | None = None
    gradebook: Path | None = None
    column: str | None = None
    late_policy: LatePolicy | None = None

    @property
    def filled_gradebook(self) -> Path:
        return self.out / f"{GRADEBOOK}{self.gradebook.suffix if self.gradebook else ''}"


@dataclass(frozen=True)
class Outcome:
    grades: list[Grade]
    filled: FilledGradebook | None
    notices: list[Notice]


def run_batch(request: BatchRequest, listener: Listener) -> Outcome:
    """Any mistake in the request is reported before anyone is graded."""
    _check_paths(request)
    exercise, folder = request.exercise, ResultsFolder(request.out)
    exercise.require_grading_files()
    with contextlib.closing(
        Archive(request.download, answer_names(request.exercise.spec))
    ) as archive:
        ignored = (request.out, exercise.folder, exercise.solutions, request.gradebook)
        roster = read_roster(archive, [path for path in ignored if path])
        gradebook = _open_gradebook(request, roster)
        late = _lateness(request, roster, gradebook)
        with folder.locked([request.filled_gradebook.name] if gradebook else []):
            listener.say(roster_summary(roster))
            settings = settings_for(exercise, folder.settings(), request.seed, request.device)
            stems = report_stems([student.id for student in roster.students])
            grader = ClassGrader(folder, settings, stems, listener)
            with _pool(request, roster, settings.device) as pool:
                grader.grade_all(roster.students, archive, pool, request.sandbox)
            return _write_results(request, roster, grader, gradebook, late)


def _check_paths(request: BatchRequest) -> None:
    out, download = request.out.resolve(), request.download.resolve()
    if out == download or download.is_relative_to(out / REPORTS):
        raise UsageError("The results need a folder of their own: give another --out.")
    if out.is_relative_to(request.exercise.folder):
        raise UsageError("The results cannot go inside the exercise: give another --out.")
    if request.column and not request.gradebook:
        raise UsageError("--column names a column of a gradebook, so it needs --gradebook.")
    book = request.gradebook.resolve() if request.gradebook else None
    if book and book.parent == out and (book.name == GRADES or book.stem == GRADEBOOK):
        raise UsageError(
            f"{request.gradebook} would be overwritten. Keep it outside {request.out}."
        )


def _person(student: Student) -> Person:
    return Person(student.id, student.name, student.platform)


def _open_gradebook(request: BatchRequest, roster: Roster) -> Gradebook | None:
    if request.gradebook is None:
        return None
    people = [_person(student) for student in roster.students]
    titles = (request.exercise.id, request.exercise.spec.title)
    return Gradebook(request.gradebook, people, titles, request.column)


def _lateness(
    request: BatchRequest, roster: Roster, gradebook: Gradebook | None
) -> dict[str, timedelta]:
    """By student's id. Canvas does not say by how much, so that counts as a day."""
    stated = gradebook.lateness() if gradebook else None
    from_canvas = any(student.platform == "canvas" for student in roster.students)
    if (policy := request.late_policy) and stated is None and not from_canvas:
        raise UsageError(
            "--late-penalty needs to know who was late. That takes a download from Canvas, or "
            "Moodle's grading worksheet in English as --gradebook."
        )
    if policy and policy.grace and stated is None:
        raise UsageError("Canvas's download does not say how late, so --grace cannot be applied.")
    return {
        student.id: (stated or {}).get(_person(student), DAY * student.late)
        for student in roster.students
    }


def _pool(request: BatchRequest, roster: Roster, device: DeviceChoice) -> GradingPool:
    size = request.jobs or default_workers()
    cards = []
    if device != "virtual" and card_may_be_present():
        cards = cards_in_use()
        size = min(size, WORKERS_PER_CARD * max(len(cards), 1))
    uploads = (upload for student in roster.students for upload in student.uploads)
    download, out = request.download, request.out
    secrets = paths_to_hide(download, (download / upload.entry.parts[0] for upload in uploads))
    secrets += paths_to_hide(out, (out / STATE, out / REPORTS))
    if request.gradebook and request.gradebook.is_file():
        secrets.append(request.gradebook.resolve())
    setup = WorkerSetup(request.exercise, download.resolve(), tuple(secrets))
    return Pool("warpgrade.batch.worker:grade_task", setup, size, seconds=TASK_SECONDS, cards=cards)


def _write_results(
    request: BatchRequest,
    roster: Roster,
    grader: ClassGrader,
    gradebook: Gradebook | None,
    late: dict[str, timedelta],
) -> Outcome:
    """Write the reports and summaries. Verdicts are read one at a time, to bound memory."""
    folder, stems = grader.folder, grader.stems
    max_score = round(request.exercise.spec.max_score, 6)
    students = [replace(each, late=bool(late[each.id])) for each in roster.students]
    grades, comments, penalised = [], {}, []
    for student in students:
        verdict, report = grader.verdict(student) or _REMOVED, ""
        if not verdict.is_fault:
            folder.write_report(stems[student.id], verdict)
            report = f"{REPORTS}/{stems[student.id]}.html"
        grade, reason = Grade.of(student, verdict, max_score, report), ""
        if request.late_policy and grade.score:
            score, reason = request.late_policy.apply(grade.score, max_score, late[student.id])
            if reason:
                change = f"{grade.score:g}, then {reason}"
                penalised.append(f"{student.name}: {change}")
                note = "; ".join(filter(None, (change, grade.note)))
                grade = replace(grade, score=score, note=note)
        grades.append(grade)
        comments[_person(student)] = comment_on(verdict, reason)
    folder.remove_reports_except({stems[grade.id] for grade in grades if grade.report})

    files = {GRADES: grades_csv(grades)}
    notices = [Notice("Left out of the download", roster.left_out), Notice("Late", penalised)]
    filled = None
    if gradebook:
        scores = {_person(one): grade.score for one, grade in zip(students, grades, strict=True)}
        filled = gradebook.fill(scores, max_score, comments)
        files[request.filled_gradebook.name] = filled.data
        notices += gradebook_notices(filled)
    notices = [notice for notice in notices if notice.items]

    def members() -> Iterator[Member]:
        for student, grade in zip(students, grades, strict=True):
            verdict = grader.verdict(student) or _REMOVED
            note = "; ".join(filter(None, ("late" if student.late else "", student.note)))
            link = quote(grade.report)
            yield Member(student.name, verdict.result, verdict.source, student.id, link, note)

    files[CLASS_PAGE] = class_page(
        request.exercise.spec.title,
        members(),
        starters=starter_texts(request.exercise),
        notes=[notice.text() for notice in notices],
    ).encode()
    folder.write_summaries(files)
    return Outcome(grades, filled, notices)


def paths_to_hide(path: Path, parts: Iterable[Path]) -> list[Path]:
    """The paths to hide from submissions so that they cannot read `path`.

    That is `path` itself, unless a sandbox needs something inside it, as with `.` or /tmp. Then
    only its `parts` are hidden.
    """
    folders = (sys.prefix, sys.base_prefix, PACKAGE, cache_folder(""), tempfile.gettempdir())
    needed = [Path(folder).resolve() for folder in (*folders, toolchains_folder())]

    def can_hide(path: Path) -> bool:
        is_shared = path.exists() and path.stat().st_mode & stat.S_ISVTX
        return not is_shared and not any(folder.is_relative_to(path) for folder in needed)

    whole = path.resolve()
    return [whole] if can_hide(whole) else [*filter(can_hide, {part.resolve() for part in parts})]
