"""Today's service, started on each release's data folder."""

import contextlib
import csv
import hashlib
import re
import sqlite3
import types

import jwt
import pytest
from standardwebhooks import Webhook

from tests.released import snapshots
from tests.released.breaks import breaks, lost
from tests.released.platforms import run_gradescope
from tests.released.releases import PUBLIC_URL, SUBMISSIONS, Visitor, command, read_json
from tests.service.harness.processes import Deployment
from tests.service.harness.receiver import receiver
from tests.service.harness.waiting import until

LIMITS = {
    "submission_bytes": 5000,
    "submissions_per_minute": 11,
    "waiting_submissions": 12,
    "requests_per_minute": 1300,
}


@pytest.fixture(scope="module")
def service(release):
    """With no worker yet. `answers` are what it says of its contents before anything is graded."""
    folder = release / "service"
    secrets = read_json(folder / "test-only-secrets.json")
    settings = {f"WARPGRADE_{name.upper()}": str(value) for name, value in LIMITS.items()}
    settings |= {"WARPGRADE_COURSE": str(release / "inputs/course")}
    with (
        receiver() as hook,
        Deployment(folder, WARPGRADE_PUBLIC_URL=PUBLIC_URL, **settings) as deployment,
    ):
        with contextlib.closing(sqlite3.connect(folder / "data/warpgrade.sqlite3")) as old, old:
            old.execute("UPDATE core_webhook SET url = ?", [hook.url])
            # Whatever the date is now, the browser is still signed in and the webhook is due.
            old.execute("UPDATE core_job SET due_at = '2000-01-01 00:00:00'")
            old.execute("UPDATE django_session SET expire_date = '2199-01-01 00:00:00'")
        deployment.serve("--workers", 0)
        instructor = Visitor(deployment.url, secrets["instructor"])
        instructor.session.cookies["sessionid"] = secrets["cookie"]
        stored = read_json(folder / "answers.json")
        yield types.SimpleNamespace(
            deployment=deployment,
            hook=hook,
            secrets=secrets,
            instructor=instructor,
            stored=stored,
            answers={path: instructor.get(path) for paths in stored.values() for path in paths},
            visitor=lambda name=None: Visitor(deployment.url, secrets.get(name)),
        )


@pytest.fixture(scope="module")
def worker(service):
    return service.deployment.add_worker()


def test_it_has_all_that_it_had(service):
    stored, answers = service.stored, service.answers
    assert lost(stored["json"], {path: answers[path].json() for path in stored["json"]}) == []
    for path, text in stored["csv"].items():
        before, after = (list(csv.DictReader(it.splitlines())) for it in (text, answers[path].text))
        assert lost(before, after) == []
    for path, checksum in stored["sha256"].items():
        assert hashlib.sha256(answers[path].content).hexdigest() == checksum, path
    standings = {
        (row["name"], slug): (standing["score"], standing["attempts"], standing["pending"])
        for row in answers["/api/v1/gradebook"].json()
        for slug, standing in row["assignments"].items()
    }
    assert standings == {
        ("Student 1", "final-1"): (100, 1, 0),
        ("Student 1", "final-2"): (40, 1, 0),
        ("Student 1", "lab"): (100, 1, 0),
        ("Student 2", "lab"): (75, 2, 0),
        ("Student 3", "lab"): (45, 2, 1),
    }


def test_tokens_keys_and_attempt_limits_hold(service, release):
    student, answers = service.visitor("student2"), release / "inputs"
    assert [it["student"] for it in student.api("submissions")] == ["student2"] * 2
    student.get("/api/v1/gradebook", 403)
    service.visitor("revoked").get("/metrics", 401)
    again = student.submit("lab", answers / SUBMISSIONS["slow"], key="slow", status=200)
    assert (again["attempt"], again["score"]) == (2, 75)
    refusal = student.submit("lab", answers / SUBMISSIONS["right"], status=403)
    assert refusal["code"] == "no-attempts-left"


