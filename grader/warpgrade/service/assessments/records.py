"""Sittings as records: an exam's results as CSV, and exporting and deleting a student's."""

from django.db.models import QuerySet
from django.dispatch import receiver

from warpgrade.gradebook.csv_file import write_csv
from warpgrade.service.assessments.certificates import link_to
from warpgrade.service.assessments.models import Allowance, Certificate, Exam
from warpgrade.service.assessments.sittings import outcome_of
from warpgrade.service.core import signals
from warpgrade.service.core.models import User


def sittings_csv(exam: Exam, students: QuerySet[User]) -> str:
    table: list[list[str | float]] = [
        ["username", "name", "sitting", "started_at", "score", "points", "state", "certificate"]
    ]
    found = exam.sittings.filter(student__in=students).select_related("student", "exam")
    for each in found.order_by("student__username", "number"):
        outcome = outcome_of(each)
        link = link_to(outcome.certificate) if outcome.certificate else ""
        who = (each.student.username, each.student.name)
        when = each.started_at.isoformat(timespec="seconds")
        table.append([*who, each.number, when, outcome.score, outcome.points, outcome.state, link])
    return write_csv(table)


@receiver(signals.exporting)
def _export(student: User, **_: object) -> dict[str, object]:
    certificates = Certificate.objects.filter(sitting__student=student)
    allowances = Allowance.objects.filter(student=student)
    return {
        "sittings": list(student.sittings.values("exam", "number", "started_at", "ends_at")),
        "allowances": list(allowances.values("exam", "extra_minutes", "sittings")),
        "certificates": list(certificates.values()),
    }


@receiver(signals.erasing)
def _erase(student: User, **_: object) -> None:
    Certificate.objects.filter(sitting__student=student).delete()
    student.sittings.all().delete()
