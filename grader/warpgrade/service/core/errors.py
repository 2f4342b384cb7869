"""The error that rejects a request, and the HTTP status of each error code."""

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError

_STATUSES = {
    "unauthorized": 401,
    "forbidden": 403,
    "not-open": 403,
    "past-deadline": 403,
    "no-attempts-left": 403,
    "not-found": 404,
    "conflict": 409,
    "not-ready": 409,
    "too-large": 413,
    "invalid": 422,
    "rate-limited": 429,
    "unavailable": 503,
}


class Refusal(Exception):
    """A request that the service rejects. `code` is for programs, and the message for people."""

    def __init__(self, code: str, message: str, *, retry_seconds: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.status = _STATUSES.get(code, 403)
        self.retry_seconds = retry_seconds

    @classmethod
    def of(cls, error: ValidationError) -> "Refusal":
        fields = error.update_error_dict({})
        reasons = (f"{name}: {' '.join(ValidationError(fields[name]).messages)}" for name in fields)
        return cls("invalid", " ".join(reasons).replace(f"{NON_FIELD_ERRORS}: ", ""))
