"""Pages for signing in and out, and for a user's leaderboard name and API tokens."""

from django import forms
from django.contrib import auth, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from warpgrade.service.core import accounts, people
from warpgrade.service.core.models import User
from warpgrade.service.pages.access import BOTH, WRITE, page, viewer


@require_safe
def how_to_sign_in(request: HttpRequest) -> HttpResponse:
    return render(request, "core/sign_in.html", {"invited": None, "spent": False})


@never_cache
@require_http_methods(BOTH)
def follow_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST uses up the link, since mail scanners and chat previews open every link."""
    if request.method == "POST" and (user := accounts.redeem_link(secret)):
        accounts.sign_in(request, user)
        target = request.GET.get("next", "")
        is_ours = target.startswith("/") and url_has_allowed_host_and_scheme(target, None)
        return redirect(target if is_ours and target.isprintable() else "home")
    invited = accounts.user_for_link(secret)
    context = {"invited": invited, "spent": invited is None}
    return render(request, "core/sign_in.html", context, status=200 if invited else 410)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("sign-in")


class NameForm(forms.Form):
    leaderboard_name = forms.CharField(
        label="Name on leaderboards",
        max_length=40,
        required=False,
        validators=[people.check_leaderboard_name],
        help_text="Other students see this name with your best scores. Leave it empty to stay off.",
    )


@page("members", BOTH)
def account(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _show(request)
    form = NameForm(request.POST)
    if not form.is_valid():
        return _show(request, form)
    User.objects.filter(pk=viewer(request).pk).update(**form.cleaned_data)
    listed = form.cleaned_data["leaderboard_name"]
    messages.success(request, f"You are {'on the' if listed else 'on no'} leaderboards.")
    return redirect("account")


@page("members", WRITE)
def new_token(request: HttpRequest) -> HttpResponse:
    _, secret = accounts.issue_own_token(viewer(request), "Made on the account page")
    return _show(request, secret=secret)


@page("members", WRITE)
def revoke_token(request: HttpRequest, id: int) -> HttpResponse:
    accounts.revoke_token(get_object_or_404(viewer(request).tokens, pk=id))
    messages.success(request, "The token no longer works.")
    return redirect("account")


def _show(request: HttpRequest, form: NameForm | None = None, secret: str = "") -> HttpResponse:
    user = viewer(request)
    context = {
        "form": form or NameForm(initial={"leaderboard_name": user.leaderboard_name}),
        "tokens": user.tokens.filter(revoked_at=None).order_by("pk"),
        "secret": secret,
        "server": accounts.public_url(""),
    }
    return render(request, "pages/account.html", context, status=422 if form else 200)
