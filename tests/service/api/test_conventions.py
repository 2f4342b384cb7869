"""What holds for every route: JSON errors, one file, and the limits of a platform's token."""

import http.client
import json

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from warpgrade.service.core import people
from warpgrade.service.core.models import Assignment, Submission, User

one_engine = pytest.mark.parametrize("engine", ["sqlite"])


def upload(name="a.py"):
    return SimpleUploadedFile(name, b"x = 1")


@one_engine
def test_every_error_is_json(instructor, client_of, monkeypatch):
    def broken(*_):
        raise RuntimeError("a confidential cause")

    teacher = client_of(instructor)
    teacher.raise_request_exception = False
    monkeypatch.setattr(people, "roster_for", broken)
    for answer, status, code in (
        (teacher.get("/api/v1/nothing"), 404, "not-found"),
        (teacher.get("/api/v1/"), 404, "not-found"),
        (teacher.get("/api/v1/assignments/"), 404, "not-found"),
        (teacher.put("/api/v1/assignments"), 405, "wrong-method"),
        (teacher.post("/api/v1/tokens", "{", "application/json"), 422, "invalid"),
        (teacher.get("/api/v1/limits", headers={"Host": "another.test"}), 400, "invalid"),
        (teacher.get("/api/v1/roster"), 500, "server-error"),
    ):
        assert (answer.status_code, answer.json()["code"]) == (status, code)
        assert int(answer["Content-Length"]) == len(answer.content)
        assert "confidential" not in answer.text
    assert "GET" in teacher.put("/api/v1/assignments")["Allow"]


@pytest.mark.slow
@one_engine
def test_so_is_the_web_servers_own(deployment):
    deployment.serve("--workers", 0)
    connection = http.client.HTTPConnection("127.0.0.1", deployment.port)
    length = {"Content-Length": str(settings.MAX_REQUEST_BYTES + 1)}
    connection.request("POST", "/api/v1/submissions", headers=length)
    answer = connection.getresponse()
    assert (answer.status, json.loads(answer.read())["code"]) == (413, "too-large")


@one_engine
def test_a_second_file_is_refused_and_costs_nothing(homework, instructor, client_of):
    client = client_of(instructor)
    for path in ("/api/v1/submissions", "/api/v1/roster", "/assignments/homework/"):
        for files in ({"file": [upload(), upload("b.py")]}, {"file": upload(), "more": upload()}):
            answer = client.post(path, {"assignment": "homework"} | files)
            assert (answer.status_code, "2 files were sent" in answer.text) == (422, True), path
    assert not Submission.objects.exists()


def test_a_platforms_token_reaches_only_its_own(staff_api, homework):
    def platform(**limits):
        made = staff_api("post", "tokens", {"username": "lms", "role": "platform", **limits}, 201)
        assert made | limits == made
        return Client(headers={"Authorization": f"Bearer {made['token']}"})

    def send(client, student, assignment="homework"):
        form = {"assignment": assignment, "student": student, "file": upload()}
        return client.post("/api/v1/submissions", form)

    people.enrol("login,section\nada,A\nbob,B")
    Assignment.objects.create(slug="other", title="Other", exercise="relu")
    free = platform()
    limited = platform(assignments=["homework"], students=["cy"], sections=["A"])
    outside = [send(free, "bob").json()["id"], send(free, "ada", "other").json()["id"]]
    statuses = [send(limited, name).status_code for name in ("ADA", "cy", "bob", "new")]
    assert statuses == [202, 202, 403, 403]
    assert send(limited, "ada", "other").status_code == 404
    assert not User.objects.filter(username="new").exists()
    assert [each["student"] for each in limited.get("/api/v1/submissions").json()] == ["cy", "ada"]
    for key in outside:
        assert limited.get(f"/api/v1/submissions/{key}/source").status_code == 404
    assert [each["id"] for each in limited.get("/api/v1/exercises").json()] == ["vector-add"]
    assert send(platform(students=[]), "ada").status_code == 403
    assert send(platform(assignments=[]), "ada").status_code == 404
    staff_api("post", "tokens", {"username": "someone", "assignments": ["homework"]}, 422)
    assert not User.objects.filter(username="someone").exists()


@one_engine
def test_a_student_has_their_own_account(api_of, staff_api, homework, ada, submit, finish):
    student = api_of(ada)
    staff_api("put", "policy", {"slip_days": 3})
    terms = {"deadline": "2090-01-01T00:00:00Z", "slip_days": 2}
    assert staff_api("patch", "assignments/homework", terms)["slip_days"] == 2
    staff_api("post", "assignments/homework/extensions", {"student": "ada", "extra_attempts": 1})
    assert staff_api("get", "assignments/homework/extensions")[0]["student"] == "ada"
    finish(submit(homework, ada), 100)
    own = next(each for each in student("get", "me/progress") if each["assignment"] == "homework")
    assert (own["standing"]["score"], own["terms"]["closes_at"]) == (100, "2090-01-03T00:00:00Z")
    student("patch", "me", {"leaderboard_name": "a\0"}, 422)
    assert student("patch", "me", {"leaderboard_name": "Countess"})["slip_days_left"] == 3
    assert student("get", "assignments/homework/leaderboard")[0]["name"] == "Countess"
    token = student("post", "me/tokens", {"label": "Laptop"}, 201)
    student("delete", f"me/tokens/{token['id']}", None, 204)
    assert student("get", "me/tokens")[-1]["revoked_at"]
