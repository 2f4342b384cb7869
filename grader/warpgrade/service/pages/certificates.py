"""The public pages: a certificate by its link, and the check of a credential."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header

from warpgrade.files import decode_text
from warpgrade.service.assessments import certificates
from warpgrade.service.assessments.models import Certificate
from warpgrade.service.core.errors import Refusal
from warpgrade.service.pages.access import BOTH, page

MAX_CREDENTIAL_BYTES = 2**16


@page("anyone")
def certificate(request: HttpRequest, id: UUID) -> HttpResponse:
    return _show_verification(request, _credential(id))


@page("anyone")
def credential(request: HttpRequest, id: UUID) -> HttpResponse:
    token = _credential(id)
    certificates.verify(token)
    headers = {"Content-Disposition": content_disposition_header(True, "credential.jwt")}
    return HttpResponse(token, "text/plain", headers=headers)


@page("anyone", BOTH)
def verify(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "pages/verify.html", {"reason": "", "pasted": ""})
    if upload := request.FILES.get("file"):
        return _show_verification(request, decode_text(upload.read(MAX_CREDENTIAL_BYTES)))
    return _show_verification(request, request.POST.get("credential", "")[:MAX_CREDENTIAL_BYTES])


@page("anyone")
def key(request: HttpRequest) -> HttpResponse:
    return JsonResponse(certificates.signing_key().jwk | {"kid": certificates.key_url()})


def _credential(key: UUID) -> str:
    return certificates.credential_of(get_object_or_404(Certificate, pk=key))


def _show_verification(request: HttpRequest, token: str) -> HttpResponse:
    try:
        found = certificates.verify(token)
    except Refusal as refusal:
        failure = {"reason": str(refusal), "pasted": request.POST.get("credential", "")}
        status = 410 if refusal.code == "revoked" else refusal.status
        return render(request, "pages/verify.html", failure, status=status)
    context = {"certificate": found, "link": certificates.link_to(found)}
    return render(request, "pages/certificate.html", context)
