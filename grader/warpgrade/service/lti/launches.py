"""Acting on a verified launch, which is of one of two types.

A resource link names a user, an assignment and a gradebook column. In deep linking, a teacher picks
an assignment, and the platform makes a link and a column for it.
"""

import hashlib
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.core import signing
from django.db import transaction
from django.db.models import Q, QuerySet
from pylti1p3.deep_link import DeepLink
from pylti1p3.deep_link_resource import DeepLinkResource
from pylti1p3.lineitem import LineItem
from pylti1p3.roles import DesignerRole, TeacherRole, TeachingAssistantRole

from warpgrade.service.core import accounts
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.models import Assignment, Edition, Role, User
from warpgrade.service.core.reach import assignments_for
from warpgrade.service.lti.column import RESULT_SCOPE, SCORE_SCOPE
from warpgrade.service.lti.models import GradeCell, Identity, Platform
from warpgrade.service.lti.passback import send_score
from warpgrade.service.lti.platforms import CLAIM, registration_of

ASSIGNMENT_PARAMETER = "assignment"
TICKET_LIFETIME = timedelta(hours=1)
_TICKET_SALT = "lti.ticket"
_GRADES_CLAIM = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
_ASSISTANT = ("#TeachingAssistant", "/TeachingAssistant")
_LINKING = "https://purl.imsglobal.org/spec/lti-dl/claim/"


@dataclass(frozen=True)
class Launch:
    platform: Platform
    claims: dict[str, Any]

    @property
    def message_type(self) -> str:
        return str(self.claims[f"{CLAIM}message_type"])

    @property
    def course(self) -> str:
        return _clean_text(self.section(f"{CLAIM}context").get("id"), 255)

    @property
    def is_staff(self) -> bool:
        kinds = (TeacherRole, TeachingAssistantRole, DesignerRole)
        return any(kind(self.claims).check() for kind in kinds)

    @property
    def role(self) -> Role:
        """Only staff of a trusted course are staff here, since they see everyone."""
        if not (self.is_staff and self.course in self.platform.instructor_courses.split()):
            return Role.STUDENT
        # Platforms send the role `Instructor` beside its sub-role.
        is_assistant = any(
            str(role).endswith(_ASSISTANT) for role in self.claims.get(f"{CLAIM}roles", ())
        )
        return Role.ASSISTANT if is_assistant else Role.INSTRUCTOR

    def section(self, claim: str) -> dict[str, Any]:
        found = self.claims.get(claim)
        return found if isinstance(found, dict) else {}


@transaction.atomic
def admit(launch: Launch) -> tuple[User, Assignment | None]:
    identity = _identity(launch)
    user = accounts.lock(identity.user_id)
    if not (user.is_active and user.is_person):
        raise Refusal("closed-account", "Your account here is closed. Ask your instructor.")
    slug = _clean_text(launch.section(f"{CLAIM}custom").get(ASSIGNMENT_PARAMETER), 100)
    if not slug:
        return user, None
    if not (assignment := assignments_for(user).filter(slug=slug).first()):
        raise Refusal("not-open", f'The assignment "{slug}" is not open, or does not exist.')
    if not launch.is_staff:
        _save_grade_cell(launch, identity, assignment)
    return user, assignment


def _identity(launch: Launch) -> Identity:
    subject = _clean_text(launch.claims["sub"], 255)
    if subject != str(launch.claims["sub"]):
        raise Refusal("invalid", "The platform's id for you is too long, or is not text.")
    key = {"platform": launch.platform, "subject": subject, "role": launch.role}
    # An earlier release made assistants instructors, and they keep those accounts.
    earlier = key | {"role": Role.INSTRUCTOR} if launch.role == Role.ASSISTANT else key
    if found := Identity.objects.filter(Q(**key) | Q(**earlier)).first():
        return found
    # Accounts are never matched by email address, since some platforms let people choose theirs.
    digest = hashlib.sha256(f"{launch.platform.pk} {launch.role} {subject}".encode()).hexdigest()
    name = _clean_text(launch.claims.get("name"), 200)
    email = _clean_text(launch.claims.get("email"), 254)
    username = accounts.LTI_PREFIX + digest[:20]
    user = accounts.get_or_create(username, launch.role, name=name, email=email)
    return Identity.objects.get_or_create(**key, defaults={"user": user})[0]


def _save_grade_cell(launch: Launch, identity: Identity, assignment: Assignment) -> None:
    grades = launch.section(_GRADES_CLAIM)
    line_item = _clean_text(grades.get("lineitem"), 2000)
    scopes = grades.get("scope") or ()
    if line_item.startswith(("https://", "http://")) and SCORE_SCOPE in scopes:
        values = {"assignment": assignment, "readable": RESULT_SCOPE in scopes}
        cell, _ = GradeCell.objects.update_or_create(
            identity=identity, line_item=line_item, defaults=values
        )
        # Send any score that was earned before this launch, or that could not be delivered.
        send_score.enqueue(cell=cell.pk)


def _clean_text(value: object, limit: int) -> str:
    """Reduce a claim to at most `limit` printable characters, which any database can store."""
    return "".join(filter(str.isprintable, "" if value is None else str(value)))[:limit]


def linkable_assignments() -> QuerySet[Assignment]:
    offered = Assignment.objects.filter(published=True, exercise__in=Edition.objects.values("pk"))
    return offered.order_by("practice", "id")


def ticket_for(launch: Launch) -> str:
    """Sign the details of a deep linking request, for the form to post back.

    A session would not do: the form is in the platform's frame, where cookies may be blocked.
    """
    if not launch.is_staff:
        raise Refusal("not-a-teacher", "Only a course's staff can add an assignment to it.")
    settings = launch.section(f"{_LINKING}deep_linking_settings")
    if not str(settings.get("deep_link_return_url")).startswith(("https://", "http://")):
        raise Refusal("invalid", "The platform gave no address to return to.")
    kept = {key: settings[key] for key in ("deep_link_return_url", "data") if key in settings}
    deployment = launch.claims[f"{CLAIM}deployment_id"]
    return signing.dumps([launch.platform.pk, deployment, kept], salt=_TICKET_SALT)


def deep_link_response(ticket: str, slug: str, launch_url: str) -> tuple[str, str]:
    """Return the platform's address and the signed token that the browser must post to it."""
    try:
        key, deployment, settings = signing.loads(
            ticket, salt=_TICKET_SALT, max_age=TICKET_LIFETIME
        )
        platform = Platform.objects.get(pk=key, active=True)
    except (signing.BadSignature, Platform.DoesNotExist) as error:
        raise Refusal(
            "expired", "This page has expired. Open it again from your course."
        ) from error
    if not (assignment := slug.isprintable() and linkable_assignments().filter(slug=slug).first()):
        raise Refusal("invalid", "Choose one of the assignments.")
    points = Edition.objects.get(pk=assignment.exercise).max_score
    resource = (
        DeepLinkResource()
        .set_title(assignment.title)
        .set_url(launch_url)
        .set_custom_params({ASSIGNMENT_PARAMETER: assignment.slug})
        .set_lineitem(LineItem().set_score_maximum(points).set_label(assignment.title))
    )
    link = DeepLink(registration_of(platform), deployment, settings)
    message: dict[str, Any] = link.get_message_jwt([resource])
    if "data" not in settings:
        del message[f"{_LINKING}data"]
    # The pages cannot be framed, so ask for a window of their own.
    message[f"{_LINKING}content_items"][0]["window"] = {"targetName": "_blank"}
    return settings["deep_link_return_url"], link.encode_jwt(message)
