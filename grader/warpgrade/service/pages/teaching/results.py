"""The staff's views of a whole class: the gradebook, the class page, and downloads."""

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from warpgrade.service.core import archives, class_pages, disclosure, gradebook
from warpgrade.service.core.models import Assignment
from warpgrade.service.pages.access import page, viewer
from warpgrade.service.pages.teaching.listing import csv_download, paginate, sections, students


@page("staff")
def show_gradebook(request: HttpRequest) -> HttpResponse:
    graded = list(Assignment.objects.filter(practice=False))
    listed = paginate(request, students(request))
    context = {
        "assignments": graded,
        "listed": listed,
        "rows": gradebook.gradebook_rows(graded, list(listed)),
        "sections": sections(request),
    }
    return render(request, "pages/teaching/gradebook.html", context)


@page("staff")
def export_gradebook(request: HttpRequest) -> HttpResponse:
    chosen = list(Assignment.objects.order_by("practice", "pk"))
    return csv_download("gradebook.csv", gradebook.gradebook_csv(chosen, students(request)))


@page("staff")
def export_scores(request: HttpRequest, slug: str) -> HttpResponse:
    found = get_object_or_404(Assignment, slug=slug)
    return csv_download(f"{slug}.csv", gradebook.scores_csv(found, students(request)))


@page("staff")
def export_submissions(request: HttpRequest, slug: str) -> FileResponse:
    found, every = get_object_or_404(Assignment, slug=slug), request.GET.get("attempts") == "all"
    file = archives.submissions_zip(found, students(request), every=every)
    return FileResponse(file, as_attachment=True, filename=f"{slug}.zip")


@page("staff")
def class_report(request: HttpRequest, slug: str) -> HttpResponse:
    found = get_object_or_404(Assignment, slug=slug)
    if html := class_pages.page_for(found, viewer(request)):
        return HttpResponse(html, headers={"Content-Security-Policy": disclosure.REPORT_POLICY})
    return render(request, "pages/teaching/class_wait.html", {"assignment": found}, status=202)
