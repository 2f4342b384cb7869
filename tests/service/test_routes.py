"""Try every route, by every method, as every user who should be refused."""

import functools
import importlib
import io
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from tests.service.harness.routes import Route
from warpgrade.exercise.course import open_course
from warpgrade.service.api.root import api
from warpgrade.service.core import accounts, marking, models, people
from warpgrade.service.core.models import Assignment, Extension, Submission, Token, User, Webhook

METHODS = ("get", "post", "put", "patch", "delete")
BODY = '{"text": "Some words"}'
TURNED_AWAY = (401, 403, 404, 405)


def _submission(world):
    return [world.submission.pk]


def _assignment(world):
    return [world.assignment.slug]


CORE = {
    "health": Route("anyone"),
    "metrics": Route("instructor"),
    "sign-in": Route("anyone"),
    "sign-in-link": Route("anyone", lambda world: ["made-up"]),
    "sign-out": Route("anyone"),
    "admin-sign-in": Route("anyone"),
    "api:api-root": Route("anyone"),
    "api:openapi-json": Route("anyone"),
    "api:list_exercises": Route("student"),
    "api:get_exercise": Route("student", lambda world: [world.assignment.exercise]),
    "api:list_assignments": Route("student"),
    "api:create_assignment": Route("instructor"),
    "api:change_assignment": Route("instructor", _assignment),
    "api:extend_assignment": Route("instructor", _assignment),
    "api:regrade_assignment": Route("instructor", _assignment),
    "api:get_limits": Route("student"),
    "api:submit": Route("student"),
    "api:list_submissions": Route("student"),
    "api:get_submission": Route("owner", _submission),
    "api:get_result": Route("owner", _submission),
    "api:get_report": Route("owner", _submission),
    "api:get_source": Route("owner", _submission),
    "api:regrade_submission": Route("staff", _submission, about_ada=True),
    "api:get_gradebook": Route("staff"),
    "api:get_gradebook_csv": Route("staff"),
    "api:list_tokens": Route("instructor"),
    "api:create_token": Route("instructor"),
    "api:revoke_token": Route("instructor", lambda world: [accounts.issue_token(world.ada)[0].pk]),
    "api:list_webhooks": Route("instructor"),
    "api:create_webhook": Route("instructor"),
    "api:delete_webhook": Route("instructor", lambda world: [world.webhook.pk]),
}


@dataclass(frozen=True)
class World:
    ada: User
    instructor: User
    assignment: Assignment
    submission: Submission
    webhook: Webhook
    assistant: User
    """Of Ada's section."""
    comment: models.Comment
    request: models.RegradeRequest


def classified():
    routes = dict(CORE)
    for path in Path(__file__).parent.glob("*/routes.py"):
        if path.parent.name != "harness":
            routes |= importlib.import_module(f"tests.service.{path.parent.name}.routes").ROUTES
    return routes


def routed(patterns=None, namespace="", prefix=""):
    """Each route's name and pattern."""
    for each in get_resolver().url_patterns if patterns is None else patterns:
        pattern = prefix + str(each.pattern)
        if isinstance(each, URLResolver):
            inner = f"{namespace}{each.namespace}:" if each.namespace else namespace
            yield from routed(each.url_patterns, inner, pattern)
        else:
            yield f"{namespace}{each.name}", pattern


@functools.cache
def api_paths():
    return list(api.get_openapi_schema()["paths"].values())


def methods_of(name):
    """The API's operations share paths, and each has one method."""
    paths = api_paths() if name.startswith("api:") else ()
    operations = (item for path in paths for item in path.items())
    return [key for key, each in operations if f"api:{each['operationId']}" == name] or METHODS


@pytest.fixture
def world(homework, ada, instructor, submit, finish):
    User.objects.filter(pk=ada.pk).update(name="Ada Unlisted", email="unlisted@example.test")
    submission = finish(submit(homework, ada, "adas_own_idea = 1"), 70, ratio=2.0)
    Submission.objects.update(fault="a fault that quotes a test")
    webhook = Webhook.objects.create(url="http://localhost/never-called", active=False)
    assistant = assistant_of("Mornings", instructor)
    people.update(ada, instructor, sections=["Mornings"])
    marking.set_mark(homework, ada, assistant, "adjust", 1, "An unlisted reason")
    comment = marking.add_comment(submission, assistant, "An unlisted comment")
    request = marking.request_regrade(submission, ada, "An unlisted appeal")
    return World(ada, instructor, homework, submission, webhook, assistant, comment, request)


def assistant_of(section, instructor):
    assistant = accounts.get_or_create(f"assistant-{section}", "assistant")
    return people.update(assistant, instructor, sections=[section])


def secrets_of(world):
    """What no student may see, and what only Ada may."""
    exercise = open_course().exercise(world.assignment.exercise)
    hidden = re.findall(r"def (test_\w+)\(", exercise.hidden_tests.read_text())
    seeds = [str(world.submission.seed), str(world.assignment.seed)]
    reference = exercise.reference.read_text().splitlines()[0].strip('"')
    nobodys = [*hidden, *seeds, reference, "quotes a test", world.webhook.secret]
    return nobodys, ["adas_own_idea", f"Report of {world.submission.pk}", "nlisted"]


