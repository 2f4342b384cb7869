"""A client of the service's API: submit, wait, and fetch the result.

It needs only the base install. Each call is retried through a short outage.
"""

import contextlib
import io
import json
import re
import time
import uuid
import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from warpgrade.errors import GraderError, UsageError
from warpgrade.findings import Fault
from warpgrade.result import FORMAT, Evidence, Result, result_from_dict
from warpgrade.submission import read_sources, read_submission
from warpgrade.submission.containers import read_files, with_headers
from warpgrade.text import printable

if TYPE_CHECKING:
    import requests

REQUEST_SECONDS = 60
LONGEST_PAUSE_SECONDS = 3.0
SMALL_BYTES = 2**19
"""A file up to this size is sent without first asking for the service's limit."""
_TOO_LARGE = "The file is over the service's limit. If it is a notebook, clear its outputs."


class ServiceError(GraderError):
    """The service gave no score, through no fault of the submission."""


class Refused(UsageError):
    """The service rejected the request. `code` is the API's error code, such as `past-deadline`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Receipt:
    id: str
    exercise: str
    attempt: int
    status: str
    late_reason: str = ""


class Service:
    def __init__(self, url: str, token: str, *, retry_seconds: float = 30) -> None:
        """A call that meets an outage is retried for up to `retry_seconds`."""
        if not url.startswith(("http://", "https://")):
            raise UsageError(f'The service\'s address, "{url}", must start with https://.')
        if not (token.strip().isascii() and token.strip().isprintable()):
            raise UsageError("The token has characters that no token has. Copy it again.")
        self._url = url.rstrip("/").removesuffix("/api/v1")
        self._token = token.strip()
        self._retry_seconds = retry_seconds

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
        """Upload a file or folder. Sending the same idempotency `key` again costs no attempt."""
        fields = {"assignment": assignment} | ({"student": student} if student else {})
        name, content = packed(Path(path))
        # A server hangs up on a body far over its limit, which would look like an outage.
        if len(content) > SMALL_BYTES and len(content) > self._json("limits")["submission_bytes"]:
            raise Refused("too-large", _TOO_LARGE)
        form = {field: value.encode(errors="replace") for field, value in fields.items()}
        name = re.sub(r'["\\\r\n]', "_", name).encode(errors="replace").decode()
        headers = {"Idempotency-Key": quote(key or uuid.uuid4().hex, safe="/:@")}
        files = {"file": (name, content)}
        return _receipt(self._json("submissions", headers=headers, data=form, files=files))

    def wait(
        self, id: str, timeout: float = 600, progress: Callable[[str], None] = lambda _: None
    ) -> Receipt:
        """Poll until the submission is graded, calling `progress` with each status."""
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
        return self._call(f"submissions/{id}/report").decode(errors="replace")

    def _json(self, path: str, **options: Any) -> dict[str, Any]:
        if (answer := _json_object(self._call(path, **options))) is None:
            raise ServiceError(f"{self._url} does not answer as a Warpgrade service does.")
        return answer

    def _call(self, path: str, headers: Mapping[str, str] | None = None, **body: Any) -> bytes:
        """Return the response's body. Retries after a network error, a 5xx or a 429."""
        deadline, pause = time.monotonic() + self._retry_seconds, 0.25
        url = f"{self._url}/api/v1/{path}"
        headers = {"Authorization": f"Bearer {self._token}", **(headers or {})}
        while True:
            try:
                with send_request(url, headers, REQUEST_SECONDS, **body) as response:
                    status = response.status_code
                    if 200 <= status < 300:
                        return response.content
                    failure = self._failure(response)
            except ValueError as error:
                raise UsageError(f'"{self._url}" is not an address: {error}') from None
            except OSError as error:
                failure = ServiceError(f"{self._url} cannot be reached: {root_cause(error)}")
            else:
                if status < 500 and status != HTTPStatus.TOO_MANY_REQUESTS:
                    raise failure
            if time.monotonic() + pause > deadline:
                raise failure
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    def _failure(self, response: "requests.Response") -> Exception:
        status = response.status_code
        problem: dict[str, Any] = {}
        with contextlib.suppress(OSError):
            problem = _json_object(response.content) or {}
        if status < 500 and {"code", "message"} <= problem.keys():
            return Refused(str(problem["code"]), str(problem["message"]))
        if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            return Refused("too-large", _TOO_LARGE)
        if moved := response.headers.get("Location"):
            return ServiceError(
                f"{self._url} redirects to {moved}. Give the service's own address."
            )
        return ServiceError(f"{self._url} answered {status}. {problem.get('message', '')}")


