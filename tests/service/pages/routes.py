from django.utils import timezone

from tests.service.harness.routes import Route
from warpgrade.service.assessments.models import Certificate, Exam, Sitting
from warpgrade.service.core import accounts


def _assignment(world):
    return [world.assignment.slug]


def _submission(world):
    return [world.submission.pk]


def _sitting(world):
    exam, _ = Exam.objects.get_or_create(id="final", title="Final", pass_mark=50, is_open=True)
    terms = {"pass_mark": 50, "started_at": timezone.now()}
    return Sitting.objects.get_or_create(exam=exam, student=world.ada, number=1, defaults=terms)[0]


def _exam(world):
    return [_sitting(world).exam_id]


def _certificate(world):
    """Its link is all that guards it, so it bears a name that anyone may see."""
    return [Certificate.objects.create(sitting=_sitting(world), holder="A", speed="modelled").pk]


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
    "certificate": Route("anyone", _certificate),
    "credential": Route("anyone", _certificate),
    "teaching": Route("instructor"),
    "new-assignment": Route("instructor"),
    "teach-assignment": Route("instructor", _assignment),
    "extend": Route("instructor", _assignment),
    "class-page": Route("instructor", _assignment),
    "export-assignment": Route("instructor", _assignment),
    "regrade-assignment": Route("instructor", _assignment),
    "regrade-submission": Route("instructor", _submission),
    "export-gradebook": Route("instructor"),
    "held": Route("instructor"),
    "roster": Route("instructor"),
    "roster-links": Route("instructor"),
    "student": Route("instructor", lambda world: [world.ada.pk]),
    "export-sittings": Route("instructor", _exam),
    "teach-assessment": Route("instructor", _exam),
    "sitting": Route("instructor", lambda world: [_sitting(world).pk]),
}
