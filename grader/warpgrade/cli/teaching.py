"""Commands for running a class: `batch`, and `export` for student packs and platforms."""

import contextlib
import math
import signal
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from warpgrade.cli.arguments import DeviceOption, ExerciseName, ManyExercises, SandboxOption, warn
from warpgrade.errors import GraderError, UsageError

Folder = Annotated[
    Path | None, typer.Option(help="The folder to make. By default, EXERCISE-PLATFORM.")
]
Server = Annotated[
    str | None, typer.Option(help="Forward submissions to the Warpgrade service at this address.")
]
Triton = Annotated[
    bool,
    typer.Option("--triton", help="Install Triton, even if the exercise is not offered in it."),
]
Assignment = Annotated[
    str | None, typer.Option(help="The service's assignment. By default, the exercise's id.")
]

export = typer.Typer(help="Package exercises for students or a platform.", no_args_is_help=True)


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
    late_penalty: Annotated[
        float | None,
        typer.Option(min=0, max=100, metavar="PERCENT", help="Of full marks, for each day begun."),
    ] = None,
    grace: Annotated[
        int, typer.Option(min=0, max=10**6, metavar="MINUTES", help="Lateness that costs nothing.")
    ] = 0,
) -> None:
    """Grade a class, and write its grades, a report for each student and a class page."""
    from warpgrade.batch.display import Display, show_outcome
    from warpgrade.batch.late import LatePolicy
    from warpgrade.batch.running import BatchRequest, run_batch
    from warpgrade.exercise.catalogue import find_exercise

    found = find_exercise(exercise)
    if math.isnan(late_penalty or 0) or (grace and late_penalty is None):
        raise UsageError("Give --late-penalty a number from 0 to 100.")
    late = None if late_penalty is None else LatePolicy(late_penalty, timedelta(minutes=grace))
    request = BatchRequest(
        found, download, out, device, sandbox, seed, jobs, gradebook, column, late
    )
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


@export.command()
def student(
    exercises: ManyExercises = None,
    out: Annotated[Path, typer.Option(help="The folder to make.")] = Path("student-pack"),
    sandbox: Annotated[SandboxOption, typer.Option(help="As for grade.")] = "local",
) -> None:
    """Make a pack of lessons, starters and sample tests, with no hidden test or solution."""
    from warpgrade.authoring.pack import write_pack
    from warpgrade.authoring.selection import course_of, select
    from warpgrade.exercise.catalogue import open_exercise
    from warpgrade.exercise.location import bundled_course_folder
    from warpgrade.report.console import say
    from warpgrade.sandbox import choose

    chosen = [open_exercise(folder) for folder in select(exercises or [], unseen=False)]
    courses = [course_of(exercise.folder) for exercise in chosen]
    for exercise, course in zip(chosen, courses, strict=True):
        if course and exercise.id in course.unseen:
            raise UsageError(f"{exercise.id} is an assessment's unseen problem, so no pack has it.")
    write_pack(courses[0], chosen, out, choose(sandbox), say)
    say(f"\nThe pack is in {out}. Students run `warpgrade list` inside it.")
    if any(exercise.folder.parent == bundled_course_folder() for exercise in chosen):
        say("The bundled course is public: every install holds its hidden tests and solutions.")


@export.command()
def gradescope(
    exercise: ExerciseName,
    out: Annotated[
        Path | None, typer.Option(help="The zip to make. By default, EXERCISE-gradescope.zip.")
    ] = None,
    server: Server = None,
    assignment: Assignment = None,
    triton: Triton = False,
) -> None:
    """Make an autograder zip for Gradescope."""
    _export("gradescope", exercise, out, server, assignment, triton=triton)


@export.command()
def prairielearn(
    exercise: ExerciseName,
    out: Folder = None,
    image: Annotated[
        str, typer.Option(help="The name under which you will push the grader's image.")
    ] = "warpgrade-prairielearn",
    server: Server = None,
    assignment: Assignment = None,
    triton: Triton = False,
) -> None:
    """Make a question for PrairieLearn, and its grader's image folder."""
    _export("prairielearn", exercise, out, server, assignment, image, triton)


def _add_platform(name: str, summary: str) -> None:
    """Add the command for a platform whose bundle is a folder and takes only the usual options."""

    @export.command(name, help=summary)
    def command(
        exercise: ExerciseName,
        out: Folder = None,
        server: Server = None,
        assignment: Assignment = None,
        triton: Triton = False,
    ) -> None:
        _export(name, exercise, out, server, assignment, triton=triton)


_add_platform(
    "autolab", "Make autograde-Makefile and autograde.tar for Autolab, and Tango's image folder."
)
_add_platform(
    "classroom50", "Make a public autograder for Classroom 50, with the sample tests only."
)


def _export(
    platform_name: str,
    name: str,
    out: Path | None,
    server: str | None,
    assignment: str | None,
    image: str = "",
    triton: bool = False,
) -> None:
    from warpgrade.exercise.catalogue import find_exercise
    from warpgrade.export.bundle.exporting import export_bundle
    from warpgrade.export.bundle.task import Forwarding
    from warpgrade.export.interface import platform_named
    from warpgrade.report.console import say

    if assignment is not None and server is None:
        raise UsageError("--assignment names one of a service, so it needs --server.")
    if triton and server is not None:
        raise UsageError("With --server the service grades, so install Triton on its workers.")
    platform, exercise = platform_named(platform_name), find_exercise(name)
    out = out or Path(f"{exercise.id}-{platform.name}{'.zip' if platform.is_zipped else ''}")
    forwarding = None if server is None else Forwarding(server, assignment or exercise.id)
    say(export_bundle(platform, exercise, out, forwarding, image, triton=triton))
