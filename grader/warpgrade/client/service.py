"""The calls that submitting takes. Each is repeated through a short outage."""

import contextlib
import http.client
import json
import time
import urllib.error
import urllib.request
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import quote

from warpgrade.client.results import result_from
from warpgrade.client.transport import opener
from warpgrade.client.uploads import form_of, packed
from warpgrade.errors import GraderError, UsageError
from warpgrade.result import Result

REQUEST_SECONDS = 60
LONGEST_PAUSE_SECONDS = 3.0
SMALL_BYTES = 2**19
_TOO_LARGE = "The file is over the service's limit. If it is a notebook, clear its outputs."


class ServiceError(GraderError):
    """The service gave no score, through no fault of the submission."""


class Refused(UsageError):
    """The service said no. `code` is the API's, such as `past-deadline`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Receipt:
    id: str
    exercise: str
    attempt: int
    status: str


class Service:
    def __init__(self, url: str, token: str, *, patience: float = 30) -> None:
        """`patience` is how many seconds a call goes on being tried."""
        if not url.startswith(("http://", "https://")):
            raise UsageError(f'The service\'s address, "{url}", must start with https://.')
        if not (token.strip().isascii() and token.strip().isprintable()):
            raise UsageError("The token has characters that no token has. Copy it again.")
        self._url = url.rstrip("/").removesuffix("/api/v1")
        self._token = token.strip()
        self._patience = patience

    def grade(
        self,
        assignment: str,
        path: Path,
        *,
        student: str | None = None,
        key: str | None = None,
        timeout: float = 600,
    ) -> Result:
        receipt = self.submit(assignment, path, student=student, key=key)
        self.wait(receipt.id, timeout)
        return result_from(self.result(receipt.id), receipt.exercise, Path(path))

    def submit(
        self, assignment: str, path: Path, *, student: str | None = None, key: str | None = None
    ) -> Receipt:
        """Sending the same `key` again costs no attempt. With none, only retries share one."""
        fields = {"assignment": assignment} | ({"student": student} if student else {})
        name, content = packed(Path(path))
        # A server hangs up on a body far over its limit, which would look like an outage.
        if len(content) > SMALL_BYTES and len(content) > self._json("limits")["submission_bytes"]:
            raise Refused("too-large", _TOO_LARGE)
        content_type, body = form_of(fields, name, content)
        key = quote(key or uuid.uuid4().hex, safe="/:@")
        headers = {"Content-Type": content_type, "Idempotency-Key": key}
        return _receipt(self._json("submissions", body, headers))

    def wait(
        self, id: str, timeout: float = 600, progress: Callable[[str], None] = lambda _: None
    ) -> Receipt:
        """Until it is graded. `progress` is told its status."""
        deadline, pause = time.monotonic() + timeout, 0.25
        while (receipt := _receipt(self._json(f"submissions/{id}"))).status != "graded":
            if receipt.status == "held":
                raise ServiceError(
                    f"the grader failed on submission {id}, which now waits for the instructor. "
                    "It is kept, and this is no fault of yours."
                )
            if time.monotonic() > deadline:
                raise ServiceError(
                    f"submission {id} is still {receipt.status} after {timeout:g} s. "
                    "It is kept, and will be scored."
                )
            progress(receipt.status)
            time.sleep(pause)
            pause = min(1.2 * pause, LONGEST_PAUSE_SECONDS)
        return receipt

    def result(self, id: str) -> dict[str, Any]:
        return self._json(f"submissions/{id}/result")

    def report(self, id: str) -> str:
        return self._call(f"submissions/{id}/report", None, {}).decode(errors="replace")

    def _json(
        self, path: str, body: bytes | None = None, headers: Mapping[str, str] | None = None
    ) -> dict[str, Any]:
        if (answer := _object(self._call(path, body, headers or {}))) is None:
            raise ServiceError(f"{self._url} does not answer as a Warpgrade service does.")
        return answer

    def _call(self, path: str, body: bytes | None, headers: Mapping[str, str]) -> bytes:
        deadline, pause = time.monotonic() + self._patience, 0.25
        headers = {"Authorization": f"Bearer {self._token}", **headers}
        while True:
            try:
                request = urllib.request.Request(f"{self._url}/api/v1/{path}", body, headers)
                with opener().open(request, timeout=REQUEST_SECONDS) as answer:
                    return bytes(answer.read())
            except urllib.error.HTTPError as answer:
                with answer:
                    failure = self._failure(answer)
                if answer.code < 500 and answer.code != HTTPStatus.TOO_MANY_REQUESTS:
                    raise failure from None
            except (ValueError, http.client.InvalidURL) as error:
                raise UsageError(f'"{self._url}" is not an address: {error}') from None
            except (OSError, http.client.HTTPException) as error:
                reason = getattr(error, "reason", error)
                failure = ServiceError(f"{self._url} cannot be reached: {reason}")
            if time.monotonic() + pause > deadline:
                raise failure
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    def _failure(self, answer: urllib.error.HTTPError) -> Exception:
        problem: dict[str, Any] = {}
        with contextlib.suppress(OSError, http.client.HTTPException):
            problem = _object(answer.read()) or {}
        if answer.code < 500 and {"code", "message"} <= problem.keys():
            return Refused(str(problem["code"]), str(problem["message"]))
        if answer.code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            return Refused("too-large", _TOO_LARGE)
        if moved := answer.headers.get("Location"):
            return ServiceError(
                f"{self._url} redirects to {moved}. Give the service's own address."
            )
        return ServiceError(f"{self._url} answered {answer.code}. {problem.get('message', '')}")


def _object(body: bytes) -> dict[str, Any] | None:
    try:
        data = json.loads(body)
    except ValueError:
        return None
    return data if isinstance(data, dict) else None


def _receipt(data: Mapping[str, Any]) -> Receipt:
    try:
        return Receipt(data["id"], data["exercise"], data["attempt"], data["status"])
    except KeyError as missing:
        raise ServiceError(f"the service's answer has no {missing}.") from None
