"""Instructors' pages for an assessment: opening it, extra time, retakes and certificates."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from warpgrade.service.assessments import certificates, exams, records, sittings
from warpgrade.service.assessments.models import Allowance, Exam, Sitting
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.models import Basis
from warpgrade.service.pages.access import BOTH, WRITE, page
from warpgrade.service.pages.course import find_exam
from warpgrade.service.pages.teaching.forms import ExtraTimeForm
from warpgrade.service.pages.teaching.listing import csv_download, paginate, sections, students


@page("instructors", BOTH)
def assessment(request: HttpRequest, name: str) -> HttpResponse:
    exam = find_exam(name)
    if request.method != "POST":
        return _show(request, exam, ExtraTimeForm())
    action, basis = request.POST.get("action"), request.POST.get("basis", "")
    if action == "open" and basis in Basis.values:
        exams.open_exam(name, basis)
        messages.success(request, "Students can start it now.")
    elif action == "close":
        exams.close_exam(exam)
        messages.success(request, "Nobody more can start it.")
    elif (form := ExtraTimeForm(request.POST)).is_valid():
        student, minutes = form.cleaned_data["student"], form.cleaned_data["minutes"]
        sittings.give_extra_time(exam, student, minutes)
        messages.success(request, f"{student} has {minutes} extra minutes.")
    else:
        return _show(request, exam, form)
    return redirect("teach-assessment", name)


@page("instructors", WRITE)
def sitting(request: HttpRequest, id: int) -> HttpResponse:
    found = get_object_or_404(Sitting, pk=id)
    match request.POST.get("action"):
        case "retake":
            sittings.allow_retake(found.exam, found.student)
            messages.success(request, f"{found.student} may sit it again, while it is open.")
        case "revoke":
            certificates.revoke(found)
            messages.success(request, f"The certificate of {found.student} is revoked.")
        case "reissue":
            certificates.reissue(found)
            messages.success(request, f"{found.student} has a new certificate.")
        case _:
            raise Refusal("invalid", "The form did not say what to do.")
    return redirect("teach-assessment", found.exam_id)


@page("instructors")
def export(request: HttpRequest, name: str) -> HttpResponse:
    return csv_download("sittings.csv", records.sittings_csv(find_exam(name), students(request)))


def _show(request: HttpRequest, exam: Exam, form: ExtraTimeForm) -> HttpResponse:
    found = exam.sittings.filter(student__in=students(request)).select_related("student", "exam")
    listed = paginate(request, found.order_by("student__username", "number"))
    allowances = Allowance.objects.filter(exam=exam).select_related("student")
    context = {
        "exam": exam,
        "bases": Basis.choices,
        "problems": exam.problems.filter(current=True).select_related("assignment"),
        "listed": listed,
        "outcomes": [sittings.outcome_of(each) for each in listed],
        "allowances": {each.student_id: each for each in allowances.order_by("student__username")},
        "form": form,
        "sections": sections(request),
    }
    status = 422 if form.is_bound else 200
    return render(request, "pages/teaching/assessment.html", context, status=status)
