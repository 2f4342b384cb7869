"""A batch, from the top: find the students, grade those who need it, and write the results."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from warpgrade.batch import capacity
from warpgrade.batch.crew import Crew
from warpgrade.batch.download.archive import Archive
from warpgrade.batch.download.roll import Roll, call_roll
from warpgrade.batch.download.student import Student
from warpgrade.batch.folder import (
    CLASS_PAGE,
    GRADEBOOK,
    GRADES,
    REPORTS,
    STATE,
    Folder,
    report_stems,
)
from warpgrade.batch.grades import Grade, grades_csv
from warpgrade.batch.marking import Marking, Watcher, terms_for
from warpgrade.batch.messages import Briefing
from warpgrade.batch.secrecy import hideable
from warpgrade.batch.terms import Verdict
from warpgrade.batch.wording import Remark, gradebook_remarks, roll_summary
from warpgrade.errors import UsageError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.files import decode_text
from warpgrade.gradebook import Filled, Gradebook, Person
from warpgrade.protocol.control import DeviceChoice
from warpgrade.report.cohort import Member, class_page
from warpgrade.sandbox.gpu import card_may_be_present

_LOST = Verdict.fault("its result was removed during the batch.")


@dataclass(frozen=True)
class Order:
    exercise: Exercise
    download: Path
    out: Path
    device: DeviceChoice = "auto"
    sandbox: str = "auto"
    seed: int | None = None
    jobs: int | None = None
    gradebook: Path | None = None
    column: str | None = None

    @property
    def filled_gradebook(self) -> Path:
        return self.out / f"{GRADEBOOK}{self.gradebook.suffix if self.gradebook else ''}"


@dataclass(frozen=True)
class Outcome:
    grades: list[Grade]
    filled: Filled | None
    remarks: list[Remark]


def run_batch(order: Order, watcher: Watcher) -> Outcome:
    """Whatever is wrong with the order is found before anyone is graded."""
    _check_places(order)
    exercise, folder = order.exercise, Folder(order.out)
    exercise.require_grading_files()
    with contextlib.closing(Archive(order.download)) as archive:
        apart = [order.out, exercise.folder, exercise.solutions, *filter(None, [order.gradebook])]
        roll = call_roll(archive, apart)
        gradebook = _open_gradebook(order, roll)
        with folder.held([order.filled_gradebook.name] if gradebook else []):
            watcher.say(roll_summary(roll))
            terms = terms_for(exercise, folder.terms(), order.seed, order.device)
            stems = report_stems([student.id for student in roll.students])
            marking = Marking(folder, terms, stems, watcher)
            with contextlib.closing(_crew(order, roll, terms.device)) as crew:
                marking.complete(roll.students, archive, crew, order.sandbox)
            return _publish(order, folder, roll, marking, stems, gradebook)


def _check_places(order: Order) -> None:
    out, download = order.out.resolve(), order.download.resolve()
    if out == download or download.is_relative_to(out / REPORTS):
        raise UsageError("The results need a folder of their own: give another --out.")
    if out.is_relative_to(order.exercise.folder):
        raise UsageError("The results cannot go inside the exercise: give another --out.")
    if order.column and not order.gradebook:
        raise UsageError("--column names a column of a gradebook, so it needs --gradebook.")
    book = order.gradebook.resolve() if order.gradebook else None
    if book and book.parent == out and (book.name == GRADES or book.stem == GRADEBOOK):
        raise UsageError(f"{order.gradebook} would be overwritten. Keep it outside {order.out}.")


def _person(student: Student) -> Person:
    return Person(student.id, student.name, student.platform)


def _open_gradebook(order: Order, roll: Roll) -> Gradebook | None:
    if order.gradebook is None:
        return None
    people = [_person(student) for student in roll.students]
    titles = (order.exercise.id, order.exercise.spec.title)
    return Gradebook(order.gradebook, people, titles, order.column)


def _crew(order: Order, roll: Roll, device: DeviceChoice) -> Crew:
    size = order.jobs or capacity.default_workers()
    cards = []
    if device != "virtual" and card_may_be_present():
        cards = capacity.cards_in_use()
        size = min(size, capacity.WORKERS_PER_CARD * max(len(cards), 1))
    uploads = (upload for student in roll.students for upload in student.uploads)
    secrets = (
        *hideable(order.download, (order.download / one.entry.parts[0] for one in uploads)),
        *hideable(order.out, (order.out / STATE, order.out / REPORTS)),
        *([order.gradebook.resolve()] if order.gradebook and order.gradebook.is_file() else []),
    )
    return Crew(Briefing(order.exercise, order.download.resolve(), secrets), size, cards)


def _publish(
    order: Order,
    folder: Folder,
    roll: Roll,
    marking: Marking,
    stems: dict[str, str],
    gradebook: Gradebook | None,
) -> Outcome:
    """Verdicts are read back one at a time, so that memory does not hold a class's reports."""
    max_score = round(order.exercise.spec.max_score, 6)
    grades = []
    for student in roll.students:
        verdict, report = marking.verdict(student) or _LOST, ""
        if not verdict.is_fault:
            folder.write_report(stems[student.id], verdict)
            report = f"{REPORTS}/{stems[student.id]}.html"
        grades.append(Grade.of(student, verdict, max_score, report))
    folder.remove_reports_but({stems[grade.id] for grade in grades if grade.report})

    files = {GRADES: grades_csv(grades)}
    remarks, filled = [Remark("Left out of the download", roll.left_out)], None
    if gradebook:
        pairs = zip(roll.students, grades, strict=True)
        filled = gradebook.fill({_person(one): grade.score for one, grade in pairs}, max_score)
        files[order.filled_gradebook.name] = filled.data
        remarks += gradebook_remarks(filled)
    remarks = [remark for remark in remarks if remark.items]

    def members() -> Iterator[Member]:
        for student, grade in zip(roll.students, grades, strict=True):
            verdict = marking.verdict(student) or _LOST
            note = "; ".join(filter(None, ("late" if student.late else "", student.note)))
            link = quote(grade.report)
            yield Member(student.name, verdict.result, verdict.source, student.id, link, note)

    starter = order.exercise.starter
    files[CLASS_PAGE] = class_page(
        order.exercise.spec.title,
        members(),
        starter=decode_text(starter.read_bytes()) if starter.is_file() else "",
        notes=[remark.text() for remark in remarks],
    ).encode()
    folder.write_summaries(files)
    return Outcome(grades, filled, remarks)
