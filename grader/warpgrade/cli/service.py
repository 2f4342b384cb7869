"""Commands that run the service: `serve` and `worker`."""

from pathlib import Path
from typing import Annotated

import typer

from warpgrade.cli.arguments import DeviceOption, SandboxOption
from warpgrade.errors import UsageError
from warpgrade.paths import NoHome, data_folder

DataOption = Annotated[
    Path | None,
    typer.Option(
        help="The folder of the SQLite database and the secret key.",
        show_default="~/.local/share/warpgrade/service",
    ),
]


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
