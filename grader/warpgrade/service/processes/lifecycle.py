"""Starting and stopping a server or a worker: the sandbox check, and signal handling."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from warpgrade import sandbox
from warpgrade.errors import UsageError
from warpgrade.sandbox.gpu import HostCard
from warpgrade.sandbox.local import access_for

EXIT_WITH_PARENT_VARIABLE = "_WARPGRADE_ENDS_WITH_STDIN"
"""A server sets this for its local workers, which then stop when their standard input closes."""
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def require_sandbox(choice: str, data: Path) -> str:
    """Name the chosen sandbox, having checked that it hides `data`. May raise `SandboxError`."""
    if choice == "none":
        raise UsageError(
            "A worker runs code from strangers, so it needs a sandbox. Use auto, docker or local."
        )
    name = sandbox.choose(choice).name
    for folder in access_for(sandbox.Job("", {}, kernel_cache=True), HostCard("any")).readable:
        if data.is_relative_to(Path(folder).resolve()):
            raise UsageError(
                f"Submissions can read {folder}, so {data} cannot be the data folder. "
                "Choose another with --data."
            )
    return name


@contextlib.contextmanager
def until_stopped() -> Iterator[None]:
    """Run the block until the first SIGINT or SIGTERM unwinds it, and then exit with status 0."""
    for number in _STOP_SIGNALS:
        signal.signal(number, _interrupt_once)
    if os.environ.pop(EXIT_WITH_PARENT_VARIABLE, None):
        threading.Thread(target=_exit_with_parent, daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        yield
    sys.stdout.flush()
    # A normal exit would wait for DBOS's threads, which may be waiting for a database that is down.
    os._exit(0)


def _interrupt_once(*_: object) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt


def _exit_with_parent() -> None:
    """Stop when the pipe from the server closes, which it does even if the server is killed."""
    os.read(0, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
