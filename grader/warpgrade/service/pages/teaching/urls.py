"""The routes under `/teaching/`."""

from django.urls import include, path

from warpgrade.service.pages.teaching import (
    assessments,
    assignments,
    marking,
    person,
    results,
    roster,
)

_assignment = [
    path("", assignments.assignment, name="teach-assignment"),
    path("extensions/", assignments.extend, name="extend"),
    path("regrade/", assignments.regrade_assignment, name="regrade-assignment"),
    path("class/", results.class_report, name="class-page"),
    path("scores.csv", results.export_scores, name="export-assignment"),
    path("submissions.zip", results.export_submissions, name="export-submissions"),
    path("students/<int:id>/", marking.mark, name="mark"),
]

urlpatterns = [
    path("", assignments.overview, name="teaching"),
    path("slip-days/", assignments.slip_days, name="slip-days"),
    path("new-assignment/", assignments.new_assignment, name="new-assignment"),
    path("assignments/<slug:slug>/", include(_assignment)),
    path(
        "submissions/<uuid:id>/regrade/", assignments.regrade_submission, name="regrade-submission"
    ),
    path("gradebook/", results.show_gradebook, name="gradebook"),
    path("gradebook.csv", results.export_gradebook, name="export-gradebook"),
    path("held/", assignments.held, name="held"),
    path("requests/", marking.requests, name="regrade-requests"),
    path("students/", roster.roster, name="roster"),
    path("students/links/", roster.links, name="roster-links"),
    path("students/<int:id>/", person.person, name="student"),
    path("students/<int:id>/data.zip", person.export, name="export-student"),
    path("students/<int:id>/delete/", person.delete, name="delete-student"),
    path("assessments/<path:name>/sittings.csv", assessments.export, name="export-sittings"),
    path("assessments/<path:name>/", assessments.assessment, name="teach-assessment"),
    path("sittings/<int:id>/", assessments.sitting, name="sitting"),
]
