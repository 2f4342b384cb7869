"""The LTI endpoints. They are exempt from CSRF checks, and rely on signatures instead."""

import functools
from collections.abc import Callable
from datetime import timedelta
from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from warpgrade.service.core import accounts
from warpgrade.service.core.errors import Refusal
from warpgrade.service.lti import launches, platforms

View = Callable[[HttpRequest], HttpResponse]
LINK_LIFETIME = timedelta(minutes=30)


def _lti_view(view: View) -> View:
    """Let a platform frame the view and post to it, and show a `Refusal` as a page."""

    @functools.wraps(view)
    def explained(request: HttpRequest) -> HttpResponse:
        try:
            return view(request)
        except Refusal as refusal:
            context = {"reason": str(refusal)}
            return render(request, "lti/refused.html", context, status=refusal.status)

    return csrf_exempt(xframe_options_exempt(never_cache(explained)))


def _launch_url() -> str:
    return accounts.public_url(reverse("lti-launch"))


@require_safe
def keys(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"keys": [platforms.tool_key().jwk]})


@require_http_methods(["GET", "POST"])
@_lti_view
def login(request: HttpRequest) -> HttpResponse:
    address, state = platforms.begin_login((request.POST or request.GET).dict(), _launch_url())
    response = redirect(address)
    secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(
        f"lti-{state}",
        "1",
        max_age=platforms.LOGIN_LIFETIME,
        path=reverse("lti-launch"),
        secure=secure,
        httponly=True,
        samesite="None" if secure else "Lax",
    )
    return response


@require_POST
@_lti_view
def launch(request: HttpRequest) -> HttpResponse:
    verified = launches.Launch(*platforms.verify_launch(request))
    if verified.message_type == "LtiDeepLinkingRequest":
        ticket, offered = launches.ticket_for(verified), launches.linkable_assignments()
        context = {"ticket": ticket, "assignments": offered, "launch": verified}
        return render(request, "lti/choose.html", context)
    if verified.message_type != "LtiResourceLinkRequest":
        raise Refusal("invalid", "Warpgrade takes only resource links and deep linking requests.")
    user, assignment = launches.admit(verified)
    page = reverse("assignment", args=[assignment.slug]) if assignment else reverse("home")
    began_here = f"lti-{request.POST['state']}" in request.COOKIES
    if began_here and request.headers.get("Sec-Fetch-Dest", "document") == "document":
        accounts.sign_in(request, user)
        return redirect(page)
    # In a frame, or with cookies blocked as Safari does, nothing shows that this browser began the
    # launch. So its user confirms whose account it is, in a window of its own.
    link = f"{accounts.sign_in_link(user, LINK_LIFETIME)}?{urlencode({'next': page})}"
    return render(request, "lti/open.html", {"link": link, "assignment": assignment})


@require_POST
@_lti_view
def choose(request: HttpRequest) -> HttpResponse:
    form = request.POST
    address, token = launches.deep_link_response(
        form.get("ticket", ""), form.get("assignment", ""), _launch_url()
    )
    return render(request, "lti/return.html", {"address": address, "token": token})
