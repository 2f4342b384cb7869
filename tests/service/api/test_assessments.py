"""An assessment, from opening it to verifying its certificate, with no page."""

from django.test import Client

from warpgrade.service.core.models import Assignment


def test_from_opening_to_a_certificate(
    course, staff_api, api_of, client_of, ada, bob, submit, finish
):
    student, sittings = api_of(ada), "assessments/final/sittings"
    assert student("post", sittings, None, 403)["code"] == "not-open"
    staff_api("post", "assessments/final/extra-time", {"student": "ada", "minutes": 30})
    assert staff_api("patch", "assessments/final", {"open": True})["open"]
    student("get", "assignments/final-2/task", None, 403)
    student("get", "assignments/final-2/figures/plan.svg", None, 403)
    sitting = student("post", sittings)
    assert (sitting["state"], sitting["needed"]) == ("running", 160)
    assert "An unseen riddle" in student("get", "assignments/final-2/task")["lesson"]
    assert "<svg" in client_of(ada).get("/api/v1/assignments/final-2/figures/plan.svg").text
    for problem in sitting["problems"]:
        finish(submit(Assignment.objects.get(slug=problem["assignment"]), ada), 100)
    assert not staff_api("patch", "assessments/final", {"open": False})["open"]

    [certificate] = student("get", "certificates")
    assert staff_api("get", sittings)[0]["certificate"] == certificate
    assert api_of(bob)("get", sittings) == api_of(bob)("get", "certificates") == []
    signed = Client().get(f"/api/v1/certificates/{certificate['id']}").json()["credential"]

    def verify(credential):
        body = {"credential": credential}
        return Client().post("/api/v1/certificates/verify", body, "application/json").json()

    assert (verify(signed)["holder"], verify(signed + "x")["code"]) == ("ada", "invalid")
    own = f"sittings/{sitting['id']}"
    staff_api("delete", f"{own}/certificate", None, 204)
    assert verify(signed)["code"] == "revoked"
    assert staff_api("post", f"{own}/certificate")["id"] != certificate["id"]
    assert "still sitting" in staff_api("post", f"{own}/retake", None, 409)["message"]
    allowances = staff_api("get", "assessments/final/allowances")
    assert allowances == [{"student": "ada", "extra_minutes": 30, "sittings": 1}]
