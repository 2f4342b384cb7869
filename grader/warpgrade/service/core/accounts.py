"""Accounts, API tokens and one-time sign-in links. There are no passwords."""

import hashlib
import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib import auth
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.models import Role, SignInLink, Token, User
from warpgrade.service.core.models.accounts import caseless

LINK_LIFETIME = timedelta(days=7)
MAX_USERNAME_CHARACTERS = 254
MAX_OWN_TOKENS = 10
LTI_PREFIX = "lti-"


def public_url(path: str) -> str:
    return f"{settings.WARPGRADE.public_url}{path}"


def find(name: str) -> User | None:
    """The account with this username, or else the student with this address, in any case."""
    if not name.isprintable():
        return None
    named = list(User.objects.filter(caseless_username=caseless(name)))
    if not named and "@" in name:
        named = list(with_address(name).filter(role=Role.STUDENT))
        return named[0] if len(named) == 1 else None
    exact = [user for user in named if user.username == User.normalize_username(name.strip())]
    if len(named) > 1 and not exact:
        both = " and ".join(sorted(f'"{user}"' for user in named))
        raise Refusal("conflict", f"{both} differ only by case. Spell one of them exactly.")
    return next(iter(exact or named), None)


def with_address(email: str) -> QuerySet[User]:
    """Accounts from LTI are left out, since some platforms let people choose their address."""
    found = User.objects.filter(email__iexact=email.strip())
    return found.exclude(username__startswith=LTI_PREFIX)


def get_or_create(
    username: str, role: str = Role.STUDENT, *, name: str = "", email: str = ""
) -> User:
    username = checked_username(username)
    defaults = {"role": role, "name": name, "email": email, "password": "!"}
    user = find(username) or User.objects.get_or_create(username=username, defaults=defaults)[0]
    if user.role != role:
        raise Refusal("conflict", f'The account "{user}" exists, and its role is not {role}.')
    return user


def checked_username(username: str) -> str:
    username = User.normalize_username(username.strip())
    if not (0 < len(username) <= MAX_USERNAME_CHARACTERS and username.isprintable()):
        raise Refusal(
            "invalid", f"A username has 1 to {MAX_USERNAME_CHARACTERS} printable characters."
        )
    return username


def issue_token(user: User, label: str = "", **limits: object) -> tuple[Token, str]:
    """Create a token, and return it with its secret. Only the secret's hash is stored."""
    secret = f"wg_{secrets.token_urlsafe(32)}"
    return Token.objects.create(user=user, label=label, digest=_digest(secret), **limits), secret


def issue_own_token(user: User, label: str) -> tuple[Token, str]:
    if user.tokens.filter(revoked_at=None).count() >= MAX_OWN_TOKENS:
        raise Refusal("conflict", f"You have {MAX_OWN_TOKENS} tokens. Revoke one first.")
    return issue_token(user, label)


def revoke_token(token: Token) -> None:
    Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now())


def user_for_token(secret: str) -> User | None:
    valid = Token.objects.filter(digest=_digest(secret), revoked_at=None, user__is_active=True)
    if token := valid.select_related("user").first():
        token.user.token = token
        return token.user
    return None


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
