"""The database models. Write to them through the functions of `core`, which enforce the rules."""

from warpgrade.service.core.models.accounts import Role, SignInLink, Token, User
from warpgrade.service.core.models.assignments import Assignment, Basis, Edition, Extension
from warpgrade.service.core.models.operations import Job, Webhook, Worker
from warpgrade.service.core.models.submissions import Source, Status, Submission, Verdict

__all__ = [
    "Assignment", "Basis", "Edition", "Extension", "Job", "Role", "SignInLink", "Source", "Status",
    "Submission", "Token", "User", "Verdict", "Webhook", "Worker",
]  # fmt: skip
