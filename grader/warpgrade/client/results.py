"""A `Result` from its JSON, so that every report and platform can take a service's verdict."""

import dataclasses
import types
import typing
from pathlib import Path
from typing import Any

from warpgrade.errors import GraderError
from warpgrade.findings import Fault
from warpgrade.result import FORMAT, Evidence, Result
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
    result: Result = _rebuilt(data | {"seed": seed}, Result)
    return dataclasses.replace(result, _evidence=Evidence(title, files.main, files.files))


def _rebuilt(data: Any, kind: Any) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if data is None:
        return None
    if origin in (types.UnionType, typing.Union):
        return _rebuilt(data, arguments[0])
    if origin is tuple:
        return tuple(_rebuilt(item, arguments[0]) for item in data)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        hints = typing.get_type_hints(kind)
        known = (name for name in data if name in hints and not name.startswith("_"))
        return kind(**{name: _rebuilt(data[name], hints[name]) for name in known})
    return data
