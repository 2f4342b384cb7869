"""What is kept about a student who came from a course platform, for their export."""

from django.dispatch import receiver

from warpgrade.service.core import signals
from warpgrade.service.core.models import User
from warpgrade.service.lti.models import GradeCell, Identity


@receiver(signals.exporting)
def _export(student: User, **_: object) -> dict[str, object]:
    identities = Identity.objects.filter(user=student)
    cells = GradeCell.objects.filter(identity__user=student)
    return {
        "lti_identities": list(identities.values("platform__name", "subject", "role")),
        "lti_grades": list(cells.values("assignment__slug", "delivered", "kept", "stamped_at")),
    }
