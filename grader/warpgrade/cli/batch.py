"""`warpgrade batch`"""

import contextlib
import signal
from pathlib import Path
from typing import Annotated

import typer

from warpgrade.cli.arguments import DeviceOption, ExerciseName, SandboxOption, warn
from warpgrade.errors import GraderError


def batch(
    exercise: ExerciseName,
    download: Annotated[
        Path,
        typer.Argument(
            metavar="FOLDER_OR_ZIP",
            help="A Canvas, Moodle or Blackboard download, or a file or folder for each student.",
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For the results. Give it again to resume.")
    ],
    gradebook: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A gradebook's CSV. A filled copy goes in DIR."),
    ] = None,
    column: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The gradebook's column for the scores.",
            show_default="the one named after the exercise",
        ),
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Gradings at a time.", show_default="one a core")
    ] = None,
    device: Annotated[
        DeviceOption, typer.Option(help="auto is settled once, for the whole class.")
    ] = "auto",
    sandbox: Annotated[SandboxOption, typer.Option(help="As for grade.")] = "auto",
    seed: Annotated[
        int | None, typer.Option(help="For everyone's inputs.", show_default="random, kept in DIR")
    ] = None,
) -> None:
    """Grade a class, and write its grades, a report for each student and a class page."""
    from warpgrade.batch.display import Display, show_outcome
    from warpgrade.batch.running import BatchRequest, run_batch
    from warpgrade.exercise.catalogue import find_exercise

    found = find_exercise(exercise)
    request = BatchRequest(found, download, out, device, sandbox, seed, jobs, gradebook, column)
    try:
        with contextlib.closing(Display()) as display:
            outcome = run_batch(request, display)
    except KeyboardInterrupt:
        warn("Stopped. What has been graded is kept: run the same command to go on.")
        raise typer.Exit(128 + signal.SIGINT) from None
    show_outcome(request, outcome)
    if missing := sum(grade.score is None for grade in outcome.grades):
        raise GraderError(
            f"{missing:,} of {len(outcome.grades):,} have no score. "
            "Mend the cause and run the same command: only they are graded again."
        )
