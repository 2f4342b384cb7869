"""Registers the subcommands. Each does its heavy imports when it runs, to keep start-up quick."""

from collections.abc import Callable
from typing import Annotated

import typer

from warpgrade.cli.authoring import new, verify
from warpgrade.cli.grade import SCRIPT_TAKES_THE_REST, grade, run
from warpgrade.cli.machine import calibrate, doctor, image, install
from warpgrade.cli.practice import hint, list_exercises, start, watch
from warpgrade.cli.service import backup, serve, submit, worker
from warpgrade.cli.teaching import batch, export

app = typer.Typer(
    help="Grade GPU kernels for correctness and speed, with or without a GPU.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
_STUDENTS, _INSTRUCTORS, _OPERATORS = "Learning", "Teaching", "Serving"
_command: Callable[..., None]
app.command(rich_help_panel=_STUDENTS)(grade)
app.command(rich_help_panel=_STUDENTS, context_settings=SCRIPT_TAKES_THE_REST)(run)
app.command("list", rich_help_panel=_STUDENTS)(list_exercises)
for _command in (start, watch, hint, submit, install, doctor):
    app.command(rich_help_panel=_STUDENTS)(_command)
for _command in (new, verify, batch, calibrate):
    app.command(rich_help_panel=_INSTRUCTORS)(_command)
app.add_typer(export, name="export", rich_help_panel=_INSTRUCTORS)
for _command in (serve, worker, backup):
    app.command(rich_help_panel=_OPERATORS)(_command)
app.add_typer(image, name="image", rich_help_panel=_OPERATORS)


def _print_version(wanted: bool) -> None:
    if wanted:
        from warpgrade import __version__

        print(f"warpgrade {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass
