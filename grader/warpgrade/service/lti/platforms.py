"""Talking to a course platform: its registration, HTTP calls to it, and its OpenID Connect login.

A login has two steps. `begin_login` sends the browser to the platform, and `verify_launch` checks
the signed token that the browser brings back.
"""

import hashlib
import secrets
from collections.abc import Mapping
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

import requests
from django.core import signing
from django.http import HttpRequest
from django.utils import timezone
from pylti1p3.contrib.django.message_launch import DjangoMessageLaunch
from pylti1p3.exception import LtiException
from pylti1p3.registration import Registration

from warpgrade.service.core.errors import Refusal
from warpgrade.service.keys.models import SigningKey
from warpgrade.service.lti.models import Platform, SpentNonce

TIMEOUT_SECONDS = 20
LOGIN_LIFETIME = timedelta(minutes=10)
CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
_SALT = "lti.nonce"


class PlatformSession(requests.Session):
    """Adds the timeout that the LTI library omits. Refuses redirects, which could leak a token."""

    def request(self, *arguments: Any, **options: Any) -> requests.Response:
        options |= {"timeout": TIMEOUT_SECONDS, "allow_redirects": False}
        if "Authorization" in (options.get("headers") or {}):
            # With no `auth`, requests replaces the access token with a password from `.netrc`.
            options["auth"] = lambda unchanged: unchanged
        response = super().request(*arguments, **options)
        if response.is_redirect:
            raise requests.HTTPError(f"{response.url} redirects, and no redirect is followed")
        return response


def tool_key() -> SigningKey:
    return SigningKey.of("lti")


def registration_of(platform: Platform) -> Registration:
    key = tool_key()
    return (
        Registration()
        .set_issuer(platform.issuer)
        .set_client_id(platform.client_id)
        .set_key_set_url(platform.keys_url)
        .set_auth_token_url(platform.token_url)
        .set_tool_private_key(key.private_pem)
        .set_tool_public_key(key.public_pem)
    )


def begin_login(parameters: Mapping[str, Any], launch_url: str) -> tuple[str, str]:
    """Return the address to send the browser to, and the state that it will come back with."""
    platform = _find_platform(parameters.get("iss", ""), parameters.get("client_id", ""))
    if not parameters.get("login_hint"):
        raise Refusal("invalid", "The platform sent no login_hint.")
    state = secrets.token_hex(16)
    query = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": launch_url,
        "state": state,
        # Signed rather than stored, so that an anonymous caller causes no database write.
        "nonce": signing.dumps([platform.pk, state], salt=_SALT),
        **{key: parameters[key] for key in ("login_hint", "lti_message_hint") if key in parameters},
    }
    separator = "&" if "?" in platform.login_url else "?"
    return f"{platform.login_url}{separator}{urlencode(query)}", state


def verify_launch(request: HttpRequest) -> tuple[Platform, dict[str, Any]]:
    """Check a launch, and return its platform and claims. A launch is accepted only once."""
    launch = _Launch(request)
    try:
        claims = dict(launch.get_launch_data())
    except LtiException as error:
        raise Refusal("refused-launch", f"The launch was refused. {str(error)[:300]}") from error
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        # The library does not check the structure of the token or of the keyset.
        raise Refusal(
            "refused-launch", "The launch or the platform's keys are malformed."
        ) from error
    return launch.platform, claims


def _find_platform(issuer: str, client_id: str) -> Platform:
    found = []
    if (issuer + client_id).isprintable():
        named = {"client_id": client_id} if client_id else {}
        found = list(Platform.objects.filter(active=True, issuer=issuer, **named)[:2])
    if len(found) != 1:
        raise Refusal(
            "unknown-platform",
            f'No single platform is registered with the issuer "{issuer[:255]}" '
            f'and the client id "{client_id[:255]}".',
        )
    return found[0]


class _Launch(DjangoMessageLaunch):
    """The library's checks of a launch, plus one that its nonce has not been used before."""

    platform: Platform

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request, None, requests_session=PlatformSession())
        self._state = request.POST.get("state")
        # `iat` is not checked, since a platform's clock may be a little ahead.
        self.set_jwt_verify_options({"verify_aud": False, "verify_iat": False, "require": ["exp"]})

    def validate_state(self) -> "_Launch":
        """The state is inside the signed nonce, so `validate_nonce` checks it."""
        return self

    def validate_nonce(self) -> "_Launch":
        try:
            platform, state = signing.loads(self._nonce, salt=_SALT, max_age=LOGIN_LIFETIME)
        except signing.BadSignature as error:
            raise LtiException("It has expired, or did not begin here.") from error
        if state != self._state:
            raise LtiException("Its state is that of another launch.")
        if not (found := Platform.objects.filter(pk=platform, active=True).first()):
            raise LtiException("Its platform is no longer registered.")
        self.platform = found
        return self

    def validate_registration(self) -> "_Launch":
        claims, client = self._get_jwt_body(), self.platform.client_id
        audience = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
        for_us = client in audience and claims.get("azp", client) == client
        if self.get_iss() != self.platform.issuer or not for_us:
            raise LtiException("It is from another issuer, or for another tool.")
        self._registration = registration_of(self.platform)
        return self

    def validate_deployment(self) -> "_Launch":
        if (deployment := self._get_deployment_id()) not in self.platform.deployment_ids.split():
            raise LtiException(f'The deployment id "{deployment}" is not registered.')
        return self

    def save_launch_data(self) -> "_Launch":
        SpentNonce.objects.filter(spent_at__lt=timezone.now() - 2 * LOGIN_LIFETIME).delete()
        digest = hashlib.sha256(self._nonce.encode()).hexdigest()
        if not SpentNonce.objects.get_or_create(digest=digest)[1]:
            raise LtiException("It has been used before.")
        return self

    @property
    def _nonce(self) -> str:
        return str(self._get_jwt_body().get("nonce"))
