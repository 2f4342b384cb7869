"""An assignment: its lesson, its editor, and the student's history."""

import contextlib
import hashlib
import secrets
from dataclasses import dataclass

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.course import open_course
from warpgrade.files import decode_text
from warpgrade.languages import DEFAULT, SUFFIXES
from warpgrade.service.assessments.sittings import is_running, latest_sitting, may_read, problem_of
from warpgrade.service.core.accepting import accept
from warpgrade.service.core.assignments import assignments_for, terms_for
from warpgrade.service.core.disclosure import REPORT_POLICY
from warpgrade.service.core.models import Assignment, Submission, User
from warpgrade.service.core.refusals import Refusal
from warpgrade.service.core.standings import leaderboard, standing_of, with_approximate_ratios
from warpgrade.service.pages.access import BOTH, page, viewer
from warpgrade.service.pages.lessons import FIGURE_TYPES, lesson_of, text_of

EDITOR_FILE = f"mine{DEFAULT.suffix}"
SHOWN_PLACES = 100


@dataclass(frozen=True)
class Draft:
    code: str
    origin: str
    """In words, for the student."""


@page("members", BOTH)
def assignment(request: HttpRequest, slug: str) -> HttpResponse:
    found = _find(request, slug)
    if request.method != "POST":
        return _show(request, found)
    try:
        return redirect("submission", _hand_in(request, found).pk)
    except Refusal as refusal:
        return _show(request, found, refusal)


@page("members")
def figure(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    exercise = _readable(_find(request, slug), viewer(request))
    if not (exercise and (path := lesson_of(exercise).figures.get(name))):
        raise Http404
    headers = {"Content-Security-Policy": REPORT_POLICY}
    return HttpResponse(path.read_bytes(), FIGURE_TYPES[path.suffix.lower()], headers=headers)


@page("members")
def board(request: HttpRequest, slug: str) -> HttpResponse:
    found, user = _find(request, slug), viewer(request)
    if problem_of(found):
        raise Http404
    places = leaderboard(found)
    own = [place for place in places[SHOWN_PLACES:] if place.student_id == user.pk]
    shown = places[:SHOWN_PLACES] + own
    context = {"assignment": found, "places": shown, "approximate": with_approximate_ratios(shown)}
    return render(request, "pages/leaderboard.html", context)


def _find(request: HttpRequest, slug: str) -> Assignment:
    return get_object_or_404(assignments_for(viewer(request)), slug=slug)


def _hand_in(request: HttpRequest, found: Assignment) -> Submission:
    upload, button = request.FILES.get("file"), request.POST.get("send")
    if upload and button == "code":
        # Either guess could spend an attempt on the wrong one.
        raise Refusal("invalid", 'A file was chosen too. Submit again, or use "Send the file".')
    if upload:
        name, content = upload.name or "", upload.read()
    elif button == "file":
        raise Refusal("invalid", "Choose a file first.")
    else:
        name, content = EDITOR_FILE, _typed(request).encode()
    # With the digest in it, a form that the Back button restored can send changed code.
    key = request.POST.get("key", "")
    key = key and f"page:{key}:{hashlib.sha256(content).hexdigest()}"
    return accept(found, viewer(request), name, content, key=key).submission


def _typed(request: HttpRequest) -> str:
    return request.POST.get("code", "").replace("\r\n", "\n")


def _readable(found: Assignment, user: User) -> Exercise | None:
    return open_course().exercise(found.exercise) if may_read(found, user) else None


def _show(request: HttpRequest, found: Assignment, refusal: Refusal | None = None) -> HttpResponse:
    user, problem = viewer(request), problem_of(found)
    exercise = None
    # A slip in the exercise's files leaves the editor and the history usable.
    with contextlib.suppress(ExerciseError):
        exercise = _readable(found, user)
    history = list(found.submissions.filter(student=user).order_by("-attempt"))
    sitting = problem and latest_sitting(problem.exam, user)
    terms, now = terms_for(found, user), timezone.now()
    context = {
        "assignment": found,
        "problem": problem,
        "sitting": sitting if sitting and is_running(sitting, now) else None,
        "readable": may_read(found, user),
        "exercise": exercise,
        "lesson": exercise and lesson_of(exercise).html,
        "terms": terms,
        "now": now,
        "overdue": terms.deadline and now > terms.deadline,
        "standing": standing_of(found, user),
        "history": history,
        "draft": Draft(_typed(request), "") if refusal else _draft(request, exercise, history),
        "refusal": refusal,
        "key": secrets.token_hex(16),
    }
    status = refusal.status if refusal else 200
    return render(request, "pages/assignment.html", context, status=status)


def _draft(request: HttpRequest, exercise: Exercise | None, history: list[Submission]) -> Draft:
    """`?from=` is `starter`, or the number of an attempt."""
    wanted = request.GET.get("from")
    for each in history:
        if wanted in (None, str(each.attempt)) and each.filename.lower().endswith(SUFFIXES):
            return Draft(decode_text(bytes(each.source.content)), f"your attempt {each.attempt}")
    return Draft(text_of(exercise.starter), "the starter") if exercise else Draft("", "")
