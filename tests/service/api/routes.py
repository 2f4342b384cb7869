"""The API's routes for marking, people and assessments."""

from tests.service.harness.routes import Route
from tests.service.pages.routes import adas_certificate, adas_sitting
from warpgrade.service.core import accounts


def _assignment(world):
    return [world.assignment.slug]


def _submission(world):
    return [world.submission.pk]


def _ada(world):
    return [world.ada.username]


def _exam(world):
    return [adas_sitting(world).exam_id]


def _sitting(world):
    return [adas_sitting(world).pk]


def _leaver(world):
    return [accounts.get_or_create("leaver").username]


_BY_OPERATION = {
    "get_assignment": Route("student", _assignment),
    "get_task": Route("student", _assignment),
    "get_figure": Route("student", lambda world: [world.assignment.slug, "hidden_tests.py"]),
    "list_extensions": Route("staff", _assignment),
    "get_policy": Route("student"),
    "set_policy": Route("instructor"),
    "get_scores_csv": Route("staff", _assignment),
    "get_submissions_zip": Route("staff", _assignment),
    "get_class_page": Route("staff", _assignment),
    "get_leaderboard": Route("student", _assignment),
    "set_mark": Route("staff", _assignment),
    "get_log": Route("staff", _assignment),
    "list_comments": Route("owner", _submission),
    "add_comment": Route("staff", _submission, about_ada=True),
    "remove_comment": Route("staff", lambda world: [world.comment.pk], about_ada=True),
    "request_regrade": Route("owner", _submission),
    "list_regrade_requests": Route("student"),
    "answer_regrade_request": Route("staff", lambda world: [world.request.pk], about_ada=True),
    "get_roster": Route("staff"),
    "post_roster": Route("instructor"),
    "get_person": Route("staff", _ada, about_ada=True),
    "change_person": Route("instructor", _ada),
    "delete_person": Route("instructor", _leaver),
    "export_person": Route("instructor", _ada),
    "create_sign_in_links": Route("instructor"),
    "get_account": Route("student"),
    "change_account": Route("student"),
    "get_progress": Route("student"),
    "list_own_tokens": Route("student"),
    "create_own_token": Route("student"),
    "revoke_own_token": Route("owner", lambda world: [accounts.issue_token(world.ada)[0].pk]),
    "list_assessments": Route("student"),
    "change_assessment": Route("instructor", _exam),
    "list_sittings": Route("student", _exam),
    "start_sitting": Route("student", _exam),
    "get_sittings_csv": Route("staff", _exam),
    "list_allowances": Route("instructor", _exam),
    "give_extra_time": Route("instructor", _exam),
    "allow_retake": Route("instructor", _sitting),
    "reissue_certificate": Route("instructor", _sitting),
    "revoke_certificate": Route("instructor", _sitting),
    "list_certificates": Route("student"),
    "verify_certificate": Route("anyone"),
    "get_certificate": Route("anyone", adas_certificate),
}
ROUTES = {f"api:{name}": route for name, route in _BY_OPERATION.items()}
ROUTES["browse-api"] = Route("anyone")
