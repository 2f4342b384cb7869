"""Classroom 50: a public folder with `autograder.py`, and `result.json` in the checkout."""

import datetime
import json
import math
import os
import re
import shutil
from pathlib import Path
from typing import Any

from warpgrade.export.feedback import report_text, rows_of
from warpgrade.export.interface import BundleParts, Handin, Platform, write_result, write_template
from warpgrade.result import Result

_VARIABLES = {
    "classroom": "CLASSROOM",
    "assignment": "ASSIGNMENT",
    "assignment_type": "ASSIGNMENT_TYPE",
    "owner": "OWNER",
    "submission": "SUBMISSION_TAG",
    "commit": "COMMIT_URL",
    "release": "RELEASE_URL",
    "review": "REVIEW_URL",
}


def report(result: Result) -> str:
    """`result.json`. The student is identified by variables that Classroom 50's runner sets."""
    fields: dict[str, Any] = {"schema": "classroom50/result/v1"}
    fields |= {field: os.environ.get(name, "") for field, name in _VARIABLES.items()}
    fields["review"] = fields["review"] or fields["commit"]
    fields["datetime"] = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    if result.score is None:
        # With no tests and a score of 0 out of 0, it would count as a pass.
        return json.dumps(fields | {"error": report_text(result)}, indent=2)
    tests = _tests(result)
    totals = {name: sum(test[name] for test in tests) for name in ("score", "max-score")}
    return json.dumps(fields | totals | {"tests": tests}, indent=2)


def release_body(result: Result) -> str:
    """Markdown, with the report in a fence that nothing in it can close."""
    # Cutting long runs of backticks keeps the fence short, and the page within GitHub's limit.
    text = re.sub(r"`{10,}", "`" * 9 + "...", report_text(result))
    fence = "`" * 10
    return f"{fence}text\n{text}\n{fence}\n"


def _tests(result: Result) -> list[dict[str, Any]]:
    """Points must be whole. They are rounded down, so that no failure becomes full marks."""
    rows = rows_of(result)
    scale = 1 if all(float(row.max_score).is_integer() for row in rows) else 100

    def whole(points: float) -> int:
        return math.floor(round(scale * points, 6))

    return [
        {
            "test-name": row.name,
            "passed": row.passed,
            "score": whole(row.score),
            "max-score": whole(row.max_score),
        }
        for row in rows
    ]


def _lay_out(parts: BundleParts, folder: Path) -> None:
    shutil.copytree(parts.installer, folder / "installer")
    shutil.copytree(parts.task, folder / "task")
    write_template("classroom50/autograder.py", folder / "autograder.py")


def _deliver(checkout: Path, result: Result) -> int:
    if result.score is None:
        # Print one line, since the runner obeys any line of the log that starts with `::`.
        print("warpgrade:", " ".join(str(result.error).split()).replace("##[", "## ["))
        return 3
    write_result(checkout / "release-body.md", release_body(result))
    write_result(checkout / "result.json", report(result))
    return 0


PLATFORM = Platform(
    name="classroom50",
    title="Classroom 50",
    default_limits=None,
    lay_out=_lay_out,
    collect=Handin,
    deliver=_deliver,
    is_public=True,
)
