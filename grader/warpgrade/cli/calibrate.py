"""`warpgrade calibrate`"""

from pathlib import Path
from typing import Annotated

import typer

from warpgrade.cli.exits import Exit
from warpgrade.cli.grade import SandboxOption
from warpgrade.errors import UsageError

_EXITS = {"passed": Exit.FULL_MARKS, "failed": Exit.LESS, "no-card": Exit.GRADER_FAULT}


def calibrate(
    exercises: Annotated[
        list[str] | None,
        typer.Argument(help="Ids or folders, in place of the standard dozen solutions."),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Every correct solution of the bundled course.")
    ] = False,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="Where to write the figures, as JSON.")
    ] = Path("calibration.json"),
    sandbox: Annotated[SandboxOption, typer.Option(help="As for grade.")] = SandboxOption.AUTO,
) -> None:
    """Prove a real card: its outputs, its timing and the scores that it gives."""
    from warpgrade.calibration import calibrating, solutions
    from warpgrade.exercise.catalogue import bundled_exercises, find_exercise

    if everything and exercises:
        raise UsageError("Name exercises or give --all, but not both.")
    chosen = bundled_exercises() if everything else list(map(find_exercise, exercises or ()))
    for exercise in chosen:
        if exercise.samples_only:
            raise UsageError(f"{exercise.folder} is from a student pack, which has no solutions.")
        exercise.require_grading_files()
    to_grade = solutions.correct_solutions(chosen) if chosen else solutions.standard_solutions()
    raise typer.Exit(_EXITS[calibrating.calibrate(to_grade, sandbox.value, out).status])
