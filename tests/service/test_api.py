"""The API through Django's whole stack."""

import re
from datetime import timedelta

import pytest
from django.contrib import admin
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client
from django.urls import reverse
from prometheus_client.parser import text_string_to_metric_families

from warpgrade.service.core import accounts
from warpgrade.service.core.models import Submission, Token

JSON = "application/json"


def hand_in(client, assignment="homework", key="", **fields):
    form = {"assignment": assignment, "file": SimpleUploadedFile("a.py", b"x = 1"), **fields}
    return client.post("/api/v1/submissions", form, headers={"Idempotency-Key": key} if key else {})


def test_from_an_assignment_to_the_gradebook(instructor, ada, client_of, finish):
    teacher, student = client_of(instructor), client_of(ada)
    terms = {"slug": "hw", "exercise": "transpose", "deadline": "2020-01-01T00:00:00Z"}
    assert teacher.post("/api/v1/assignments", terms, JSON).status_code == 201
    assert "exists" in teacher.post("/api/v1/assignments", terms, JSON).json()["message"]
    assert hand_in(student, "hw").json()["code"] == "past-deadline"
    extension = {"student": "ada", "deadline": "2199-01-01T00:00:00Z"}
    assert teacher.post("/api/v1/assignments/hw/extensions", extension, JSON).status_code == 200

    first, again = hand_in(student, "hw", key="k"), hand_in(student, "hw", key="k")
    assert (first.status_code, again.status_code, first.json()) == (202, 200, again.json())
    own = f"/api/v1/submissions/{first.json()['id']}"
    assert student.get(f"{own}/result").json()["code"] == "not-ready"
    finish(Submission.objects.get(), 70)
    assert student.get(own).json()["status"] == "graded"
    assert student.get(f"{own}/result").json()["score"] == 70
    assert "sandbox" in student.get(f"{own}/report")["Content-Security-Policy"]
    assert student.get(f"{own}/source").content == b"x = 1"

    [row] = teacher.get("/api/v1/gradebook").json()
    assert (row["student"], row["assignments"]["hw"]["score"]) == ("ada", 70)
    changed = teacher.patch("/api/v1/assignments/hw", {"counts": "last"}, JSON).json()
    assert (changed["counts"], changed["deadline"]) == ("last", terms["deadline"])
    assert teacher.patch("/api/v1/assignments/hw", {"dedline": None}, JSON).status_code == 422
    assert teacher.post("/api/v1/assignments/hw/regrade?only_held=true").json() == {"queued": 0}
    assert teacher.post(f"{own}/regrade").json()["round"] == 2


def test_a_platform_submits_for_students_and_reads_only_that(
    homework, ada, instructor, client_of, submit, finish
):
    platform = client_of(accounts.get_or_create("lms", "platform"))
    submit(homework, ada)
    assert hand_in(platform).status_code == 422
    assert hand_in(platform, student=instructor.username).status_code == 409
    assert hand_in(client_of(ada), student="bob").status_code == 403
    sent = finish(Submission.objects.get(pk=hand_in(platform, student="ada").json()["id"]), 70)
    assert (sent.student, sent.attempt) == (ada, 2)
    assert platform.get(f"/api/v1/submissions/{sent.pk}/result").json()["seed"] == sent.seed
    assert [each["id"] for each in platform.get("/api/v1/submissions").json()] == [str(sent.pk)]


def test_a_token_is_kept_hashed_and_can_be_revoked(instructor, client_of):
    teacher = client_of(instructor)
    first, second = (teacher.post("/api/v1/tokens", {"username": "jo"}, JSON).json() for _ in "12")
    assert first["token"][3:] not in str(list(Token.objects.values()))

    def status(token):
        headers = {"Authorization": f"Bearer {token['token']}"}
        return Client().get("/api/v1/exercises", headers=headers).status_code

    assert status(first) == 200
    teacher.delete(f"/api/v1/tokens/{first['id']}")
    assert (status(first), status(second)) == (401, 200)


def test_requests_are_limited(ada, bob, client_of, limits):
    limits(requests_per_minute=2)
    student = client_of(ada)
    # Enough to pass the limit even if a minute ends on the way.
    answers = [student.get("/api/v1/assignments") for _ in range(5)]
    refused = next(answer for answer in answers if answer.status_code == 429)
    assert 1 <= int(refused["Retry-After"]) <= 60
    assert client_of(bob).get("/api/v1/assignments").status_code == 200


def test_a_link_signs_in_once_and_only_by_its_button(instructor):
    link, browser = accounts.sign_in_link(instructor), Client(enforce_csrf_checks=True)
    assert browser.get(link).status_code == 200
    assert browser.get("/admin/", follow=True).request["PATH_INFO"] == "/sign-in/"
    assert browser.post(link).status_code == 403
    browser.post(link, {"csrfmiddlewaretoken": browser.cookies["csrftoken"].value})
    assert browser.get("/admin/").status_code == 200
    assert Client().post(link).status_code == 410
    assert Client().post(accounts.sign_in_link(instructor, timedelta(0))).status_code == 410


def test_metrics_count_what_waits(homework, ada, submit, finish, client_of):
    finish(submit(homework, ada), 0)
    submit(homework, ada)
    text = (
        client_of(accounts.get_or_create("prometheus", "monitor")).get("/metrics").content.decode()
    )
    samples = (s for family in text_string_to_metric_families(text) for s in family.samples)
    values = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert values["warpgrade_jobs", "modelled"] == values["warpgrade_submissions", "queued"] == 1
    assert values["warpgrade_grading_seconds_count", "modelled"] == 1
    assert values["warpgrade_oldest_job_seconds", "modelled"] > 0


@pytest.mark.parametrize("engine", ["sqlite"])
def test_every_admin_page_opens_with_nothing_from_elsewhere(
    homework, ada, instructor, submit, finish, client_of
):
    finish(submit(homework, ada), 0)
    teacher = client_of(instructor)
    for model in admin.site._registry:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        records = (reverse(f"{name}_change", args=[each.pk]) for each in model.objects.all()[:1])
        for page in (reverse(f"{name}_changelist"), *records):
            answer = teacher.get(page)
            assert answer.status_code == 200, page
            assert not re.search(r'(src|<link[^>]*href)="(https?:)?//', answer.content.decode())


@pytest.mark.parametrize("engine", ["sqlite"])
def test_the_migrations_match_the_models(database):
    call_command("makemigrations", check=True, dry_run=True, verbosity=0)
