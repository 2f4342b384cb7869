"""The class page of an assignment. It compares every pair, so a job makes a large class's."""

from collections.abc import Iterator, Sequence

from django.db import transaction
from django.db.models import Count, Max, QuerySet, Sum
from django.urls import reverse
from django.utils import timezone

from warpgrade.exercise.course import open_course
from warpgrade.findings import Finding
from warpgrade.judge.offered import starter_texts, wanted_by
from warpgrade.report.cohort import Member, class_page
from warpgrade.service.core import disclosure, jobs
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.gradebook import GradebookRow, gradebook_rows
from warpgrade.service.core.grading import read_files
from warpgrade.service.core.models import Assignment, ClassPage, Job, Submission, User
from warpgrade.service.core.reach import students_for
from warpgrade.submission.rivals import Wanted

MAX_MADE_AT_ONCE = 60
"""Students who have submitted. Up to this many, the page is made while its reader waits."""
_AT_A_TIME = 50
_OUTDATED = (
    '<p class="finding" role="status">This is the class as of {:%Y-%m-%d %H:%M %Z}, and it has '
    "changed since. A new page is being made: reload in a moment.</p>"
)


def page_for(assignment: Assignment, viewer: User) -> str | None:
    """None while the first is being made. One that is out of date says so, and is made again."""
    students = students_for(viewer)
    if assignment.submissions.filter(attempt=1, student__in=students).count() <= MAX_MADE_AT_ONCE:
        return _render(assignment, viewer)
    kept = ClassPage.objects.filter(assignment=assignment, viewer=viewer).first()
    whom, state = _state(assignment, students)
    if kept and kept.state == whom + state:
        return kept.html
    _ask_for_page(assignment, viewer)
    # An assistant who has lost a section must not be shown its students.
    if not (kept and (viewer.is_instructor or kept.state.startswith(whom))):
        return None
    return kept.html.replace("</header>", "</header>" + _OUTDATED.format(kept.made_at), 1)


def _ask_for_page(assignment: Assignment, viewer: User) -> None:
    arguments = {"assignment": assignment.pk, "viewer": viewer.pk}
    same = {f"arguments__{name}": value for name, value in arguments.items()}
    if not (waiting := Job.objects.filter(name=make_page.name, **same).first()):
        open_course().exercise(assignment.exercise)  # A broken exercise is told to the reader.
        make_page.enqueue(**arguments)
    elif waiting.failed:
        jobs.retry_now(Job.objects.filter(pk=waiting.pk))
        raise Refusal("unavailable", f"The page could not be made: {waiting.error} Try again.")


@jobs.job("class-page", retry_seconds=())
def make_page(assignment: int, viewer: int) -> None:
    found, reader = Assignment.objects.filter(pk=assignment), User.objects.filter(pk=viewer)
    if not ((own := found.first()) and (user := reader.first())):
        return
    students, started = students_for(user), timezone.now()
    state, listed = "".join(_state(own, students)), set(students.values_list("pk", flat=True))
    values = {"state": state, "html": _render(own, user), "made_at": started}
    with transaction.atomic():
        # If a student was deleted meanwhile, their name and code must not be stored again.
        if listed <= set(User.objects.values_list("pk", flat=True)):
            ClassPage.objects.update_or_create(assignment=own, viewer=user, defaults=values)


def _state(assignment: Assignment, students: QuerySet[User]) -> tuple[str, str]:
    """Figures that change with who is in the class, and with anything that they have scored."""
    whom = students.aggregate(Count("pk"), Sum("pk"))
    work = assignment.submissions.aggregate(Count("pk"), Max("verdict"), Sum("round"))
    marked = assignment.changes.aggregate(Max("pk"))
    return f"{whom}", f"{work} {marked} {assignment.counts} {assignment.title}"


def _render(assignment: Assignment, viewer: User) -> str:
    rows = gradebook_rows([assignment], students_for(viewer).order_by("username"))
    absent = sum(not row.standings[0].attempts for row in rows)
    exercise = open_course().exercise(assignment.exercise)
    return class_page(
        assignment.title,
        _members(viewer, [row for row in rows if row.standings[0].attempts], wanted_by(exercise)),
        starters=starter_texts(exercise),
        notes=[f"{absent} of {len(rows)} students have not submitted."] if absent else [],
    )


def _members(viewer: User, rows: Sequence[GradebookRow], wanted: Wanted) -> Iterator[Member]:
    """Yield each student with the result of the submission that counts, and the score that does."""
    loaded = Submission.objects.select_related("verdict", "source", "assignment")
    loaded = loaded.defer("verdict__report", "verdict__full_report")
    for start in range(0, len(rows), _AT_A_TIME):
        batch = rows[start : start + _AT_A_TIME]
        found = loaded.in_bulk([key for row in batch if (key := row.standings[0].submission)])
        for row in batch:
            yield _member(viewer, row, found.get(row.standings[0].submission), wanted)


def _member(viewer: User, row: GradebookRow, counted: Submission | None, wanted: Wanted) -> Member:
    student, standing = row.student, row.standings[0]
    name = student.name or student.username
    if not (counted and (result := disclosure.result_for(viewer, counted))):
        unscored = {"status": "error", "error": "It has not been graded yet."}
        link = reverse("student", args=[student.pk])
        return Member(name, unscored, id=student.username, link=link)
    pending = f"{standing.pending} more to be graded" if standing.pending else ""
    read = read_files(counted, wanted)
    source = "" if isinstance(read, Finding) else "\n".join(read.files.values())
    link, note = reverse("submission", args=[counted.pk]), f"{standing.explanation} {pending}"
    scored = result | {"score": standing.score}
    return Member(name, scored, source, student.username, link, note.strip())