def records(world):
    tables = (
        Assignment.objects.all(),
        Extension.objects.all(),
        Webhook.objects.all(),
        Submission.objects.filter(student=world.ada),
        Token.objects.filter(user=world.instructor),
        *(each.objects.all() for each in (models.Change, models.Membership, models.CoursePolicy)),
    )
    users = User.objects.order_by("pk").values_list("username", "name", "role", "is_active")
    return [list(users), *(list(table.order_by("pk").values()) for table in tables)]


def call(client, user, method, path):
    if user and user.is_person and not getattr(client.cookies.get("sessionid"), "value", ""):
        client.force_login(user)
    # A body that a route could act on, so that it is the guard that refuses and not the schema.
    body = (BODY, "application/json") if path.startswith("/api/") and method == "post" else ()
    answer = getattr(client, method)(path, *body)
    assert answer.status_code < 500
    content = answer.getvalue()
    if content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        content = b"".join(map(archive.read, archive.namelist()))
    return answer, content.decode(errors="replace")


def turned_away(answer):
    to_sign_in = answer.get("Location", "").startswith(("/sign-in/", "/admin/login/"))
    return answer.status_code in TURNED_AWAY or to_sign_in


def test_every_route_is_classified():
    names = {name for name, _ in routed() if not name.startswith("admin:")}
    assert names == set(classified()), "Name each route, and list it in its app's routes.py."


def test_nobody_reaches_what_is_not_theirs(world, bob, client_of):
    machines = [accounts.get_or_create(role, role) for role in ("platform", "monitor")]
    stranger = assistant_of("Evenings", world.instructor)
    users = (bob, world.ada, stranger, *machines)
    clients = {None: Client()} | {user: client_of(user) for user in users}
    paths = {
        name: reverse(name, args=route.arguments(world)) for name, route in classified().items()
    }
    nobodys, adas = secrets_of(world)
    before = records(world)
    for name, route in classified().items():
        for user, client in clients.items():
            allowed = {
                "anyone": True,
                "student": user is not None,
                "owner": user == world.ada,
                "staff": user == stranger and not route.about_ada,
                "instructor": name == "metrics" and user == machines[1],
            }[route.who]
            # Ada may change what is hers, so where she is allowed she only looks.
            for method in ["get"] if allowed and user == world.ada else methods_of(name):
                answer, text = call(client, user, method, paths[name])
                where = f"{method} {paths[name]} as {user}"
                assert allowed or turned_away(answer), where
                for secret in nobodys if user == world.ada else nobodys + adas:
                    assert secret not in text, where
        assert records(world) == before, name


@pytest.mark.parametrize("engine", ["sqlite"])
def test_each_guarded_route_lets_the_right_person_in(world, client_of):
    """Without this, a 404 from a wrong argument would look like a working guard."""
    users = {"owner": world.ada, "staff": world.assistant, "instructor": world.instructor}
    clients = {who: client_of(user) for who, user in users.items()}
    guarded = {name: route for name, route in classified().items() if route.who in users}
    paths = {name: reverse(name, args=route.arguments(world)) for name, route in guarded.items()}
    shut = set(guarded)
    for method in METHODS:
        for name, route in guarded.items():
            if name in shut and method in methods_of(name):
                answer, _ = call(clients[route.who], users[route.who], method, paths[name])
                shut -= set() if turned_away(answer) else {name}
    assert not shut


@pytest.mark.parametrize("engine", ["sqlite"])
def test_an_assistant_changes_nothing_that_is_an_instructors(world, client_of):
    client = client_of(world.assistant)
    guarded = {name: route for name, route in classified().items() if route.who == "instructor"}
    paths = {name: reverse(name, args=route.arguments(world)) for name, route in guarded.items()}
    shared = {
        "teach-assignment": [world.assignment.slug], "roster": [], "student": [world.ada.pk],
    }  # fmt: skip
    before = records(world)
    for name, path in paths.items():
        for method in methods_of(name):
            assert turned_away(call(client, world.assistant, method, path)[0]), f"{method} {path}"
    for name, arguments in shared.items():
        assert client.post(reverse(name, args=arguments), {"action": "link"}).status_code == 403
    assert records(world) == before


@pytest.mark.parametrize("engine", ["sqlite"])
@pytest.mark.parametrize("who", ["ada", "assistant"])
def test_only_instructors_get_into_the_admin_site(world, client_of, who):
    user = getattr(world, who)
    client, before = client_of(user), records(world)
    patterns = [pattern for name, pattern in routed() if name.startswith("admin:")]
    assert patterns
    for pattern in patterns:
        path = "/" + re.sub(r"\(\?P<\w+>[^)]*\)|<[\w:]+>", "1", pattern).replace("^", "").strip("$")
        for method in ("get", "post"):
            answer, _ = call(client, user, method, path)
            # Signing out sends everyone to the first page, and the catch-all has no page.
            assert turned_away(answer) or answer.get("Location") == "/admin/", path
    assert records(world) == before


@pytest.mark.parametrize("engine", ["sqlite"])
def test_a_students_filters_and_forms_reach_no_further(world, bob, client_of):
    student = client_of(bob)
    assert student.get("/api/v1/submissions?student=ada").json() == []
    Assignment.objects.filter(pk=world.assignment.pk).update(published=False)
    assert world.assignment.slug not in student.get("/api/v1/assignments").content.decode()
    form = {"assignment": world.assignment.slug, "file": SimpleUploadedFile("a.py", b"x")}
    assert student.post("/api/v1/submissions", form).status_code == 404
