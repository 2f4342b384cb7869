"""Reading and writing one student's cell in a platform's gradebook column, over HTTP."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode, urlsplit

import requests
from django.core.cache import cache
from pylti1p3.assignments_grades import AssignmentsGradesService
from pylti1p3.contrib.django.service_connector import DjangoServiceConnector
from pylti1p3.exception import LtiServiceException
from pylti1p3.grade import Grade

from warpgrade.service.core.gradebook import Standing
from warpgrade.service.core.jobs import PermanentError, RetryableError
from warpgrade.service.lti.models import GradeCell, Platform
from warpgrade.service.lti.platforms import PlatformSession, registration_of

SCORE_SCOPE: Any = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
RESULT_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/result.readonly"
CANVAS_EXTENSION = "https://canvas.instructure.com/lti/submission"
_RESULTS_TYPE = "application/vnd.ims.lis.v2.resultcontainer+json"
_PERMANENT_STATUSES = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE, HTTPStatus.UNPROCESSABLE_ENTITY)
_NOT_READABLE = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED)


@dataclass(frozen=True)
class Shown:
    """The grade that a platform has."""

    score: float
    maximum: float

    @property
    def share(self) -> float:
        return self.score / self.maximum


def read_grade(cell: GradeCell) -> Shown | None:
    """None if the cell is empty, or if the platform does not let us read it."""
    if not cell.readable:
        return None
    address, subject = urlsplit(cell.line_item), cell.identity.subject
    query = "&".join(filter(None, (address.query, urlencode({"user_id": subject}))))
    url = address._replace(path=f"{address.path.rstrip('/')}/results", query=query).geturl()
    with _connection(cell, RESULT_SCOPE) as connector:
        try:
            answer = connector.make_service_request([RESULT_SCOPE], url, accept=_RESULTS_TYPE)
        except LtiServiceException as error:
            if error.response.status_code in _NOT_READABLE:
                return None
            raise
    results = answer["body"] if isinstance(answer["body"], list) else []
    for each in results:
        if isinstance(each, dict) and str(each.get("userId")) == subject:
            score, maximum = each.get("resultScore"), each.get("resultMaximum") or 1
            if isinstance(score, int | float) and isinstance(maximum, int | float):
                return Shown(score, maximum)
    return None


def post_grade(cell: GradeCell, standing: Standing, *, new_submission: bool) -> None:
    """A standing with no score clears the cell."""
    assert cell.stamped_at
    # On Canvas, `prioritize_non_tool_grade` would keep any grade at all, our own last one too.
    extension: dict[str, object] = {"new_submission": new_submission}
    claims: dict[str, object] = {CANVAS_EXTENSION: extension}
    if standing.submitted_at:
        extension["submitted_at"] = _iso(standing.submitted_at)
        claims["submission"] = {"submittedAt": extension["submitted_at"]}
    grade = Grade().set_user_id(cell.identity.subject).set_timestamp(_iso(cell.stamped_at))
    grade.set_extra_claims(claims)
    if standing.score is None or standing.max_score is None:
        grade.set_activity_progress("Initialized").set_grading_progress("NotReady")
    else:
        grade.set_activity_progress("Completed").set_grading_progress("FullyGraded")
        grade.set_score_given(standing.score).set_score_maximum(standing.max_score)
        if standing.explanation:
            grade.set_comment(standing.explanation)
    with _connection(cell, SCORE_SCOPE) as connector:
        column: Any = {"scope": [SCORE_SCOPE], "lineitem": cell.line_item}
        AssignmentsGradesService(connector, column).put_grade(grade)


def _iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")


@contextlib.contextmanager
def _connection(cell: GradeCell, scope: str) -> Iterator["_Connector"]:
    """Turns each failure into a job's error."""
    connector = _Connector(cell.identity.platform, scope)
    try:
        yield connector
    except LtiServiceException as error:
        connector.forget_token()
        permanent = error.response.status_code in _PERMANENT_STATUSES
        error_type = PermanentError if permanent else RetryableError
        raise error_type(f"{cell}: {error} {error.response.text[:300]!r}") from error
    except requests.RequestException as error:
        raise RetryableError(f"{cell}: {error}") from error


class _Connector(DjangoServiceConnector):
    """Caches an access token per platform, not per issuer, which Canvas schools would share."""

    def __init__(self, platform: Platform, scope: str) -> None:
        super().__init__(registration_of(platform), PlatformSession())
        self._key = f"lti-token-{platform.pk}-{scope}"

    def _get_cache_key(self, scope_key: str) -> str:
        return self._key

    def forget_token(self) -> None:
        cache.delete(self._key)
