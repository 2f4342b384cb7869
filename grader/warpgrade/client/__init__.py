"""A client of the service's API. It needs only the base install."""

from warpgrade.client.service import (
    Receipt,
    Refused,
    Service,
    ServiceError,
    result_from,
    root_cause,
    send_request,
)

__all__ = [
    "Receipt", "Refused", "Service", "ServiceError", "result_from", "root_cause", "send_request",
]  # fmt: skip
