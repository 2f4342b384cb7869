"""The credential's form, and the public pages that check it."""

import base64
import hashlib
import json
import string
import uuid
from datetime import datetime

import jwt
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from jwcrypto.jwk import JWK
from jwcrypto.jwt import JWT

from tests.service.pages.reading import words
from warpgrade.service.assessments import certificates, exams, sittings
from warpgrade.service.assessments.models import Certificate
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.models import User

one_engine = pytest.mark.parametrize("engine", ["sqlite"])


def pasted(text):
    return Client().post("/certificates/", {"credential": text})


def test_a_stranger_verifies_by_link_paste_or_upload(certificate):
    link = certificates.link_to(certificate)
    token = Client().get(f"{link}credential.jwt").text
    upload = SimpleUploadedFile("credential.jwt", token.encode("utf-16"))
    for answer in (
        Client().get(link),
        pasted(f" {token[:70]}\r\n{token[70:]}\n"),
        Client().post("/certificates/", {"file": upload}),
    ):
        text = words(answer)
        assert "Verified" in text
        assert "Ada <b>King</b> has passed the assessment The final" in text
        assert "Speed was modelled" in text
    assert Client().get(f"/certificates/{uuid.uuid4()}/").status_code == 404


@one_engine
def test_another_library_verifies_it_as_the_specification_says(certificate):
    token = certificates.credential_of(certificate)
    header = jwt.get_unverified_header(token)
    assert header == {"alg": "RS256", "typ": "JWT", "kid": header["kid"]}
    key = Client().get(header["kid"]).json()
    assert "d" not in key
    claims = json.loads(JWT(jwt=token, key=JWK(**key), algs=["RS256"]).claims)
    subject = claims["credentialSubject"]
    assert claims["@context"][0] == "https://www.w3.org/ns/credentials/v2"
    assert claims["type"] == ["VerifiableCredential", "OpenBadgeCredential"]
    assert (claims["iss"], claims["jti"]) == (claims["issuer"]["id"], claims["id"])
    assert claims["sub"] == subject["id"]
    assert claims["nbf"] == datetime.fromisoformat(claims["validFrom"]).timestamp()
    assert subject["achievement"].keys() >= {"id", "type", "name", "description", "criteria"}
    email = subject["identifier"][1]
    digest = hashlib.sha256(f"ada@example.test{email['salt']}".encode()).hexdigest()
    assert email["identityHash"] == f"sha256${digest}"
    assert "ada@" not in json.dumps(claims)


def test_an_altered_or_forged_credential_is_refused(certificate):
    token = certificates.credential_of(certificate)
    head, _, signature = token.split(".")
    claims = jwt.decode(token, options={"verify_signature": False})
    renamed = json.dumps(claims).replace("Ada", "Bob").encode()
    other = JWK.generate(kty="RSA", size=2048)
    pem = other.export_to_pem(private_key=True, password=None)
    for forgery in (
        f"{head}.{base64.urlsafe_b64encode(renamed).decode().rstrip('=')}.{signature}",
        jwt.encode(claims, pem, "RS256", {"kid": certificates.key_url()}),
        jwt.encode(claims, pem, "RS256", {"jwk": other.export_public(as_dict=True)}),
        jwt.encode(claims, None, "none"),
        jwt.encode(claims, "a shared secret of thirty-two bytes", "HS256"),
        f"{token}====",
        *("", "a.b.c", "é.\0.", f"{token}\0", json.dumps(claims)),
    ):
        answer = pasted(forgery)
        assert answer.status_code == 422, forgery
        assert "This credential is not valid" in answer.text


@one_engine
def test_no_single_character_can_be_changed(certificate):
    token = certificates.credential_of(certificate)
    changes = [(len(token) - 1, letter) for letter in string.ascii_letters]
    for place, letter in changes + [(place, "A") for place in range(0, len(token), 41)]:
        if token[place] != letter:
            with pytest.raises(Refusal):
                certificates.verify(token[:place] + letter + token[place + 1 :])


def test_a_revoked_one_stays_refused_and_a_new_one_has_the_new_name(
    certificate, problems, ada, instructor, client_of, submit, finish
):
    teacher, token = client_of(instructor), certificates.credential_of(certificate)
    link, manage = (
        certificates.link_to(certificate),
        f"/teaching/sittings/{certificate.sitting_id}/",
    )
    teacher.post(manage, {"action": "revoke"})
    finish(submit(problems[0], ada), 100)
    assert Certificate.objects.count() == 1
    assert "Issue a new one" in teacher.get("/teaching/assessments/final/").text
    User.objects.filter(pk=ada.pk).update(name="Ada Byron")
    for _ in range(2):
        teacher.post(manage, {"action": "reissue"})
    assert (
        "Ada Byron"
        in Client().get(certificates.link_to(Certificate.objects.get(revoked_at=None))).text
    )
    for answer in (Client().get(link), pasted(token), Client().get(f"{link}credential.jwt")):
        assert answer.status_code >= 400
        assert "It was revoked" in answer.text
        assert "King" not in answer.text


@one_engine
def test_a_regrade_below_the_mark_is_shown_to_the_instructor(
    certificate, ada, instructor, client_of, finish
):
    teacher, first = client_of(instructor), ada.submissions.first()
    teacher.post(f"/teaching/submissions/{first.pk}/regrade/")
    finish(first, 0)
    assert "below the pass mark" in teacher.get("/teaching/assessments/final/").text


@one_engine
def test_a_certificate_says_when_speed_was_measured(course, ada, submit, finish):
    exam = exams.open_exam("open-book", "measured")
    sittings.start(exam, ada)
    finish(submit(exam.problems.get().assignment, ada), 100)
    assert Certificate.objects.get().get_speed_display() == "Speed was measured on a GPU."
