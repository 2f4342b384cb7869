"""The part of a runner's start that needs no device and no submission.

`python -m warpgrade.runner.preload LANGUAGE` compiles a sample kernel as grading would, and prints
the reason if that fails.
"""

import functools
import gc
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

from warpgrade.languages import DEFAULT
from warpgrade.runner import hooks, submission  # noqa: F401 (so that a fork server has it loaded)
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.frontends import frontend
from warpgrade.runner.frontends.availability import BROKEN_STATUS
from warpgrade.runner.student import StudentCode


class _NoDevice:
    def execute(self, command: Any) -> NoReturn:
        raise RuntimeError(f"{type(command).__name__} was sent before there was a device")


@functools.cache
def forwarder() -> Forwarder:
    """This process's one forwarder, with no device until it is connected to one."""
    # A relative path, since a fork server runs this before the job has its scratch folder.
    return hooks.install(_NoDevice(), StudentCode(added_only=True), Path(".cache").joinpath)


def preload(languages: Iterable[str] = (DEFAULT.name,)) -> None:
    """Load the frontends. A runner calls this too, for any that its fork server did not load."""
    # Objects made during start-up stay alive, so collecting garbage is wasted time.
    gc.disable()
    forwarder()
    for language in languages:
        _prepare(language)
    gc.freeze()
    gc.enable()


@functools.cache
def _prepare(language: str) -> None:
    frontend(language).prepare()


def compile_sample(language: str) -> bytes:
    """Compile a sample kernel. The libraries stay hooked for the rest of the process."""
    forwarder()
    return frontend(language).compile_sample()


if __name__ == "__main__":
    try:
        compile_sample(sys.argv[1])
    except MemoryError:
        raise  # Running out of memory does not show that the language is broken.
    except Exception as error:
        print(" ".join(str(error).split())[:500])
        sys.exit(BROKEN_STATUS)
