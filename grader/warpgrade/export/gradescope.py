"""Gradescope: a zip that it builds an image from, and `results/results.json`."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

from warpgrade.export import interface
from warpgrade.export.feedback import report_text, rows_of
from warpgrade.report.wording import ratio_label
from warpgrade.result import Result


def report(result: Result) -> str:
    # The default at the top level, `simple_format`, would render a student's HTML.
    formats = {"output_format": "text", "test_output_format": "text", "test_name_format": "text"}
    if result.score is None:
        return json.dumps({"output": report_text(result), **formats}, indent=2)
    status = _status(result.status == "passed")
    tests: list[dict[str, Any]] = [
        {"name": "Report", "status": status, "output": report_text(result)}
    ]
    tests += [
        {
            "name": row.name,
            "score": row.score,
            "max_score": row.max_score,
            "status": _status(row.passed),
            "output": row.text,
        }
        for row in rows_of(result)
    ]
    leaderboard: list[dict[str, Any]] = [{"name": "Score", "value": result.score}]
    if speed := result.speed:
        name = f"Time over the reference's, {ratio_label(speed.basis, speed.approximate)}"
        leaderboard.append({"name": name, "value": speed.ratio, "order": "asc"})
    results = {"score": result.score, **formats, "tests": tests, "leaderboard": leaderboard}
    return json.dumps(results, indent=2)


def _status(passed: bool) -> str:
    return "passed" if passed else "failed"


def _lay_out(parts: interface.BundleParts, folder: Path) -> None:
    shutil.copytree(parts.installer, folder / "installer")
    shutil.copytree(parts.task, folder / "task")
    for script in ("setup.sh", "run_autograder"):
        interface.write_template(f"gradescope/{script}", folder / script, parts=parts)


def _collect(top: Path) -> interface.Handin:
    try:
        metadata = json.loads((top / "submission_metadata.json").read_bytes())
        # Take the least address, so that a group in any order is one student to the service.
        student = min(str(user["email"]) for user in metadata["users"])
        return interface.Handin(top / "submission", student, str(metadata["id"]))
    except (OSError, ValueError, LookupError, TypeError):
        # A run of Gradescope's "Test Autograder" has no user.
        return interface.Handin(top / "submission")


def _deliver(top: Path, result: Result) -> int:
    results = top / "results/results.json"
    if result.score is None:
        # Only a missing result makes Gradescope say that the autograder failed.
        results.unlink(missing_ok=True)
        print(report_text(result), file=sys.stderr)
        return 3
    interface.write_result(results, report(result))
    return 0


PLATFORM = interface.Platform(
    name="gradescope",
    title="Gradescope",
    default_limits=interface.DefaultLimits(seconds=600, cpus=0.5, memory_mib=768),
    lay_out=_lay_out,
    collect=_collect,
    deliver=_deliver,
    is_zipped=True,
)
