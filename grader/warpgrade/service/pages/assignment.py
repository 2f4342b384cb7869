"""A student's pages for an assignment: the workspace, the leaderboard, and each submission."""

import contextlib
import hashlib
import secrets
from dataclasses import dataclass
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.clickjacking import xframe_options_sameorigin

from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.course import open_course
from warpgrade.exercise.lessons import WORK_STEM
from warpgrade.judge.offered import Starter, suggested_starters
from warpgrade.languages import LANGUAGES
from warpgrade.runner.frontends.availability import language_of
from warpgrade.service.assessments import sittings
from warpgrade.service.core import disclosure
from warpgrade.service.core.accepting import accept
from warpgrade.service.core.assignments import assignments_for, terms_for
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.gradebook import leaderboard, standing_of, with_approximate_ratios
from warpgrade.service.core.models import Assignment, Submission, User
from warpgrade.service.pages.access import BOTH, page, viewer
from warpgrade.service.pages.onward import onward_from
from warpgrade.service.pages.rendering import figure_response, find_figure, lesson_of
from warpgrade.service.pages.verdict import editable_source, shown_to
from warpgrade.service.workspace.models import Run
from warpgrade.service.workspace.runs import start_run
from warpgrade.submission.sources import suffix_for

LEADERBOARD_ROWS = 100


@dataclass(frozen=True)
class Draft:
    """The code that the editor opens with."""

    code: str
    origin: str
    """Where the code came from, in words for the student, such as "your attempt 2"."""


@page("members", BOTH)
def assignment(request: HttpRequest, slug: str) -> HttpResponse:
    found = _find_assignment(request, slug)
    if request.method != "POST":
        return _show(request, found)
    here = reverse("assignment", args=[slug])
    try:
        if request.POST.get("send") == "run":
            text = _editor_text(request)
            run = start_run(found, viewer(request), WORK_STEM + suffix_for(text), text.encode())
            return redirect(f"{here}?run={run.pk}#verdict")
        sent = _submit(request, found)
    except Refusal as refusal:
        return _show(request, found, refusal)
    # The page's script asks to stay. With no script, the submission's page can reload itself
    # while it waits, where a reload of the workspace would drop what had been typed since.
    if "stay" in request.POST:
        return redirect(f"{here}?from={sent.attempt}")
    return redirect("submission", sent.pk)


@page("members")
def figure(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    exercise = _exercise_if_readable(_find_assignment(request, slug), viewer(request))
    if not (exercise and (path := find_figure(exercise, name))):
        raise Http404
    return figure_response(path)


@page("members")
def show_leaderboard(request: HttpRequest, slug: str) -> HttpResponse:
    found, user = _find_assignment(request, slug), viewer(request)
    if sittings.problem_of(found):
        raise Http404
    places = leaderboard(found)
    own = [place for place in places[LEADERBOARD_ROWS:] if place.student_id == user.pk]
    shown = places[:LEADERBOARD_ROWS] + own
    context = {"assignment": found, "places": shown, "approximate": with_approximate_ratios(shown)}
    return render(request, "pages/leaderboard.html", context)


def _find_assignment(request: HttpRequest, slug: str) -> Assignment:
    return get_object_or_404(assignments_for(viewer(request)), slug=slug)


def _submit(request: HttpRequest, found: Assignment) -> Submission:
    upload, button = request.FILES.get("file"), request.POST.get("send")
    if upload and button == "code":
        # Guessing between the file and the editor could waste an attempt.
        raise Refusal("invalid", 'A file was chosen too. Submit again, or use "Send the file".')
    if upload:
        name, content = upload.name or "", upload.read()
    elif button == "file":
        raise Refusal("invalid", "Choose a file first.")
    else:
        text = _editor_text(request)
        name, content = WORK_STEM + suffix_for(text), text.encode()
    # The key includes the digest, so that a form restored by the Back button can send new code.
    key = request.POST.get("key", "")
    key = key and f"page:{key}:{hashlib.sha256(content).hexdigest()}"
    return accept(found, viewer(request), name, content, key=key).submission


def _editor_text(request: HttpRequest) -> str:
    return request.POST.get("code", "").replace("\r\n", "\n")


def _exercise_if_readable(found: Assignment, user: User) -> Exercise | None:
    return open_course().exercise(found.exercise) if sittings.may_read(found, user) else None


def _show(request: HttpRequest, found: Assignment, refusal: Refusal | None = None) -> HttpResponse:
    user, problem = viewer(request), sittings.problem_of(found)
    exercise = None
    # If the exercise's files are broken, the editor and the history are still shown.
    with contextlib.suppress(ExerciseError):
        exercise = _exercise_if_readable(found, user)
    history = list(found.submissions.filter(student=user).order_by("-attempt"))
    sitting = problem and sittings.latest_sitting(problem.exam, user)
    terms, now = terms_for(found, user), timezone.now()
    starters = suggested_starters(exercise) if exercise else {}
    work = _work_to_show(request, found, history)
    shown = work and shown_to(user, work)
    draft = (
        Draft(_editor_text(request), "") if refusal else _draft(request, starters, work, history)
    )
    language = _language_of(draft.code, starters)
    passed = exercise and shown and not shown.is_run and shown.result and shown.result.correct
    context = {
        "assignment": found,
        "problem": problem,
        "sitting": sitting if sitting and sittings.is_running(sitting, now) else None,
        "readable": sittings.may_read(found, user),
        "exercise": exercise,
        "lessons": exercise and {it: lesson_of(exercise, it).html for it in {*starters, language}},
        "terms": terms,
        "now": now,
        "overdue": terms.deadline and now > terms.deadline,
        "standing": standing_of(found, user),
        "history": history,
        "draft": draft,
        "language": language,
        "starters": {name: starter.text() for name, starter in starters.items()},
        "LANGUAGES": LANGUAGES,
        "has_samples": exercise and exercise.sample_tests.is_file(),
        "shown": shown,
        "stage": work and (work.status if isinstance(work, Run) else _stage(work)),
        "onward": passed and onward_from(found, user),
        "refusal": refusal,
        "key": secrets.token_hex(16),
    }
    status = refusal.status if refusal else 200
    return render(request, "pages/assignment.html", context, status=status)


def _work_to_show(
    request: HttpRequest, found: Assignment, history: list[Submission]
) -> Submission | Run | None:
    """The attempt that `?from=` numbers, the Run that `?run=` names, or else the latest of all."""
    runs = found.runs.filter(student=viewer(request)).defer("content", "result", "report")
    own = list(runs.order_by("-started_at"))
    named: list[Submission | Run] = [
        *(each for each in history if str(each.attempt) == request.GET.get("from")),
        *(each for each in own if str(each.pk) == request.GET.get("run")),
    ]
    if named:
        return named[0]
    if own and (not history or own[0].started_at > history[0].submitted_at):
        return own[0]
    return history[0] if history else None


def _draft(
    request: HttpRequest,
    starters: dict[str, Starter],
    work: Submission | Run | None,
    history: list[Submission],
) -> Draft:
    """Open the code of `work`, or else of the latest attempt that was one plain file.

    `?from=starter` opens a starter instead, and `?language=` chooses among them.
    """
    if work and request.GET.get("from") != "starter":
        candidates: list[Submission | Run] = [work, *history]
        for each in candidates:
            if (code := editable_source(each)) is not None:
                name = "Run" if isinstance(each, Run) else f"attempt {each.attempt}"
                return Draft(code, f"your {name}")
    starter = starters.get(request.GET.get("language", "")) or next(iter(starters.values()), None)
    return Draft(starter.text(), "the starter") if starter else Draft("", "")


def _language_of(code: str, starters: dict[str, Starter]) -> str:
    """The language among those on offer that `code` is in, or the nearest one."""
    name = WORK_STEM + suffix_for(code)
    own = language_of({name: code}, name)
    alike = (each for each in starters if LANGUAGES[each].suffix == own.suffix)
    return own.name if own.name in starters else next(alike, own.name)


@page("members")
def submission(request: HttpRequest, id: UUID) -> HttpResponse:
    found, user = _find_submission(request, id), viewer(request)
    problem = sittings.problem_of(found.assignment)
    sitting = problem and sittings.latest_sitting(problem.exam, found.student)
    later = found.assignment.submissions.filter(student=found.student, attempt__gt=found.attempt)
    context = {
        "submission": found,
        "stage": _stage(found),
        "superseded": later.exists(),
        "now": timezone.now(),
        "has_report": bool(disclosure.report_for(user, found)),
        "fault": disclosure.fault_for(user, found),
        "outcome": sitting and sittings.outcome_of(sitting),
    }
    return render(request, "pages/submission.html", context)


@page("members")
def submission_status(request: HttpRequest, id: UUID) -> HttpResponse:
    return JsonResponse({"stage": _stage(_find_submission(request, id))})


@xframe_options_sameorigin
@page("members")
def submission_report(request: HttpRequest, id: UUID) -> HttpResponse:
    if text := disclosure.report_for(viewer(request), _find_submission(request, id)):
        return HttpResponse(text, headers={"Content-Security-Policy": disclosure.REPORT_POLICY})
    raise Refusal("not-ready", "There is no report yet.")


@page("members")
def submission_source(request: HttpRequest, id: UUID) -> HttpResponse:
    found = _find_submission(request, id)
    headers = {"Content-Disposition": content_disposition_header(True, found.filename)}
    return HttpResponse(bytes(found.source.content), "application/octet-stream", headers=headers)


def _find_submission(request: HttpRequest, key: UUID) -> Submission:
    return get_object_or_404(disclosure.submissions_for(viewer(request)), pk=key)


def _stage(found: Submission) -> str:
    """A value that the page polls, and that changes whenever the page should reload."""
    return f"{found.round} {found.status}"
