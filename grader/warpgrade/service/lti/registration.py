"""A platform as the LTI library wants it, and the HTTP session that calls it."""

from typing import Any

import requests
from pylti1p3.registration import Registration

from warpgrade.service.keys.models import SigningKey
from warpgrade.service.lti.models import Platform

TIMEOUT_SECONDS = 20


class PlatformSession(requests.Session):
    """The library sets no timeout. A redirect could carry a token to another host."""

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