@contextlib.contextmanager
def send_request(
    url: str, headers: Mapping[str, str], timeout: float, **body: Any
) -> Iterator["requests.Response"]:
    """Send one GET, or one POST if `data` or `files` is given. The response's body is left unread.

    This uses an adapter with no session. A session would add passwords from `.netrc`, and read a
    redirect's body even when told not to follow it. A redirect is never followed, since that would
    send a token or a score to another address.
    """
    import ssl

    import requests  # Slow to import, and most commands never need it.

    # With no `auth`, a password in the URL would replace the Authorization header.
    request = requests.Request(
        "POST" if body else "GET", url, dict(headers), auth=lambda unchanged: unchanged, **body
    )
    proxies = requests.utils.get_environ_proxies(url)
    proxies.pop("all", None)  # Usually SOCKS, which needs another package.
    # The system's certificates include an institution's own authority, and certifi's do not.
    trusted = ssl.get_default_verify_paths()
    verify = trusted.cafile or trusted.capath or True
    with (
        contextlib.closing(requests.adapters.HTTPAdapter()) as adapter,
        adapter.send(request.prepare(), True, timeout, verify, proxies=proxies) as response,
    ):
        yield response


def root_cause(error: BaseException) -> BaseException:
    """The system's own error, without the wrappers of requests and urllib3, which quote the URL."""
    while type(error).__module__.startswith(("requests.", "urllib3.")) and error.__context__:
        error = error.__context__
    return error


def _json_object(body: bytes) -> dict[str, Any] | None:
    try:
        data = json.loads(body)
    except ValueError:
        return None
    return data if isinstance(data, dict) else None


def _receipt(data: Mapping[str, Any]) -> Receipt:
    late = printable(str(data.get("late_reason", "")))
    try:
        return Receipt(data["id"], data["exercise"], data["attempt"], data["status"], late)
    except KeyError as missing:
        raise ServiceError(f"the service's answer has no {missing}.") from None


def result_from(data: dict[str, Any], title: str, submission: Path) -> Result:
    """Build a `Result` from the service's JSON, so that any report or platform can show it.

    Fields that a newer service has added are dropped. The result has no ledger and no hints.
    """
    if data.get("format") != FORMAT:
        raise GraderError(f"the service's result has format {data.get('format')}. Upgrade here.")
    # The service knows the exercise, so it may have chosen a file that this cannot.
    main, sources = "", {}
    with contextlib.suppress(Fault):
        sources = read_sources(submission)
        answer = read_submission(submission)
        sources |= answer.files
        main = "" if data.get("note") else answer.main
    seed = "withheld" if data["seed"] is None else data["seed"]
    return result_from_dict(data | {"seed": seed}, Evidence(title, main, sources))


def packed(path: Path) -> tuple[str, bytes]:
    """The name and bytes to upload: a file as it is, or a zip of a folder or a file and headers."""
    try:
        if not path.is_dir() and len(with_headers(path)) == 1:
            return path.name, path.read_bytes()
        files = read_files(path)
    except OSError as error:
        raise UsageError(f"{error.filename or path}: {error.strerror or error}.") from error
    except Fault as fault:
        raise UsageError(fault.finding.message) from fault
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        for name, content in files.items():
            # No dates are stored, so a resent folder has the same bytes and matches its key.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return f"{path.resolve().name}.zip", saved.getvalue()
