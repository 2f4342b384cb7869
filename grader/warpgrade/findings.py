"""What the grader has to say about a line of a student's program."""

from dataclasses import dataclass
from typing import Any, Literal

Severity = Literal["error", "advice"]

ERROR_KINDS = (
    "out-of-bounds", "race", "uninitialized", "barrier-divergence", "misaligned",
    "invalid-launch", "compile-error", "hang", "exception", "unsupported", "rule",
)  # fmt: skip
WRONG_VALUE = "wrong-value"
"""The kind of the advice that explains a wrong answer."""
# After one of these, every later test would only fail the same way.
_FATAL_KINDS = ("hang", "compile-error", "rule")
_JSON_FIELDS = (
    "kind", "severity", "file", "line", "other_file", "other_line", "kernel", "message", "note",
    "other_note",
)  # fmt: skip


@dataclass(frozen=True, order=True)
class Place:
    """A line of one of the student's own files."""

    file: str
    line: int


@dataclass(frozen=True)
class Finding:
    """One fault or one remark on speed.

    `message` stands alone: it says what happened and what to try. `note` and `other_note` are
    short captions that a report prints under the source of `line` and `other_line`.
    """

    kind: str
    message: str
    severity: Severity = "error"
    file: str | None = None
    line: int | None = None
    other_line: int | None = None
    other_file: str | None = None
    kernel: str | None = None
    note: str = ""
    other_note: str = ""
    count: int = 1
    """How many repeats were folded into this finding."""


class Fault(Exception):
    """The submission caused an error finding. If it is `fatal`, no more tests are run.

    `among` is all of the call's findings, and `others` the rest of them: unrelated errors, and
    advice that may name the cause.
    """

    def __init__(
        self, finding: Finding, *, fatal: bool = False, among: tuple[Finding, ...] = ()
    ) -> None:
        super().__init__(finding.message)
        self.finding = finding
        self.others = tuple(each for each in among if each is not finding)
        self.fatal = fatal or finding.kind in _FATAL_KINDS


def finding_at(
    place: Place | None,
    kind: str,
    message: str,
    kernel: str | None = None,
    other: Place | None = None,
    **more: Any,
) -> Finding:
    """`other` is a second line that it points to. `more` holds any other fields of `Finding`."""
    return Finding(
        kind,
        message,
        file=place.file if place else None,
        line=place.line if place else None,
        other_line=other.line if other else None,
        other_file=other.file if other and place and other.file != place.file else None,
        kernel=kernel,
        **more,
    )


def finding_to_dict(finding: Finding) -> dict[str, Any]:
    """A finding as it appears in a result and in the report of `run`."""
    return {name: getattr(finding, name) for name in _JSON_FIELDS}
