"""Commands that run the service, `serve`, `worker` and `backup`, and `submit`, its client."""

import json
import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from warpgrade.cli.arguments import DeviceOption, SandboxOption, warn
from warpgrade.cli.exits import Exit
from warpgrade.errors import UsageError
from warpgrade.paths import NoHome, data_folder

DataOption = Annotated[
    Path | None,
    typer.Option(
        help="The folder of the SQLite database and the secret key.",
        show_default="~/.local/share/warpgrade/service",
    ),
]
TOKEN_VARIABLE = "WARPGRADE_TOKEN"


def service_folder(chosen: Path | None) -> Path:
    try:
        return chosen or data_folder() / "service"
    except NoHome as error:
        raise UsageError(f"{error.strerror}, so name the service's folder with --data.") from error


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    data: DataOption = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    workers: Annotated[
        int, typer.Option(min=0, help="How many workers of its own, on the virtual GPU.")
    ] = 1,
    sandbox: Annotated[SandboxOption, typer.Option(help="For those workers.")] = "auto",
    sign_in: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Only print a sign-in link and a token for this instructor, who may be new.",
        ),
    ] = None,
) -> None:
    """Run the service: the API, the pages and the queue."""
    from warpgrade.service import require_extra

    require_extra()
    from warpgrade.service.processes import server

    if sign_in is not None:
        server.print_access(sign_in, host, port, service_folder(data))
    else:
        server.serve(host, port, service_folder(data), workers, sandbox)


def worker(
    data: DataOption = None,
    device: Annotated[
        DeviceOption,
        typer.Option(help="cuda grades measured assignments, and virtual modelled ones."),
    ] = "auto",
    sandbox: Annotated[SandboxOption, typer.Option(help="none is refused.")] = "auto",
) -> None:
    """Grade for a service, from the database in WARPGRADE_DATABASE_URL or --data."""
    from warpgrade.service import require_extra

    require_extra()
    from warpgrade.service.processes.worker import work

    work(service_folder(data), device, sandbox)


def backup(
    file: Annotated[Path, typer.Argument(help="The file to write. It must not exist yet.")],
    data: DataOption = None,
) -> None:
    """Copy a service's database, from WARPGRADE_DATABASE_URL or --data, even while it serves."""
    from warpgrade.service import require_extra

    require_extra()
    from warpgrade.service.processes.backup import back_up

    print(f"Backed up {back_up(service_folder(data), file)} to {file}")


def submit(
    assignment: Annotated[str, typer.Argument(help="An assignment, or an exercise to practise.")],
    submission: Annotated[
        Path, typer.Argument(help="A .py or .cu file, a notebook, a folder or a zip.")
    ],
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
    if late := service.wait(receipt.id, timeout).late_reason:
        warn(f"It is late: {late}. The score below is before any penalty.")
    result = service.result(receipt.id)
    if output_format == "json":
        print(json.dumps(result, indent=2))
    elif output_format == "html":
        print(service.report(receipt.id))
    else:
        show(render_result(result_from(result, assignment, submission)))
    raise typer.Exit(Exit.FULL_MARKS if result["status"] == "passed" else Exit.LESS)
