"""Which students and assignments an account reaches. Start every look-up of one from these."""

from django.db.models import Q, QuerySet
from django.utils import timezone

from warpgrade.service.core import accounts
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.models import Assignment, Membership, Role, User


def assignments_for(user: User) -> QuerySet[Assignment]:
    if user.teaches:
        return Assignment.objects.all()
    opened = Q(opens_at=None) | Q(opens_at__lte=timezone.now())
    found = Assignment.objects.filter(opened, published=True)
    limit = user.token.assignment_ids if user.token else None
    return found if limit is None else found.filter(pk__in=limit)


def students_for(user: User) -> QuerySet[User]:
    everyone = User.objects.filter(role=Role.STUDENT)
    if user.role == Role.ASSISTANT and (sections := user.sections):
        return everyone.filter(in_sections(sections))
    if user.role == Role.PLATFORM and user.token and user.token.limits_students:
        named = Q(pk__in=user.token.student_ids or [])
        return everyone.filter(named | in_sections(user.token.sections or []))
    return everyone if user.teaches or user.role == Role.PLATFORM else everyone.filter(pk=user.pk)


def in_sections(sections: list[str]) -> Q:
    return Q(pk__in=Membership.objects.filter(section__in=sections).values("user"))


def student_named(viewer: User, name: str) -> User:
    found = accounts.find(name)
    if found and students_for(viewer).contains(found):
        return found
    raise Refusal("not-found", f'Your roster has no student "{name}".')
