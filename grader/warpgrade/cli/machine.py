"""Commands that check and prepare a machine: `install`, `doctor`, `calibrate` and `image`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from warpgrade.cli.arguments import SandboxOption
from warpgrade.cli.exits import Exit
from warpgrade.errors import UsageError

_EXITS = {"passed": Exit.FULL_MARKS, "failed": Exit.LESS, "no-card": Exit.GRADER_FAULT}


def install(
    language: Annotated[
        Literal["cuda", "triton"],
        typer.Argument(help="cuda, for .cu files; or triton, for Triton and PyTorch."),
    ],
) -> None:
    """Fetch a language's compiler. It needs no root, and is safe to repeat."""
    from warpgrade.toolchains.optional import INSTALLABLE

    toolchain = INSTALLABLE[language]
    toolchain.install(_show_step)
    print(f"{toolchain.language.title} is installed, in {toolchain.root}.")


def _show_step(step: str) -> None:
    print(step, file=sys.stderr, flush=True)


def doctor(
    benchmark: Annotated[
        bool, typer.Option("--benchmark", help="Also measure a matmul, and copies to the card.")
    ] = False,
    output_format: Annotated[
        Literal["text", "json"], typer.Option("--format", help="How to print the report.")
    ] = "text",
) -> None:
    """Check the cards, the packages and the sandboxes, and say what mends each problem."""
    from warpgrade.doctor.report import as_json, run_checks, show_check, show_summary

    checks = []
    for check in run_checks(benchmark):
        checks.append(check)
        if output_format == "text":
            show_check(check)
    problems = sum(check.state == "problem" for check in checks)
    if output_format == "json":
        print(as_json(checks, healthy=not problems))
    else:
        show_summary(problems)
    raise typer.Exit(Exit.LESS if problems else Exit.FULL_MARKS)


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
    sandbox: Annotated[SandboxOption, typer.Option(help="As for grade.")] = "auto",
) -> None:
    """Prove a real card: its outputs, its timing and the scores that it gives."""
    from warpgrade.calibration import run, solutions
    from warpgrade.exercise.catalogue import bundled_exercises, find_exercise

    if everything and exercises:
        raise UsageError("Name exercises or give --all, but not both.")
    chosen = bundled_exercises() if everything else list(map(find_exercise, exercises or ()))
    for exercise in chosen:
        if exercise.samples_only:
            raise UsageError(f"{exercise.folder} is from a student pack, which has no solutions.")
        exercise.require_grading_files()
    to_grade = solutions.correct_solutions(chosen) if chosen else solutions.standard_solutions()
    raise typer.Exit(_EXITS[run.calibrate(to_grade, sandbox, out).status])


image = typer.Typer(help="Make the Docker image that submissions run in.", no_args_is_help=True)


@image.command()
def build(
    base: Annotated[
        str | None,
        typer.Option(
            metavar="IMAGE",
            help="A Linux image with glibc to build on.",
            show_default="python:slim, of this Python's version",
        ),
    ] = None,
) -> None:
    """Build the image from the installed packages. Only pulling the base needs a network."""
    from warpgrade.sandbox.docker.build import build_image

    name = build_image(base, _show_step)
    print(f'Built the image "{name}". Grading now uses it, unless --sandbox says otherwise.')
