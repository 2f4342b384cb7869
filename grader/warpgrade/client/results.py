"""A `Result` from its JSON, so that every report and platform can take a service's verdict."""

from pathlib import Path
from typing import Any

from warpgrade.errors import GraderError
from warpgrade.findings import Fault
from warpgrade.result import FORMAT, Evidence, Result, result_from_dict
from warpgrade.submission import Submission, read_submission


def result_from(data: dict[str, Any], title: str, submission: Path) -> Result:
    """Fields that a newer service has added are dropped. There is no ledger, and no hint."""
    if data.get("format") != FORMAT:
        raise GraderError(f"the service's result has format {data.get('format')}. Upgrade here.")
    try:
        files = read_submission(submission)
    except Fault:
        files = Submission({}, "")
    seed = "withheld" if data["seed"] is None else data["seed"]
    return result_from_dict(data | {"seed": seed}, Evidence(title, files.main, files.files))
