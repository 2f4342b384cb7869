"""One student, as the class page needs them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from warpgrade.report.wording import ratio_label


@dataclass(frozen=True)
class Member:
    name: str
    result: Mapping[str, Any]
    """As `Result.to_dict` gives it. With no score, `status` and `error` are enough."""
    source: str = ""
    """The text of the submission's files, one after another."""
    id: str = ""
    """Tells two students of one name apart."""
    link: str = ""
    """The address of the student's own report. It goes into the page as it is given."""
    note: str = ""


@dataclass(frozen=True)
class Row:
    """What is kept of a member, so that a page for a large class needs little memory."""

    name: str
    id: str
    link: str
    note: str
    score: float | None
    correct: bool
    ratio: float | None
    basis: str
    """As it is shown, so it also says if the ratio is approximate."""
    problem: str
    error: str

    @classmethod
    def of(cls, member: Member) -> "Row":
        result, speed = member.result, member.result.get("speed") or {}
        return cls(
            member.name,
            "" if member.id == member.name else member.id,
            member.link,
            member.note,
            result.get("score"),
            bool(result.get("correct")),
            speed.get("ratio"),
            ratio_label(speed.get("basis", ""), speed.get("approximate", False)),
            next((problem.kind for problem in problems_in(result)), ""),
            result.get("error") or "",
        )


@dataclass(frozen=True)
class Problem:
    kind: str
    severity: str
    message: str


def problems_in(result: Mapping[str, Any]) -> list[Problem]:
    """The first finding of each kind, errors first. A failure with none is a wrong answer."""
    found: dict[str, Problem] = {}
    for finding in result.get("findings", ()):
        kind = finding["kind"]
        found.setdefault(kind, Problem(kind, finding["severity"], finding["message"]))
    failed = [test for test in result.get("tests", ()) if not (test["passed"] or test["skipped"])]
    if failed and not any(problem.severity == "error" for problem in found.values()):
        found["wrong-answer"] = Problem("wrong-answer", "error", failed[0]["message"])
    return sorted(found.values(), key=lambda problem: problem.severity != "error")
