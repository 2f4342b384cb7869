"""The roster, by its route and by its page, and accounts whose names differ by case."""

import re
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.service.pages.reading import editor, words
from warpgrade.service.core import accounts
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.models import User
from warpgrade.service.core.people import enrol

ROSTERS = Path(__file__).parents[2] / "cases/rosters"
PAGE = "/teaching/students/"
FULL_NAMES = ("Ada Lovelace", "Grace Hopper", "Alan Turing", "Emmy Noether")
LOGINS = [name.split()[0].lower() for name in FULL_NAMES]
ADDRESSES = [f"{login}@example.org" for login in LOGINS]
NAMED = list(zip(ADDRESSES, FULL_NAMES, ADDRESSES, strict=True))
EXPECTED = {
    "canvas-export": [
        (login, ", ".join(name.split()[::-1]), "")
        for login, name in zip(LOGINS, FULL_NAMES, strict=True)
    ],
    "case": [("Ada@Example.org", "", "Ada@Example.org")],
    "commas": [(address, "", address) for address in ADDRESSES[:3]],
    "cp1250": [("l", "Łukasz Dvořák", "")],
    "german": [("ada", "Ada Lovelace", "")],
    "id-name": [("1001", "Ada Lovelace", ""), ("1002", "Grace Hopper", "")],
    "name-email": NAMED[:2],
    "outlook": NAMED[:2],
    "sep-line": list(zip(LOGINS, FULL_NAMES, ADDRESSES, strict=True)),
    "surname-comma": [],
}
one_engine = pytest.mark.parametrize("engine", ["sqlite"])


@pytest.fixture
def teacher(instructor, client_of):
    return client_of(instructor)


def post(client, data, **form):
    return client.post("/api/v1/roster", {"file": SimpleUploadedFile("a.csv", data), **form})


def listed(client, *fields):
    rows = client.get("/api/v1/roster").json()
    return [tuple(row[name] for name in fields or ("username", "name", "email")) for row in rows]


