"""`warpgrade export gradescope`, and the other platforms."""

from pathlib import Path
from typing import Annotated

import typer

from warpgrade.cli.arguments import ExerciseName
from warpgrade.errors import UsageError

Folder = Annotated[
    Path | None, typer.Option(help="The folder to make. By default, EXERCISE-PLATFORM.")
]
Server = Annotated[
    str | None, typer.Option(help="Forward submissions to the Warpgrade service at this address.")
]
Assignment = Annotated[
    str | None, typer.Option(help="The service's assignment. By default, the exercise's id.")
]


def gradescope(
    exercise: ExerciseName,
    out: Annotated[
        Path | None, typer.Option(help="The zip to make. By default, EXERCISE-gradescope.zip.")
    ] = None,
    server: Server = None,
    assignment: Assignment = None,
) -> None:
    """Make an autograder zip for Gradescope."""
    _export("gradescope", exercise, out, server, assignment)


def prairielearn(
    exercise: ExerciseName,
    out: Folder = None,
    image: Annotated[
        str, typer.Option(help="The name under which you will push the grader's image.")
    ] = "warpgrade-prairielearn",
    server: Server = None,
    assignment: Assignment = None,
) -> None:
    """Make a question for PrairieLearn, and its grader's image folder."""
    _export("prairielearn", exercise, out, server, assignment, image)


def autolab(
    exercise: ExerciseName, out: Folder = None, server: Server = None, assignment: Assignment = None
) -> None:
    """Make autograde-Makefile and autograde.tar for Autolab, and Tango's image folder."""
    _export("autolab", exercise, out, server, assignment)


def classroom50(
    exercise: ExerciseName, out: Folder = None, server: Server = None, assignment: Assignment = None
) -> None:
    """Make a public autograder for Classroom 50, with the sample tests only."""
    _export("classroom50", exercise, out, server, assignment)


def _export(
    platform_name: str,
    name: str,
    out: Path | None,
    server: str | None,
    assignment: str | None,
    image: str = "",
) -> None:
    from warpgrade.exercise.catalogue import find_exercise
    from warpgrade.export.bundle.exporting import export_bundle
    from warpgrade.export.bundle.task import Forwarding
    from warpgrade.export.contract import platform_named
    from warpgrade.report.console import say

    if assignment is not None and server is None:
        raise UsageError("--assignment names one of a service, so it needs --server.")
    platform, exercise = platform_named(platform_name), find_exercise(name)
    out = out or Path(f"{exercise.id}-{platform.name}{'.zip' if platform.is_zipped else ''}")
    forwarding = None if server is None else Forwarding(server, assignment or exercise.id)
    say(export_bundle(platform, exercise, out, forwarding, image))
