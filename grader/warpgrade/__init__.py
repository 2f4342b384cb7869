"""An auto-grader for GPU kernels that works with or without a GPU.

The names in `__all__` are the public interface; every other module is private. They are imported
on first use, because the runner and the device import this package too and must start quickly.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from warpgrade.errors import ExerciseError, UsageError
    from warpgrade.findings import Finding
    from warpgrade.judge.grading import grade
    from warpgrade.report.html.page import html_report
    from warpgrade.result import Result

__version__ = "0.1.0"
__all__ = ["ExerciseError", "Finding", "Result", "UsageError", "grade", "html_report"]

_HOMES = {
    "ExerciseError": "errors",
    "Finding": "findings",
    "Result": "result",
    "UsageError": "errors",
    "grade": "judge.grading",
    "html_report": "report.html.page",
    "load_ipython_extension": "practice.notebook",  # What `%load_ext warpgrade` looks for.
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
