"""The staff's pages for assignments: terms, extensions and regrading."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from warpgrade.service.assessments.exams import all_exams
from warpgrade.service.assessments.sittings import problem_of
from warpgrade.service.core import assignments, disclosure, lateness, marking
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.gradebook import gradebook_rows
from warpgrade.service.core.grading import regrade
from warpgrade.service.core.models import Assignment, CoursePolicy, Status, Submission
from warpgrade.service.core.reach import students_for
from warpgrade.service.pages.access import BOTH, WRITE, page, viewer
from warpgrade.service.pages.teaching.forms import (
    ExtensionForm,
    NewAssignmentForm,
    SlipDaysForm,
    TermsForm,
    in_zone,
)
from warpgrade.service.pages.teaching.listing import PAGE_ROWS, paginate, sections, students


@page("staff")
def overview(request: HttpRequest) -> HttpResponse:
    user = viewer(request)
    own, submissions = students_for(user), disclosure.submissions_for(user)
    sent = Submission.objects.filter(student__in=own, attempt=1).values_list("assignment")
    context = {
        "assignments": list(Assignment.objects.filter(problem=None)),
        "problems": Assignment.objects.exclude(problem=None),
        "senders": dict(sent.annotate(Count("pk"))),
        "exams": all_exams().values(),
        "students": own.count(),
        "held": submissions.filter(status=Status.HELD).count(),
        "waiting": submissions.filter(status__in=(Status.QUEUED, Status.RUNNING)).count(),
        "requests": marking.requests_for(user).filter(answered_at=None).count(),
        "policy": SlipDaysForm(initial={"slip_days": CoursePolicy.current().slip_days}),
    }
    return render(request, "pages/teaching/overview.html", context)


@page("instructors", WRITE)
def slip_days(request: HttpRequest) -> HttpResponse:
    if not (form := SlipDaysForm(request.POST)).is_valid():
        raise Refusal("invalid", f"Slip days: {form.errors['slip_days'][0]}")
    lateness.set_slip_days(form.cleaned_data["slip_days"], viewer(request))
    messages.success(request, "The slip days are saved.")
    return redirect("teaching")


@page("instructors", BOTH)
def new_assignment(request: HttpRequest) -> HttpResponse:
    with in_zone(request):
        form = NewAssignmentForm(request.POST if request.method == "POST" else None)
        if _save(request, form, Assignment()):
            messages.success(request, "The assignment is set.")
            return redirect("teach-assignment", form.cleaned_data["slug"])
        status = 422 if form.is_bound else 200
        return render(request, "pages/teaching/new_assignment.html", {"form": form}, status=status)


@page("staff", BOTH)
def assignment(request: HttpRequest, slug: str) -> HttpResponse:
    found = get_object_or_404(Assignment, slug=slug)
    with in_zone(request):
        if request.method != "POST":
            return _show(request, slug)
        if not viewer(request).is_instructor:
            raise Refusal("forbidden", "Only an instructor can change the terms.")
        if problem_of(found):
            raise Refusal("conflict", "This problem takes its terms from its assessment.")
        if not _save(request, form := TermsForm(request.POST), found):
            return _show(request, slug, terms=form)
    messages.success(request, "The terms are saved.")
    return redirect("teach-assignment", slug)


@page("instructors", WRITE)
def extend(request: HttpRequest, slug: str) -> HttpResponse:
    found = get_object_or_404(Assignment, slug=slug)
    with in_zone(request):
        form = ExtensionForm(request.POST)
        if form.is_valid():
            _check_extension_has_effect(form, found)
        if form.errors:
            return _show(request, slug, extension=form)
    student, deadline = form.cleaned_data["student"], form.cleaned_data["deadline"]
    attempts = form.cleaned_data["extra_attempts"]
    assignments.extend(found, student, viewer(request), deadline, attempts)
    messages.success(request, f"{student} has {'an' if deadline or attempts else 'no'} extension.")
    return redirect("teach-assignment", slug)


def _check_extension_has_effect(form: ExtensionForm, found: Assignment) -> None:
    """Reject an extension that would change nothing, since it is probably a mistake."""
    if deadline := form.cleaned_data["deadline"]:
        if found.deadline is None:
            form.add_error("deadline", "The assignment has no deadline to extend.")
        elif deadline <= found.deadline:
            form.add_error("deadline", "It must be later than the assignment's.")
    if form.cleaned_data["extra_attempts"] and found.attempt_limit is None:
        form.add_error("extra_attempts", "The assignment has no limit on attempts.")


def _save(request: HttpRequest, form: TermsForm, found: Assignment) -> bool:
    if not form.is_valid():
        return False
    for name, value in form.values().items():
        setattr(found, name, value)
    try:
        assignments.save_assignment(found, viewer(request))
    except ValidationError as error:
        for name, reasons in error.message_dict.items():
            form.add_error(name if name in form.fields else None, " ".join(reasons))
    return not form.errors


def _show(
    request: HttpRequest,
    slug: str,
    terms: TermsForm | None = None,
    extension: ExtensionForm | None = None,
) -> HttpResponse:
    found, listed = Assignment.objects.get(slug=slug), paginate(request, students(request))
    present = {name: getattr(found, name) for name in TermsForm.base_fields if name != "zone"}
    extension_form = extension or ExtensionForm()
    extension_form.auto_id = "extension_%s"
    extensions = found.extensions.select_related("student").order_by("student__username")
    if request.GET.get("q") or request.GET.get("section") or not viewer(request).is_instructor:
        extensions = extensions.filter(student__in=students(request))
    context = {
        "assignment": found,
        "problem": problem_of(found),
        "terms": terms or TermsForm(initial=present),
        "extension": extension_form,
        "extensions": extensions[:PAGE_ROWS],
        "more_extensions": max(extensions.count() - PAGE_ROWS, 0),
        "has_no_slip_days": found.slip_days and not CoursePolicy.current().slip_days,
        "sections": sections(request),
        "listed": listed,
        "rows": gradebook_rows([found], list(listed)),
    }
    status = 422 if terms or extension else 200
    return render(request, "pages/teaching/assignment.html", context, status=status)


@page("staff", BOTH)
def held(request: HttpRequest) -> HttpResponse:
    found = disclosure.submissions_for(viewer(request)).filter(status=Status.HELD)
    if request.method == "POST":
        _regrade(request, found)
        return redirect("held")
    listed = paginate(request, found.order_by("submitted_at"))
    return render(request, "pages/teaching/held.html", {"listed": listed})


@page("instructors", WRITE)
def regrade_assignment(request: HttpRequest, slug: str) -> HttpResponse:
    _regrade(request, get_object_or_404(Assignment, slug=slug).submissions.all())
    return redirect("teach-assignment", slug)


@page("staff", WRITE)
def regrade_submission(request: HttpRequest, id: UUID) -> HttpResponse:
    found = get_object_or_404(disclosure.submissions_for(viewer(request)), pk=id)
    _regrade(request, Submission.objects.filter(pk=found.pk))
    return redirect("submission", id)


def _regrade(request: HttpRequest, submissions: QuerySet[Submission]) -> None:
    count = regrade(submissions)
    messages.success(request, f"{count} submission{'s' * (count != 1)} will be graded again.")
