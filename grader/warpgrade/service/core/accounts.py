"""Accounts, API tokens and one-time sign-in links. There are no passwords."""

import hashlib
import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.models import Role, SignInLink, Token, User

LINK_LIFETIME = timedelta(days=7)
MAX_USERNAME_CHARACTERS = 254


def public_url(path: str) -> str:
    return f"{settings.WARPGRADE.public_url}{path}"


def get_or_create(
    username: str, role: str = Role.STUDENT, *, name: str = "", email: str = ""
) -> User:
    username = User.normalize_username(username.strip())
    if not (0 < len(username) <= MAX_USERNAME_CHARACTERS and username.isprintable()):
        raise Refusal(
            "invalid", f"A username has 1 to {MAX_USERNAME_CHARACTERS} printable characters."
        )
    user, _ = User.objects.get_or_create(
        username=username, defaults={"role": role, "name": name, "email": email, "password": "!"}
    )
    if user.role != role:
        raise Refusal("conflict", f'The account "{username}" exists, and is not a {role}.')
    return user


def issue_token(user: User, label: str = "") -> tuple[Token, str]:
    """Create a token, and return it with its secret. Only the secret's hash is stored."""
    secret = f"wg_{secrets.token_urlsafe(32)}"
    return Token.objects.create(user=user, label=label, digest=_digest(secret)), secret


def revoke_token(token: Token) -> None:
    Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now())


def user_for_token(secret: str) -> User | None:
    return User.objects.filter(
        is_active=True, tokens__digest=_digest(secret), tokens__revoked_at=None
    ).first()


def sign_in_link(user: User, lifetime: timedelta = LINK_LIFETIME) -> str:
    """Create a URL that signs the user in once."""
    if not user.is_person:
        raise Refusal("invalid", f"A {user.role} cannot sign in. Give it a token.")
    secret = secrets.token_urlsafe(32)
    SignInLink.objects.create(
        user=user, digest=_digest(secret), expires_at=timezone.now() + lifetime
    )
    return public_url(reverse("sign-in-link", args=[secret]))


def user_for_link(secret: str) -> User | None:
    links = SignInLink.objects.filter(digest=_digest(secret), expires_at__gt=timezone.now())
    link = links.select_related("user").first()
    return link.user if link and link.user.is_active and link.user.is_person else None


def redeem_link(secret: str) -> User | None:
    """Use up a sign-in link, and return its user. Returns None if the link is not valid."""
    user = user_for_link(secret)
    deleted, _ = SignInLink.objects.filter(digest=_digest(secret)).delete()
    return user if deleted else None


def lock(user_id: int) -> User:
    """Lock the user's row for the transaction, so that their submissions and scores take turns."""
    return User.objects.select_for_update(no_key=True).get(pk=user_id)


def _digest(secret: str) -> str:
    # The secrets are 256 random bits, so a slow or salted hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def sign_in(request: HttpRequest, user: User) -> None:
    auth.login(request, user, "django.contrib.auth.backends.ModelBackend")
