import html
import re
from datetime import timedelta

import jwt
import pytest
from django.contrib.auth import get_user
from django.test import Client

from tests.service.lti.course_platform import ROLES, key_pair
from warpgrade.service.core.models import Assignment, SignInLink, User
from warpgrade.service.lti import platforms
from warpgrade.service.lti.models import GradeCell
from warpgrade.service.lti.platforms import CLAIM

one_database = pytest.mark.parametrize("engine", ["sqlite"])


def assert_refused(answer, reason="", status=403):
    assert answer.status_code == status
    assert reason in html.unescape(answer.text)
    assert not User.objects.exists()
    assert not SignInLink.objects.exists()


def test_a_launch_signs_the_student_in_at_the_assignment(launch, browser):
    answer = launch("u1")
    first = get_user(browser)
    assert (answer.status_code, first.role, first.name) == (302, "student", "<b>u1</b>")
    assert "homework" in answer["Location"]
    launch("u2")
    assert get_user(browser) != first, "One email address is not one person."
    launch("u1")
    assert get_user(browser) == first


def test_a_launch_works_once(signed, browser):
    form = signed()
    assert browser.post("/lti/launch/", form).status_code == 302
    again = browser.post("/lti/launch/", form)
    assert (again.status_code, "used before" in again.text) == (403, True)


@one_database
def test_a_wrong_signature_is_refused(signed, browser):
    form = signed()
    header = {"kid": jwt.get_unverified_header(form["id_token"])["kid"]}
    claims = jwt.decode(form["id_token"], options={"verify_signature": False})
    altered = jwt.encode(claims | {"sub": "u2"}, None, "none").split(".")[1]
    head, _, signature = form["id_token"].split(".")
    for token in (
        jwt.encode(claims, key_pair("stranger")[0], "RS256", header),
        jwt.encode(claims, "a shared secret that nobody agreed on", "HS256", header),
        jwt.encode(claims, None, "none", header),
        f"{head}.{altered}.{signature}",
        *("", "a.b.c", "e30.e30.", "W10.W10.", "e30.bnVsbA."),
    ):
        assert_refused(browser.post("/lti/launch/", form | {"id_token": token}))
    assert browser.post("/lti/launch/", form).status_code == 302


@one_database
def test_a_token_for_something_else_is_refused(launch, signed, browser, platform, monkeypatch):
    assert_refused(launch(iss="https://other.example.test"), "another issuer")
    assert_refused(launch(aud="client-2"), "another tool")
    assert_refused(launch(aud=["client-1", "client-2"], azp="client-2"), "another tool")
    assert_refused(launch(**{f"{CLAIM}deployment_id": "deployment"}), '"deployment" is not')
    assert_refused(launch(**{f"{CLAIM}version": "1.1"}), "version")
    assert_refused(launch(sub="a\0b"), "not text", status=422)
    assert_refused(browser.post("/lti/launch/", signed() | {"state": signed()["state"]}), "state")
    form = signed()
    claims = jwt.decode(form["id_token"], options={"verify_signature": False})
    for changed, reason in (({"exp": 1}, "expired"), ({"nonce": "mine"}, "did not begin here")):
        token = platform.registration.platform_encode_and_sign(claims | changed)
        assert_refused(browser.post("/lti/launch/", form | {"id_token": token}), reason)
    monkeypatch.setattr(platforms, "LOGIN_LIFETIME", timedelta(seconds=-1))
    assert_refused(browser.post("/lti/launch/", form), "expired")


def test_an_unknown_platform_is_named(platform, browser):
    for issuer in ("<i>", "a\0b"):
        answer = browser.get("/lti/login/", {"iss": issuer, "login_hint": "u1"})
        assert_refused(answer, issuer)
        assert "<i>" not in answer.text


@one_database
def test_another_browser_must_confirm_whose_account_it_is(signed):
    other = Client()
    answer = other.post("/lti/launch/", signed())
    assert (answer.status_code, get_user(other).is_authenticated) == (200, False)
    link = html.unescape(re.search(r'<a href="(.*?)"', answer.text)[1])
    assert "homework" in other.post(link)["Location"]
    assert get_user(other).name == "<b>u1</b>"


@one_database
def test_a_sign_in_link_leads_to_no_other_site(signed):
    for page in ("//elsewhere.example.test/", "https://elsewhere.example.test/", "/\\elsewhere"):
        text = Client().post("/lti/launch/", signed()).text
        link = re.search(r'<a href="(.*?)\?', text)[1]
        assert Client().post(f"{link}?next={page}")["Location"] == "/"


@one_database
def test_only_teachers_of_listed_courses_are_instructors(launch, browser, platform):
    launch("u1", "Instructor")
    assert not get_user(browser).is_instructor
    platform.record.instructor_courses = "course-1"
    platform.record.save()
    launch("u1", "Instructor")
    assert get_user(browser).is_instructor
    assert not GradeCell.objects.exists()
    elsewhere = "http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor"
    launch("u1", **{f"{CLAIM}roles": [elsewhere, f"{ROLES}Learner"]})
    assert not get_user(browser).is_instructor


@one_database
def test_a_closed_account_or_assignment_stays_closed(launch):
    launch()
    Assignment.objects.update(published=False)
    assert "is not open" in launch().text
    User.objects.update(is_active=False)
    assert "is closed" in launch().text


def test_a_teacher_links_an_assignment(launch, browser, platform):
    assert_refused(launch("u1", "Learner", "link"), "staff")
    ticket = re.search(r'name="ticket" value="(.*?)"', launch("t1", "Instructor", "link").text)[1]
    assert_refused(browser.post("/lti/choose/", {"ticket": f"{ticket}x", "assignment": "homework"}))
    assert_refused(
        browser.post("/lti/choose/", {"ticket": ticket, "assignment": "no\0ne"}), status=422
    )
    page = browser.post("/lti/choose/", {"ticket": ticket, "assignment": "homework"}).text
    assert f'action="{platform.url}/linked"' in page
    token = re.search(r'name="JWT" value="(.*?)"', page)[1]
    (item,) = platform.configuration.validate_deeplinking_resp({"JWT": token})
    assert (item["custom"], item["lineItem"]["scoreMaximum"]) == ({"assignment": "homework"}, 100)
    claims = platform.configuration.tool_validate_and_decode(token)
    assert claims["https://purl.imsglobal.org/spec/lti-dl/claim/data"] == "echo me"


@pytest.mark.parametrize("engine", ["sqlite"])
def test_an_assistant_of_a_trusted_course_is_an_assistant_here(platform, launch, browser):
    platform.record.instructor_courses = "course-1"
    platform.record.save()
    membership = "http://purl.imsglobal.org/vocab/lis/v2/membership"
    roles = [f"{membership}#Instructor", f"{membership}/Instructor#TeachingAssistant"]
    claims = {"https://purl.imsglobal.org/spec/lti/claim/roles": roles}
    launch("t1", **claims)
    assert get_user(browser).role == "assistant"
    launch("t2", "Instructor")
    launch("t2", **claims)
    assert get_user(browser).role == "instructor"
