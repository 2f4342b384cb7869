"""A certificate as an Open Badges 3.0 credential, secured as a JSON Web Token."""

import hashlib
import secrets
import uuid
from typing import Any
from urllib.parse import urlsplit

import jwt
from django.urls import reverse

from warpgrade.service.assessments.models import Certificate
from warpgrade.service.core.accounts import public_url
from warpgrade.service.core.refusals import Refusal
from warpgrade.service.keys.models import SigningKey

ALGORITHM = "RS256"
CONTEXTS = (
    "https://www.w3.org/ns/credentials/v2",
    "https://purl.imsglobal.org/spec/ob/v3p0/context-3.0.3.json",
)
_NOT_OURS = "It has been altered, or it was not signed with this server's key."


def signing_key() -> SigningKey:
    return SigningKey.of("credentials")


def key_url() -> str:
    return public_url(reverse("credential-key"))


def link_to(certificate: Certificate) -> str:
    return public_url(reverse("certificate", args=[certificate.pk]))


def credential_of(certificate: Certificate) -> str:
    """Signed once. The worker that issued the certificate did not know the server's address."""
    if not certificate.credential:
        key, header = signing_key().private_pem, {"kid": key_url()}
        token = jwt.encode(_claims(certificate), key, ALGORITHM, header)
        Certificate.objects.filter(pk=certificate.pk, credential="").update(credential=token)
        certificate.refresh_from_db()
    return certificate.credential


def verify(text: str) -> Certificate:
    """Raises `Refusal`. Only this server's key is tried, whichever the header names or holds."""
    token = "".join(text.split())
    if token.count(".") != 2 or not (token.isascii() and token.isprintable()):
        raise Refusal("invalid", "This is not a credential. One is three parts joined by dots.")
    try:
        # The servers' clocks may differ, and none of them signs for the future.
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
    """The address is hashed: a wallet can match it to its user, and a reader cannot see it."""
    name = {"identityType": "name", "hashed": False, "identityHash": certificate.holder}
    found: list[dict[str, object]] = [name]
    if certificate.email:
        salt = secrets.token_hex(16)
        digest = hashlib.sha256(f"{certificate.email}{salt}".encode()).hexdigest()
        hashed = {"hashed": True, "identityHash": f"sha256${digest}", "salt": salt}
        found.append({"identityType": "emailAddress", **hashed})
    return [{"type": "IdentityObject", **each} for each in found]
