"""Commands that check a program: `grade` against an exercise, and `run` by itself."""

import contextlib
import enum
import json
import pkgutil
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from warpgrade.cli.arguments import DeviceOption, ExerciseName, SandboxOption, warn
from warpgrade.cli.exits import Exit
from warpgrade.errors import GraderError, UsageError

SCRIPT_TAKES_THE_REST = {"allow_interspersed_args": False}
"""Arguments after the script go to the script, even those that look like options of `run`."""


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
    submission: Annotated[
        Path, typer.Argument(help="A .py or .cu file, a notebook, a folder or a zip.")
    ],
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


def run(
    script: Annotated[
        Path, typer.Argument(help="A .cu program, or a Python one that uses Numba or CuPy.")
    ],
    args: Annotated[
        list[str] | None,
        typer.Argument(
            help="Passed on to the program. After a .cu file, more source files may come first."
        ),
    ] = None,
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
    card: Annotated[
        str | None,
        typer.Option(
            metavar="a100|h100|t4", help="The card that the virtual GPU models. By default, a100."
        ),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(
            min=0, max=2**63 - 1, help="Run blocks, warps and atomics in an order drawn from this."
        ),
    ] = None,
    trace: Annotated[
        str | None,
        typer.Option(
            metavar="BLOCK:THREAD",
            help="Show the lines that one thread runs, and its values. Such as 3:17, or 1,2:3,4.",
        ),
    ] = None,
    include: Annotated[
        list[str] | None,
        typer.Option("-I", metavar="FOLDER", help="Look here for a .cu program's headers."),
    ] = None,
    define: Annotated[
        list[str] | None,
        typer.Option("-D", metavar="NAME[=VALUE]", help="Define a macro for a .cu program."),
    ] = None,
) -> None:
    """Run a program on the virtual GPU, and name the line of each fault."""
    from warpgrade.model.cards import card_names
    from warpgrade.script.execution import run_script
    from warpgrade.script.report import report_json, show_report
    from warpgrade.script.trace import parse_thread, why_not_traced

    if not script.is_file():
        raise UsageError(f"{script}: there is no such file.")
    options = [*(f"-I{it}" for it in include or ()), *(f"-D{it}" for it in define or ())]
    if profile and device == "cuda":
        raise UsageError("--profile counts on the virtual GPU, so it cannot take --device cuda.")
    if gpus > 1 and device == "cuda":
        raise UsageError("only the virtual GPU comes as two, so --gpus cannot take --device cuda.")
    if card is not None and card not in card_names():
        raise UsageError(f"--card {card}: choose from {', '.join(card_names())}.")
    if card and device == "cuda":
        raise UsageError("--card is for the virtual GPU, so it cannot take --device cuda.")
    if seed is not None and device == "cuda":
        raise UsageError("a card chooses its own order, so --seed cannot take --device cuda.")
    followed = None if trace is None else parse_thread(trace)
    if followed and device == "cuda":
        raise UsageError("--trace needs the virtual GPU, so it cannot take --device cuda.")
    if report:
        # The script may change folder, and a report that cannot be written should fail early.
        report = report.absolute()
        if report.exists() and report.samefile(script):
            raise UsageError(f"--report would overwrite the script, {script}.")
        _write(report, "")
    choice = "virtual" if profile or gpus > 1 or card or seed is not None or followed else device
    outcome = run_script(script, args or (), choice, profile, gpus, options, seed, followed, card)
    if report:
        _write(report, json.dumps(report_json(outcome), indent=2) + "\n")
    show_report(outcome)
    if outcome.interrupted:
        raise typer.Exit(128 + signal.SIGINT)
    if followed and not outcome.traces:
        reason = why_not_traced(followed, outcome.launches)
        if outcome.clean:
            raise UsageError(reason)
        if outcome.launches:  # With none, the error has said why.
            warn(reason)
    raise typer.Exit(Exit.FULL_MARKS if outcome.clean else Exit.LESS)


def _write(report: Path, text: str) -> None:
    try:
        report.write_text(text)
    except OSError as error:
        raise UsageError(f"{report}: cannot write the report: {error.strerror}.") from error
