from django.utils import timezone

from tests.service.harness.routes import Route
from warpgrade.service.assessments.models import Certificate, Exam, Sitting
from warpgrade.service.core import accounts


def _assignment(world):
    return [world.assignment.slug]


def _submission(world):
    return [world.submission.pk]


def adas_sitting(world):
    exam, _ = Exam.objects.get_or_create(id="final", title="Final", pass_mark=50, is_open=True)
    terms = {"pass_mark": 50, "started_at": timezone.now()}
    return Sitting.objects.get_or_create(exam=exam, student=world.ada, number=1, defaults=terms)[0]


def _exam(world):
    return [adas_sitting(world).exam_id]


def adas_certificate(world):
    """Its link is all that guards it, so it bears a name that anyone may see."""
    return [
        Certificate.objects.create(sitting=adas_sitting(world), holder="A", speed="modelled").pk
    ]


ROUTES = {
    "home": Route("student"),
    "assignment": Route("student", _assignment),
    "figure": Route("student", lambda world: [world.assignment.slug, "hidden_tests.py"]),
    "leaderboard": Route("student", _assignment),
    "submission": Route("owner", _submission),
    "submission-status": Route("owner", _submission),
    "submission-report": Route("owner", _submission),
    "submission-source": Route("owner", _submission),
    "assessment": Route("student", _exam),
    "account": Route("student"),
    "new-token": Route("student"),
    "revoke-token": Route("owner", lambda world: [accounts.issue_token(world.ada)[0].pk]),
    "verify": Route("anyone"),
    "credential-key": Route("anyone"),
    "certificate": Route("anyone", adas_certificate),
    "credential": Route("anyone", adas_certificate),
    "teaching": Route("staff"),
    "new-assignment": Route("instructor"),
    "teach-assignment": Route("staff", _assignment),
    "extend": Route("instructor", _assignment),
    "class-page": Route("staff", _assignment),
    "export-assignment": Route("staff", _assignment),
    "export-submissions": Route("staff", _assignment),
    "mark": Route("staff", lambda world: [world.assignment.slug, world.ada.pk], about_ada=True),
    "request-regrade": Route("owner", _submission),
    "regrade-requests": Route("staff"),
    "slip-days": Route("instructor"),
    "gradebook": Route("staff"),
    "regrade-assignment": Route("instructor", _assignment),
    "regrade-submission": Route("staff", _submission, about_ada=True),
    "export-gradebook": Route("staff"),
    "held": Route("staff"),
    "roster": Route("staff"),
    "roster-links": Route("instructor"),
    "student": Route("staff", lambda world: [world.ada.pk], about_ada=True),
    "export-student": Route("instructor", lambda world: [world.ada.pk]),
    "delete-student": Route("instructor", lambda world: [world.ada.pk]),
    "export-sittings": Route("instructor", _exam),
    "teach-assessment": Route("instructor", _exam),
    "sitting": Route("instructor", lambda world: [adas_sitting(world).pk]),
}
