"""Arguments that several commands share, and `warn`, which prints to stderr."""

import sys
from typing import Annotated, Literal

import typer

from warpgrade.errors import ExerciseError
from warpgrade.exercise.location import course_folder, ids_in
from warpgrade.text import printable


def complete_exercise(incomplete: str) -> list[str]:
    """Complete an id from folder names. Importing the catalogue would make Tab 50% slower."""
    try:
        return [name for name in ids_in(course_folder()) if name.startswith(incomplete)]
    except ExerciseError:
        return []


EXERCISE = typer.Argument(
    help="An id from `warpgrade list`, or a folder.", autocompletion=complete_exercise
)
ExerciseName = Annotated[str, EXERCISE]
ManyExercises = Annotated[
    list[str] | None,
    typer.Argument(
        help="Ids, or folders of exercises or of courses. By default, the whole course.",
        autocompletion=complete_exercise,
    ),
]
DeviceOption = Literal["auto", "cuda", "virtual"]
SandboxOption = Literal["auto", "docker", "local", "none"]


def warn(message: str) -> None:
    print(printable(message), file=sys.stderr)
