"""`warpgrade run`: check, or profile, any Numba or CuPy program."""

import json
import signal
from pathlib import Path
from typing import Annotated

import typer

from warpgrade.cli.arguments import DeviceOption
from warpgrade.cli.exits import Exit
from warpgrade.errors import UsageError

SCRIPT_TAKES_THE_REST = {"allow_interspersed_args": False}
"""Arguments after the script go to the script, even those that look like options of `run`."""


def run(
    script: Annotated[Path, typer.Argument(help="A Python program that uses Numba or CuPy.")],
    args: Annotated[list[str] | None, typer.Argument(help="Passed on to the script.")] = None,
    profile: Annotated[
        bool, typer.Option("--profile", help="Show each launch's counters and modelled time.")
    ] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the findings and launches as JSON.")
    ] = None,
    device: Annotated[
        DeviceOption, typer.Option(help="Only the virtual GPU checks and profiles kernels.")
    ] = "virtual",
    gpus: Annotated[int, typer.Option(min=1, max=2, help="How many virtual GPUs there are.")] = 1,
) -> None:
    """Run a program on the virtual GPU, and name the line of each fault in its kernels."""
    from warpgrade.script.execution import run_script
    from warpgrade.script.report import report_json, show_report

    if not script.is_file():
        raise UsageError(f"{script}: there is no such file.")
    if profile and device == "cuda":
        raise UsageError("--profile counts on the virtual GPU, so it cannot take --device cuda.")
    if gpus > 1 and device == "cuda":
        raise UsageError("only the virtual GPU comes as two, so --gpus cannot take --device cuda.")
    if report:
        # The script may change folder, and a report that cannot be written should fail early.
        report = report.absolute()
        if report.exists() and report.samefile(script):
            raise UsageError(f"--report would overwrite the script, {script}.")
        _write(report, "")
    outcome = run_script(
        script, args or (), "virtual" if profile or gpus > 1 else device, profile, gpus
    )
    if report:
        _write(report, json.dumps(report_json(outcome), indent=2) + "\n")
    show_report(outcome)
    if outcome.interrupted:
        raise typer.Exit(128 + signal.SIGINT)
    raise typer.Exit(Exit.FULL_MARKS if outcome.clean else Exit.LESS)


def _write(report: Path, text: str) -> None:
    try:
        report.write_text(text)
    except OSError as error:
        raise UsageError(f"{report}: cannot write the report: {error.strerror}.") from error