def hidden_fields(answer):
    return dict(re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', answer.text))


@one_engine
@pytest.mark.parametrize("path", sorted(ROSTERS.iterdir()), ids=lambda path: path.stem)
def test_each_case(teacher, path):
    form = {"encoding": "cp1250"} if path.stem == "cp1250" else {}
    if form:  # Its names are shown for a check, and none is saved.
        assert "£ukasz" in post(teacher, path.read_bytes()).json()["message"]
        assert listed(teacher) == []
    answer = post(teacher, path.read_bytes(), **form)
    assert sorted(listed(teacher)) == sorted(EXPECTED[path.stem])
    if EXPECTED[path.stem]:
        again = post(teacher, path.read_bytes(), **form).json()
        assert (answer.json()["added"], again["added"]) == (len(EXPECTED[path.stem]), 0)
    else:
        assert answer.status_code == 422
        assert answer.json()["message"].startswith("Line 2: it has too many cells")


def test_the_page_shows_what_it_read_before_it_saves(teacher):
    upload = SimpleUploadedFile("class.csv", "login;name\r\nondrej;Ondřej\r\n".encode("cp1250"))
    shown = teacher.post(PAGE, {"file": upload})
    assert "1 to add, 0 to update" in words(shown)
    assert "Ondøej" in shown.text
    chosen = {"encoding": "cp1250", "action": "save"}
    shown = teacher.post(PAGE, hidden_fields(shown) | chosen)
    assert ("Ondřej" in shown.text, listed(teacher)) == (True, [])
    assert "1 added" in words(teacher.post(PAGE, hidden_fields(shown) | chosen, follow=True))
    assert listed(teacher) == [("ondrej", "Ondřej", "")]

    shown = teacher.post(PAGE, {"list": "ONDREJ,,o@example.org"})
    assert "New email" in words(shown)
    teacher.post(PAGE, hidden_fields(shown) | {"action": "save"})
    assert listed(teacher) == [("ondrej", "Ondřej", "o@example.org")]
    assert teacher.get(PAGE, {"q": "\0"}).status_code == 404


@one_engine
def test_the_route_previews_and_never_guesses_an_encoding(teacher):
    data = "login;name\nondrej;Ondřej\n".encode("cp1250")
    assert "give `encoding`" in post(teacher, data).json()["message"]
    preview = post(teacher, data, preview=True, encoding="cp1250").json()
    assert (preview["saved"], preview["people"][0]["name"], listed(teacher)) == (
        False,
        "Ondřej",
        [],
    )
    assert post(teacher, data, encoding="rot13").status_code == 422
    assert post(teacher, data, encoding="cp1250").json()["saved"]


def test_one_bad_line_adds_nobody_and_is_named(teacher, bob):
    User.objects.filter(pk=bob.pk).update(email="bob@example.org")
    taken = ("b,,A@example.org", "b,,BOB@example.org", "A,Other Name", "teacher")
    for line in (*taken, "b,,b@nowhere", "b\0", "b" * 255, "b,N" + "n" * 200):
        text = f"a,Some Name,a@example.org\n\n{line}"
        answer = teacher.post(PAGE, {"list": text, "action": "save"})
        assert "Nobody was added. Line 3" in words(answer), line
        assert (answer.status_code, editor(answer), len(listed(teacher))) == (422, text, 1)


def test_roles_and_sections(teacher, staff_api):
    post(teacher, b"login,role,section\nkim,TA,Lab A\nada,,lab a\nada,,Lab B\nbob,student,Lab B")
    post(teacher, b"kim,Kim Lee")
    assert listed(teacher, "username", "role", "section") == [
        ("ada", "student", "Lab A; Lab B"),
        ("bob", "student", "Lab B"),
        ("kim", "assistant", "Lab A"),
    ]
    changed = staff_api("patch", "roster/BOB", {"sections": ["LAB A"], "active": False})
    assert (changed["section"], changed["active"], changed["role"]) == ("Lab A", False, "student")
    assert staff_api("get", "roster?section=lab b")[0]["username"] == "ada"
    staff_api("patch", "roster/bob", {"email": "no address"}, 422)
    staff_api("patch", "roster/teacher", {"role": "student"}, 404)
    links = staff_api("post", "sign-in-links", {}, 201)
    assert [each["username"] for each in links] == ["ada", "kim"]
    assert accounts.user_for_link(links[0]["link"].split("/")[-2]).username == "ada"


def test_names_and_addresses_match_in_any_case(database):
    enrol("Émile1,Émile Zola,emile@example.org\nsam@example.org")
    emile, sam = User.objects.order_by("pk")
    assert {accounts.get_or_create(name) for name in ("éMILE1", "EMILE@example.ORG")} == {emile}
    enrol("Emile@Example.org\nsroe,Sam Roe,SAM@example.org")
    assert list(User.objects.order_by("pk")) == [emile, sam]
    chosen = accounts.get_or_create("lti-0123", email="kim@example.org")
    assert accounts.get_or_create("kim@example.org") != chosen


def test_accounts_that_differ_only_by_case_stay_apart(teacher):
    upper, lower = (User.objects.create(username=name, password="!") for name in ("Ada", "ada"))
    assert [accounts.find(name) for name in ("Ada", "ada")] == [upper, lower]
    with pytest.raises(Refusal, match="differ only by case"):
        accounts.get_or_create("ADA")
    enrol("username,name\nAda,Ada King\nada,Ada Byron")
    assert sorted(listed(teacher, "username", "name")) == [
        ("Ada", "Ada King"),
        ("ada", "Ada Byron"),
    ]
    form = {"role": "student", "is_active": "on"}
    saved = teacher.post(f"/admin/core/user/{upper.pk}/change/", form | {"username": "Ada"})
    refused = teacher.post("/admin/core/user/add/", form | {"username": "aDa"})
    assert (saved.status_code, "differs only by case" in refused.text) == (302, True)
