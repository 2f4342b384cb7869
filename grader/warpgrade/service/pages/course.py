"""The home page, with assignments, assessments and tracks, and the page of one assessment."""

from dataclasses import dataclass

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from warpgrade.errors import ExerciseError
from warpgrade.exercise.course import Track, open_course
from warpgrade.service.assessments import sittings
from warpgrade.service.assessments.exams import all_exams
from warpgrade.service.assessments.models import Exam
from warpgrade.service.core.gradebook import Standing, gradebook_rows
from warpgrade.service.core.models import Assignment, Edition, User
from warpgrade.service.core.reach import assignments_for
from warpgrade.service.core.terms import Terms, slip_days_given, slip_days_left, terms_for
from warpgrade.service.pages.access import BOTH, page, viewer


@dataclass(frozen=True)
class Entry:
    """One assignment's line on the home page."""

    assignment: Assignment
    standing: Standing
    terms: Terms | None
    """None if the assignment has neither a deadline nor an attempt limit."""

    @property
    def done(self) -> bool:
        score = self.standing.score
        return score is not None and score >= (self.standing.max_score or 0)


@page("members")
def home(request: HttpRequest) -> HttpResponse:
    user = viewer(request)
    entries = _entries(user)
    practice = {each.assignment.exercise: each for each in entries if each.assignment.practice}
    title, tracks = _outline()
    listed = [
        (track.title, [practice[name] for name in track.exercises if name in practice])
        for track in tracks
    ]
    latest = [(exam, sittings.latest_sitting(exam, user)) for exam in all_exams().values()]
    context = {
        "title": title or "The course",
        "graded": [each for each in entries if not each.assignment.practice],
        "slip_days": (slip_days_left(user), slip_days_given(user)),
        "tracks": [(name, own) for name, own in listed if own],
        "next": next((each for _, own in listed for each in own if not each.done), None),
        "exams": [(exam, sitting and sittings.outcome_of(sitting)) for exam, sitting in latest],
    }
    return render(request, "pages/home.html", context)


def _entries(user: User) -> list[Entry]:
    listed = list(assignments_for(user).filter(problem=None, published=True))
    [row] = gradebook_rows(listed, [user])
    return [
        Entry(
            each, standing, terms_for(each, user) if each.deadline or each.attempt_limit else None
        )
        for each, standing in zip(listed, row.standings, strict=True)
    ]


def _outline() -> tuple[str, tuple[Track, ...]]:
    try:
        course = open_course()
    except ExerciseError:
        names = tuple(Edition.objects.values_list("exercise", flat=True))
        return "", (Track(id="all", title="Exercises", exercises=names),)
    return course.title, course.tracks


def find_exam(name: str) -> Exam:
    if exam := all_exams().get(name):
        return exam
    raise Http404


@page("members", BOTH)
def assessment(request: HttpRequest, name: str) -> HttpResponse:
    exam, user = find_exam(name), viewer(request)
    if request.method == "POST":
        sittings.start(exam, user)
        return redirect("assessment", name)
    newest_first = user.sittings.filter(exam=exam).reverse()
    context = {
        "exam": exam,
        "now": timezone.now(),
        "outcomes": [sittings.outcome_of(each) for each in newest_first],
        "obstacle": sittings.why_cannot_start(exam, user),
        "extra_minutes": sittings.allowance_of(exam, user).extra_minutes,
        "count": exam.problems.filter(current=True).count(),
        "titles": dict(Edition.objects.values_list("exercise", "title")),
    }
    return render(request, "pages/assessment.html", context)
