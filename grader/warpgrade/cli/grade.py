"""`warpgrade grade`"""

import contextlib
import enum
import pkgutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from warpgrade.cli.arguments import DeviceOption, ExerciseName, SandboxOption, warn
from warpgrade.cli.exits import Exit
from warpgrade.errors import GraderError


class Format(enum.Enum):
    TEXT = "text"
    JSON = "json"
    HTML = "html"
    JUNIT = "junit"
    GRADESCOPE = "gradescope"
    PRAIRIELEARN = "prairielearn"
    AUTOLAB = "autolab"
    CLASSROOM50 = "classroom50"


# Each turns a `Result`, even one with no score, into text. Only the chosen one is imported.
_WRITERS = {
    Format.JSON: "warpgrade.result:Result.to_json",
    Format.HTML: "warpgrade.report.html.page:html_report",
    Format.JUNIT: "warpgrade.report.junit:junit_report",
    Format.GRADESCOPE: "warpgrade.export.gradescope:report",
    Format.PRAIRIELEARN: "warpgrade.export.prairielearn:report",
    Format.AUTOLAB: "warpgrade.export.autolab:report",
    Format.CLASSROOM50: "warpgrade.export.classroom50:report",
}


def grade(
    exercise: ExerciseName,
    submission: Annotated[Path, typer.Argument(help="A Python file, notebook, folder or zip.")],
    device: Annotated[DeviceOption, typer.Option(help="auto takes a card if one works.")] = "auto",
    sandbox: Annotated[
        SandboxOption, typer.Option(help="auto takes docker if its image is built, or else local.")
    ] = "auto",
    seed: Annotated[
        int | None, typer.Option(help="Repeat the inputs of an earlier result.")
    ] = None,
    output_format: Annotated[
        Format, typer.Option("--format", help="How to print the result.")
    ] = Format.TEXT,
) -> None:
    """Grade a submission for correctness and speed."""
    from warpgrade.exercise.catalogue import find_exercise
    from warpgrade.judge.grading import grade
    from warpgrade.practice.progress import ProgressFile

    with _progress_display() as progress:
        result = grade(
            exercise, submission, device=device, sandbox=sandbox, seed=seed, progress=progress
        )
    record = ProgressFile(warn if output_format is Format.TEXT else lambda _: None)
    record.record_result(find_exercise(exercise), result, submission)
    if output_format in _WRITERS:
        # Flushed here, so that a full disk is exit 3 like any other fault of ours.
        print(pkgutil.resolve_name(_WRITERS[output_format])(result), flush=True)
    if result.status == "error":
        raise GraderError(
            f"{result.error}\nThis is no fault of the submission, so it has no score."
        )
    if output_format is Format.TEXT:
        from warpgrade.report.console import show
        from warpgrade.report.terminal import render_result

        show(render_result(result))
    raise typer.Exit(Exit.FULL_MARKS if result.status == "passed" else Exit.LESS)


@contextlib.contextmanager
def _progress_display() -> Iterator[Callable[[str], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from warpgrade.report.console import spinner

    with spinner() as update:
        yield update
