"""Deleting a student, with all that is kept about them."""

from django.contrib.admin.models import LogEntry
from django.db import transaction

from warpgrade.service.core import accounts, signals, webhooks
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.grading import grade_submission
from warpgrade.service.core.models import ClassPage, Job, Role, Submission, User


@transaction.atomic
def erase(student: User) -> None:
    student = accounts.lock(student.pk)
    if student.role not in (Role.STUDENT, Role.ASSISTANT):
        raise Refusal("conflict", "Only a student or an assistant can be deleted.")
    if Submission.objects.filter(sender=student).exclude(student=student).exists():
        raise Refusal("conflict", f"{student} has submitted for others. Turn the account off.")
    signals.erasing.send(User, student=student)
    own = [str(key) for key in student.submissions.values_list("pk", flat=True)]
    Job.objects.filter(name=grade_submission.name, arguments__submission__in=own).delete()
    webhooks.forget(student)
    # These quote names and code. The class pages are made again when they are next opened.
    ClassPage.objects.all().delete()
    about = {"content_type__model": User._meta.model_name, "object_id": str(student.pk)}
    LogEntry.objects.filter(**about).delete()
    LogEntry.objects.filter(object_repr__startswith=f"{student} on ").delete()
    student.submissions.all().delete()
    student.delete()
