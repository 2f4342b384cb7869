"""Commands for writing exercises: `verify` and `new`."""

import contextlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from warpgrade.cli.arguments import ManyExercises, SandboxOption, warn
from warpgrade.cli.exits import Exit

if TYPE_CHECKING:
    from warpgrade.authoring.verify.verification import Verification


def verify(
    exercises: ManyExercises = None,
    mutants: Annotated[
        int, typer.Option(min=0, help="The most mutants to run for each exercise; 0 skips them.")
    ] = 16,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on a warning too.")] = False,
    show: Annotated[
        list[str] | None,
        typer.Option(metavar="SOLUTION", help="Print its whole report: starter, or 'slow_*'."),
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Exercises at once. By default, one for each core.")
    ] = None,
    sandbox: Annotated[SandboxOption, typer.Option(help="As for grade.")] = "local",
) -> None:
    """Prove exercises sound: right answers pass, and wrong ones and mutants fail."""
    from warpgrade.authoring.selection import select
    from warpgrade.authoring.verify.checks import verify_all
    from warpgrade.authoring.verify.verification import Options, describe, summarise
    from warpgrade.report import console
    from warpgrade.report.terminal import render_result

    folders = select(exercises or [], unseen=True)
    options = Options(mutants, sandbox, tuple(show or ()))
    jobs = jobs or len(os.sched_getaffinity(0))
    verified = []
    with contextlib.closing(verify_all(folders, options, jobs)) as verifications:
        for verification in verifications:
            verified.append(verification)
            console.say(describe(verification))
            for result in verification.reports:
                console.show(render_result(result))
                console.say("")
    unsound = [verification.exercise for verification in verified if _status(verification, strict)]
    console.say(summarise(verified, unsound))
    if show and not any(verification.reports for verification in verified):
        warn(f"No report was shown, since no solution that was graded matches {', '.join(show)}.")
    raise typer.Exit(max(_status(verification, strict) for verification in verified))


def _status(verification: "Verification", strict: bool) -> Exit:
    if verification.has("fault"):
        return Exit.GRADER_FAULT
    if verification.has("broken"):
        return Exit.USAGE
    if verification.has("failure") or (strict and verification.has("warning")):
        return Exit.LESS
    return Exit.FULL_MARKS


def new(
    folder: Annotated[Path, typer.Argument(metavar="ID", help="The name of the folder to make.")],
    language: Annotated[
        Literal["numba", "cuda", "triton"], typer.Option(help="Of the starter and the solutions.")
    ] = "numba",
) -> None:
    """Make a new exercise that already passes verify, for you to change into your own."""
    from warpgrade.authoring.scaffold import write_scaffold
    from warpgrade.languages import LANGUAGES
    from warpgrade.practice.display import command
    from warpgrade.report.console import say

    suffix = LANGUAGES[language].suffix
    write_scaffold(folder, language)
    say(f"{folder} is a whole exercise. Change it into your own:\n")
    say("  exercise.yaml     the arguments of solve, the points and the hints")
    say("  hidden_tests.py   the tests, and sample_tests.py those that students see")
    say("  solutions/        the reference, a slow solution and a wrong one")
    say(f"  README.md         the lesson, and starter{suffix} what students begin with")
    say(f"\nAfter each change, run `{command('verify', folder)}`.")
