"""Issuing, revoking, signing and verifying certificates.

A certificate is issued as soon as a sitting reaches its pass mark. Its credential is an Open Badges
3.0 document, signed as a JSON Web Token.
"""

import hashlib
import secrets
import uuid
from typing import Any
from urllib.parse import urlsplit

import jwt
from django.db import transaction
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from warpgrade.service.assessments.models import Certificate, Sitting
from warpgrade.service.assessments.sittings import Outcome, outcome_of
from warpgrade.service.core import accounts, signals
from warpgrade.service.core.accounts import public_url
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.models import Assignment, User
from warpgrade.service.keys.models import SigningKey
from warpgrade.text import counted

ALGORITHM = "RS256"
CONTEXTS = (
    "https://www.w3.org/ns/credentials/v2",
    "https://purl.imsglobal.org/spec/ob/v3p0/context-3.0.3.json",
)
_NOT_OURS = "It has been altered, or it was not signed with this server's key."


@receiver(signals.standing_changed)
def _issue_if_passed(assignment: Assignment, student: User, **_: object) -> None:
    """Issue only once for each sitting, so that a later score never undoes a revocation."""
    for sitting in student.sittings.filter(problems__assignment=assignment, certificates=None):
        if (outcome := outcome_of(sitting)).reaches_pass_mark:
            _issue(outcome, student)


@transaction.atomic
def revoke(sitting: Sitting) -> None:
    accounts.lock(sitting.student_id)
    sitting.certificates.filter(revoked_at=None).update(revoked_at=timezone.now())


@transaction.atomic
def reissue(sitting: Sitting) -> Certificate:
    """Replace a revoked certificate. The new one has the student's current name and a new link."""
    student, outcome = accounts.lock(sitting.student_id), outcome_of(sitting)
    if outcome.certificate and not outcome.certificate.revoked_at:
        return outcome.certificate
    if not outcome.reaches_pass_mark:
        raise Refusal("conflict", f"The scores of {student} do not reach the pass mark.")
    return _issue(outcome, student)


def _issue(outcome: Outcome, student: User) -> Certificate:
    sitting, count = outcome.sitting, len(outcome.marks)
    bases = {mark.basis for mark in outcome.marks if mark.basis} or {sitting.exam.basis}
    return Certificate.objects.create(
        sitting=sitting,
        holder=student.name or student.username,
        email=student.email,
        title=sitting.exam.title,
        course=sitting.exam.course,
        # The time limit is left out, since it would reveal who was given extra time.
        criteria=(
            f"Earned at least {sitting.pass_mark:g}% of the points for "
            f"{counted(count, 'GPU programming problem')}, graded by hidden tests, "
            f"in {'a timed' if sitting.exam.minutes else 'an untimed'} assessment."
        ),
        speed=bases.pop() if len(bases) == 1 else Certificate.Speed.BOTH,
    )


def signing_key() -> SigningKey:
    return SigningKey.of("credentials")


def key_url() -> str:
    return public_url(reverse("credential-key"))


def link_to(certificate: Certificate) -> str:
    return public_url(reverse("certificate", args=[certificate.pk]))


def credential_of(certificate: Certificate) -> str:
    """Signed on first use and stored, since the worker that issues it lacks the public URL."""
    if not certificate.credential:
        key, header = signing_key().private_pem, {"kid": key_url()}
        token = jwt.encode(_claims(certificate), key, ALGORITHM, header)
        Certificate.objects.filter(pk=certificate.pk, credential="").update(credential=token)
        certificate.refresh_from_db()
    return certificate.credential


def verify(text: str) -> Certificate:
    """Return the certificate that a credential belongs to, or raise `Refusal`.

    Only this server's key is tried. A key that the token's header names or contains is ignored.
    """
    token = "".join(text.split())
    if token.count(".") != 2 or not (token.isascii() and token.isprintable()):
        raise Refusal("invalid", "This is not a credential. One is three parts joined by dots.")
    try:
        # `nbf` is not checked: servers' clocks may differ, and no credential is post-dated.
        claims = jwt.decode(token, signing_key().public_pem, [ALGORITHM], {"verify_nbf": False})
    except (jwt.InvalidTokenError, RecursionError):
        raise Refusal("invalid", _NOT_OURS) from None
    key = uuid.UUID(claims["sub"])
    # Base64 has spare bits, so the signature alone would let some altered texts through.
    certificate = Certificate.objects.filter(pk=key, credential=token).first()
    if certificate is None:
        raise Refusal("invalid", "It has been altered, or this server has no record of it.")
    if certificate.revoked_at:
        raise Refusal("revoked", f"It was revoked on {certificate.revoked_at:%Y-%m-%d (%Z)}.")
    return certificate


def _claims(certificate: Certificate) -> dict[str, Any]:
    issued = certificate.issued_at.replace(microsecond=0)
    issuer, link, subject = public_url("/"), link_to(certificate), certificate.pk.urn
    course = certificate.course or urlsplit(issuer).netloc
    return {
        "@context": CONTEXTS,
        "id": link,
        "type": ["VerifiableCredential", "OpenBadgeCredential"],
        "name": certificate.title,
        "issuer": {"id": issuer, "type": ["Profile"], "name": course, "url": issuer},
        "validFrom": f"{issued:%Y-%m-%dT%H:%M:%SZ}",
        "credentialSubject": {
            "id": subject,
            "type": ["AchievementSubject"],
            "identifier": _identities(certificate),
            "narrative": certificate.get_speed_display(),
            "achievement": {
                "id": public_url(reverse("assessment", args=[certificate.sitting.exam_id])),
                "type": ["Achievement"],
                "achievementType": "Certificate",
                "name": certificate.title,
                "description": f'The assessment "{certificate.title}" of {course}.',
                "criteria": {"narrative": certificate.criteria},
            },
        },
        "iss": issuer,
        "jti": link,
        "sub": subject,
        "nbf": int(issued.timestamp()),
    }


def _identities(certificate: Certificate) -> list[dict[str, object]]:
    """The holder's name, and their email address as a hash that a wallet can match."""
    name = {"identityType": "name", "hashed": False, "identityHash": certificate.holder}
    found: list[dict[str, object]] = [name]
    if certificate.email:
        salt = secrets.token_hex(16)
        digest = hashlib.sha256(f"{certificate.email}{salt}".encode()).hexdigest()
        hashed = {"hashed": True, "identityHash": f"sha256${digest}", "salt": salt}
        found.append({"identityType": "emailAddress", **hashed})
    return [{"type": "IdentityObject", **each} for each in found]
