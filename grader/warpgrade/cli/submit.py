"""`warpgrade submit`"""

import json
import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from warpgrade.cli.arguments import warn
from warpgrade.cli.exits import Exit
from warpgrade.errors import UsageError

TOKEN_VARIABLE = "WARPGRADE_TOKEN"


def submit(
    assignment: Annotated[str, typer.Argument(help="An assignment, or an exercise to practise.")],
    submission: Annotated[Path, typer.Argument(help="A Python file, notebook, folder or zip.")],
    server: Annotated[
        str, typer.Option(envvar="WARPGRADE_SERVER", help="The service's address.")
    ] = "http://127.0.0.1:8000",
    student: Annotated[
        str | None, typer.Option(help="Whose it is, for a platform or an instructor.")
    ] = None,
    key: Annotated[
        str | None, typer.Option(help="Sending the same key again costs no attempt.")
    ] = None,
    timeout: Annotated[float, typer.Option(min=0, help="Seconds to wait for the score.")] = 600,
    output_format: Annotated[
        Literal["text", "json", "html"], typer.Option("--format", help="How to print the result.")
    ] = "text",
) -> None:
    """Hand a submission in to a service, with the token in WARPGRADE_TOKEN, and show its score."""
    from warpgrade.client import Service, result_from
    from warpgrade.report.console import show
    from warpgrade.report.terminal import render_result

    # The token is not a command-line option, since other users could read that with `ps`.
    if not (token := os.environ.get(TOKEN_VARIABLE)):
        raise UsageError(f"Set {TOKEN_VARIABLE} to your API token for {server}.")
    service = Service(server, token)
    receipt = service.submit(assignment, submission, student=student, key=key)
    warn(
        f"Accepted as attempt {receipt.attempt}, {receipt.id}. It is scored even if you stop here."
    )
    service.wait(receipt.id, timeout)
    result = service.result(receipt.id)
    if output_format == "json":
        print(json.dumps(result, indent=2))
    elif output_format == "html":
        print(service.report(receipt.id))
    else:
        show(render_result(result_from(result, assignment, submission)))
    raise typer.Exit(Exit.FULL_MARKS if result["status"] == "passed" else Exit.LESS)
