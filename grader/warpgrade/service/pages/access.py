"""Access control for pages, the error page, and the Content-Security-Policy."""

import functools
import logging
from collections.abc import Callable
from typing import Any, Literal

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from warpgrade.errors import ExerciseError
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.models import User
from warpgrade.service.core.uploads import refuse_second_file

View = Callable[..., HttpResponseBase]
Handler = Callable[[HttpRequest], HttpResponse]
Audience = Literal["anyone", "members", "staff", "instructors"]
READ, WRITE, BOTH = ("GET", "HEAD"), ("POST",), ("GET", "HEAD", "POST")
PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
# The LTI pages are framed by a course platform, and post to it. The admin pages are Django's own.
_EXEMPT = ("/lti/", "/admin/")

log = logging.getLogger(__name__)


def page(audience: Audience, methods: tuple[str, ...] = READ) -> Callable[[View], View]:
    """Restrict a view to an audience and to HTTP methods, and show its errors as a page."""

    def decorate(view: View) -> View:
        @functools.wraps(view)
        def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            try:
                if audience != "anyone" and not request.user.is_authenticated:
                    if "code" not in request.POST:
                        return redirect("sign-in")
                    raise Refusal("forbidden", "You have been signed out. Sign in again.")
                if audience == "instructors" and not viewer(request).is_instructor:
                    raise Refusal("forbidden", "This page is for instructors.")
                if audience == "staff" and not viewer(request).teaches:
                    raise Refusal("forbidden", "This page is for the course's staff.")
                refuse_second_file(request)
                # PostgreSQL rejects a query that has a NUL in it.
                if any("\0" in str(each) for each in (*arguments.values(), *request.GET.values())):
                    raise Http404
                return view(request, **arguments)
            except Http404:
                return refused(request, Refusal("not-found", "There is no such page, or not now."))
            except ExerciseError as error:
                log.warning("A page cannot be shown: %s", error)
                told = isinstance(request.user, User) and request.user.teaches
                reason = str(error) if told else "The course cannot be read just now."
                return refused(request, Refusal("unavailable", reason))
            except Refusal as refusal:
                return refused(request, refusal)

        return never_cache(require_http_methods(methods)(guarded))

    return decorate


def viewer(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user


def refused(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    """Render the error page. It includes any code from the editor, so that no work is lost."""
    context = {"reason": str(refusal), "code": request.POST.get("code", "")}
    return render(request, "pages/refused.html", context, status=refusal.status)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """The view for a failed CSRF check, which an LTI launch in another tab is enough to cause."""
    advice = "This form is out of date, or cookies are off. Load its page again."
    return refused(request, Refusal("forbidden", advice))


def content_security_policy(get_response: Handler) -> Handler:

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if not request.path.startswith(_EXEMPT):
            response.setdefault("Content-Security-Policy", PAGE_POLICY)
        return response

    return middleware
