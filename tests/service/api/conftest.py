import pytest

from tests.service.pages.conftest import (  # noqa: F401 (fixtures)
    _keys,
    certificate,
    course,
    final,
    problems,
    samples,
)


@pytest.fixture
def api_of(client_of):
    """`api_of(user)("post", "policy", body, 200)` checks the status, and gives the JSON."""

    def api_of(user):
        client = client_of(user)

        def call(method, path, body=None, status=200):
            sent = {} if body is None else {"data": body, "content_type": "application/json"}
            answer = getattr(client, method)(f"/api/v1/{path}", **sent)
            assert answer.status_code == status, answer.text
            return answer.json() if answer.content else None

        return call

    return api_of


@pytest.fixture
def staff_api(api_of, instructor):
    return api_of(instructor)
