"""The one place where errors become exit codes."""

import contextlib
import enum
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from typing import NoReturn

from warpgrade.errors import GraderError, UsageError
from warpgrade.sandbox.interface import SandboxError
from warpgrade.text import printable

_NOT_LINUX = (
    "Warpgrade runs on Linux only. On Windows, run `wsl --install` and install it there; "
    "on macOS, use its Docker image. Both are described in docs/students/install.md."
)


class Exit(enum.IntEnum):
    FULL_MARKS = 0
    LESS = 1
    USAGE = 2
    GRADER_FAULT = 3


@contextlib.contextmanager
def contract_exit_codes() -> Iterator[None]:
    """Turn errors into the documented exit codes.

    Python exits with 1 on an uncaught error, which would read as a student's failure.
    """
    if sys.platform != "linux":
        _fail(_NOT_LINUX, Exit.GRADER_FAULT)
    for ending in (signal.SIGTERM, signal.SIGHUP):
        # Unwinding stops the sandboxes; the default action would leave them running.
        if signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
    try:
        try:
            yield
        finally:
            _flush()
    except UsageError as error:
        _fail(str(error), Exit.USAGE)
    except (GraderError, SandboxError) as error:
        _fail(f"warpgrade: {error}", Exit.GRADER_FAULT)
    except Exception as error:
        if os.environ.get("WARPGRADE_DEBUG"):
            traceback.print_exc()
        _fail(
            f"warpgrade: a fault of the grader, not of your code: {type(error).__name__}: {error}\n"
            "Set WARPGRADE_DEBUG=1 to see where.",
            Exit.GRADER_FAULT,
        )


def _flush() -> None:
    """Flush stdout. If Python did so at exit, a full disk would change the status to 120."""
    try:
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise GraderError(f"the output could not be written: {error.strerror}.") from error


def _fail(message: str, code: Exit) -> NoReturn:
    print(printable(message), file=sys.stderr)
    sys.exit(code)
