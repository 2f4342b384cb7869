"""The database models. Write to them through the functions of `core`, which enforce the rules."""

from warpgrade.service.core.models.accounts import Membership, Role, SignInLink, Token, User
from warpgrade.service.core.models.assignments import (
    Assignment,
    Basis,
    CoursePolicy,
    Edition,
    Extension,
)
from warpgrade.service.core.models.marking import Change, ClassPage, Comment, Mark, RegradeRequest
from warpgrade.service.core.models.operations import Job, Webhook, Worker
from warpgrade.service.core.models.submissions import Source, Status, Submission, Verdict

__all__ = [
    "Assignment", "Basis", "Change", "ClassPage", "Comment", "CoursePolicy", "Edition", "Extension",
    "Job", "Mark", "Membership", "RegradeRequest", "Role", "SignInLink", "Source", "Status",
    "Submission", "Token", "User", "Verdict", "Webhook", "Worker",
]  # fmt: skip