def test_pages_show_the_old_records(service):
    def words(path):
        return " ".join(re.sub(r"<[^>]*>", " ", service.instructor.get(path).text).split())

    assert "1 student1 100 1.00" in words("/assignments/lab/leaderboard/")
    assert "out-of-bounds" in words("/teaching/assignments/lab/class/")
    assert "Student 1" in words("/teaching/assessments/final/")
    graded = service.instructor.api("submissions?student=student2&status=graded")
    assert [f"{it['score']:g}" in words(f"/submissions/{it['id']}/") for it in graded] == [True] * 2


def test_the_certificate_still_verifies(service, release):
    credential, anyone = (release / "service/credential.jwt").read_text(), service.visitor()
    key = jwt.PyJWK(anyone.get("/certificates/key.json").json())
    claims = jwt.decode(credential, key.key, ["RS256"], {"verify_nbf": False})
    link = claims["id"].removeprefix(PUBLIC_URL)
    assert anyone.get(f"{link}credential.jwt").text == credential
    for page in (anyone.get(link), anyone.fill_in("/certificates/", 200, credential=credential)):
        for words in ("Student 1", "Final assessment", "Test course", "modelled"):
            assert words in page.text


def test_the_lti_platform_is_still_registered(service):
    login = {"iss": "https://lms.example.test", "client_id": "client1", "login_hint": "student1"}
    login["target_link_uri"] = f"{PUBLIC_URL}/lti/launch/"
    moved = service.visitor().get("/lti/login/", 302, params=login)
    assert moved.headers["Location"].startswith("https://lms.example.test/login?")


def test_the_limits_are_set_by_their_variables(service):
    assert lost(LIMITS, service.instructor.api("limits")) == []


@pytest.fixture(scope="module")
def events(service, worker):
    """The two that were owed: one whose delivery had failed, and the queued submission's."""
    until(lambda: len(service.hook.received) >= 2, "the queued submission and the webhooks")
    signer = Webhook(service.secrets["webhook"])
    verified = [signer.verify(body, headers) for _, headers, body in service.hook.received]
    return sorted(verified, key=lambda event: event["data"]["attempt"])


def test_what_was_waiting_is_graded_and_announced(service, events):
    told = [(it["type"], it["data"]["student"], it["data"]["score"]) for it in events]
    assert told == [("submission.graded", "student3", 45), ("submission.graded", "student3", 100)]
    result = service.visitor("student3").api(f"submissions/{events[1]['data']['id']}/result")
    assert (result["status"], result["score"], result["seed"]) == ("passed", 100, None)


def test_the_routes_have_only_additions(service, release, events):
    today = snapshots.http(service.instructor, events[1])
    assert breaks(snapshots.read(release, "http"), today) == []


@pytest.mark.slow
def test_the_client_reads_an_old_result(service, release):
    answer = release / "inputs" / SUBMISSIONS["slow"]
    (mine := release / "mine.py").write_bytes(answer.read_bytes())
    access = {
        "WARPGRADE_SERVER": service.deployment.url,
        "WARPGRADE_TOKEN": service.secrets["student2"],
    }
    again = ("submit", "lab", mine, "--key", "slow")
    shown = command(*again, cwd=release, status=1, **access).stdout
    assert ("Score: 75 / 100" in shown, "approximate" in shown) == (True, False)


@pytest.mark.slow
def test_a_forwarding_bundle_reaches_it(service, release, events, tmp_path):
    task = release / "bundles/gradescope-forwarding/task"
    manifest = (task / "bundle.json").read_text()
    (task / "bundle.json").write_text(manifest.replace(PUBLIC_URL, service.deployment.url))
    (task / "token").write_text(service.secrets["platform"])
    assert run_gradescope(release, "gradescope-forwarding", tmp_path)["score"] == 75


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["DATABASE_URL", "SECRET_KEY", "WORKER_SILENCE_SECONDS", "GRADING_SECONDS"]
)
def test_the_other_variables_are_still_read(name, tmp_path):
    nonsense = {f"WARPGRADE_{name}": "nonsense"}
    done = command("serve", "--port", 0, "--workers", 0, cwd=tmp_path, status=2, **nonsense)
    assert f"WARPGRADE_{name}" in done.stderr
