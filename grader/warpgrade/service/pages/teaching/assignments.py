"""Instructors' pages for assignments: terms, extensions, results, exports and regrading."""

from collections.abc import Iterator
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.course import open_course
from warpgrade.findings import Finding
from warpgrade.judge.offered import starter_texts, wanted_by
from warpgrade.report.cohort import Member, class_page
from warpgrade.service.assessments.exams import all_exams
from warpgrade.service.assessments.sittings import problem_of
from warpgrade.service.core import disclosure, gradebook
from warpgrade.service.core.assignments import save_assignment
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.grading import read_files, regrade
from warpgrade.service.core.models import Assignment, Extension, Role, Status, Submission, User
from warpgrade.service.pages.access import BOTH, WRITE, page, viewer
from warpgrade.service.pages.teaching.forms import (
    ExtensionForm,
    NewAssignmentForm,
    TermsForm,
    in_zone,
)
from warpgrade.service.pages.teaching.listing import csv_download, paginate, students


@page("instructors")
def overview(request: HttpRequest) -> HttpResponse:
    by_students = Q(submissions__student__role=Role.STUDENT)
    assignments = Assignment.objects.filter(problem=None).annotate(
        senders=Count("submissions__student", by_students, distinct=True)
    )
    context = {
        "assignments": list(assignments.order_by("pk")),
        "exams": all_exams().values(),
        "students": User.objects.filter(role=Role.STUDENT).count(),
        "held": Submission.objects.filter(status=Status.HELD).count(),
        "waiting": Submission.objects.filter(status__in=(Status.QUEUED, Status.RUNNING)).count(),
    }
    return render(request, "pages/teaching/overview.html", context)


@page("instructors", BOTH)
def new_assignment(request: HttpRequest) -> HttpResponse:
    with in_zone(request):
        form = NewAssignmentForm(request.POST if request.method == "POST" else None)
        if _save(form, Assignment()):
            messages.success(request, "The assignment is set.")
            return redirect("teach-assignment", form.cleaned_data["slug"])
        status = 422 if form.is_bound else 200
        return render(request, "pages/teaching/new_assignment.html", {"form": form}, status=status)


@page("instructors", BOTH)
def assignment(request: HttpRequest, slug: str) -> HttpResponse:
    found = get_object_or_404(Assignment, slug=slug)
    with in_zone(request):
        if request.method != "POST":
            return _show(request, slug)
        if problem_of(found):
            raise Refusal("conflict", "This problem takes its terms from its assessment.")
        if not _save(form := TermsForm(request.POST), found):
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
    values = {"deadline": deadline, "extra_attempts": form.cleaned_data["extra_attempts"] or 0}
    if any(values.values()):
        Extension.objects.update_or_create(assignment=found, student=student, defaults=values)
        messages.success(request, f"{student} has an extension.")
    else:
        found.extensions.filter(student=student).delete()
        messages.success(request, f"{student} has no extension.")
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


def _save(form: TermsForm, found: Assignment) -> bool:
    if not form.is_valid():
        return False
    for name, value in form.values().items():
        setattr(found, name, value)
    try:
        save_assignment(found)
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
    context = {
        "assignment": found,
        "problem": problem_of(found),
        "terms": terms or TermsForm(initial=present),
        "extension": extension_form,
        "extensions": found.extensions.select_related("student").order_by("student__username"),
        "listed": listed,
        "standings": [(student, gradebook.standing_of(found, student)) for student in listed],
    }
    status = 422 if terms or extension else 200
    return render(request, "pages/teaching/assignment.html", context, status=status)


@page("instructors")
def class_report(request: HttpRequest, slug: str) -> HttpResponse:
    found = get_object_or_404(Assignment, slug=slug)
    rows = gradebook.gradebook_rows([found])
    absent = sum(not row.standings[0].attempts for row in rows)
    exercise = open_course().exercise(found.exercise)
    text = class_page(
        found.title,
        _members(viewer(request), rows, exercise),
        starters=starter_texts(exercise),
        notes=[f"{absent} of {len(rows)} students have not submitted."] if absent else [],
    )
    return HttpResponse(text, headers={"Content-Security-Policy": disclosure.REPORT_POLICY})


@page("instructors")
def export_scores(request: HttpRequest, slug: str | None = None) -> HttpResponse:
    if slug:
        chosen = [get_object_or_404(Assignment, slug=slug)]
    else:
        chosen = list(Assignment.objects.order_by("practice", "pk"))
    return csv_download(f"{slug or 'gradebook'}.csv", gradebook.gradebook_csv(chosen))


@page("instructors", BOTH)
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


@page("instructors", WRITE)
def regrade_submission(request: HttpRequest, id: UUID) -> HttpResponse:
    _regrade(request, Submission.objects.filter(pk=get_object_or_404(Submission, pk=id).pk))
    return redirect("submission", id)


def _regrade(request: HttpRequest, submissions: QuerySet[Submission]) -> None:
    count = regrade(submissions)
    messages.success(request, f"{count} submission{'s' * (count != 1)} will be graded again.")


def _members(
    instructor: User, rows: list[gradebook.GradebookRow], exercise: Exercise
) -> Iterator[Member]:
    """Yield each student who has submitted, with the result of the submission that counts."""
    wanted = wanted_by(exercise)
    for row in rows:
        student, standing = row.student, row.standings[0]
        name = student.name or student.username
        counted = standing.submission and Submission.objects.get(pk=standing.submission)
        if counted and (result := disclosure.result_for(instructor, counted)):
            link = reverse("submission", args=[counted.pk])
            note = f"{standing.pending} more to be graded" if standing.pending else ""
            read = read_files(counted, wanted)
            source = "" if isinstance(read, Finding) else "\n".join(read.files.values())
            yield Member(name, result, source, student.username, link, note)
        elif standing.attempts:
            unscored = {"status": "error", "error": "It has not been graded yet."}
            link = reverse("student", args=[student.pk])
            yield Member(name, unscored, id=student.username, link=link)
