"""One line of the doctor's report, and the install commands that it can suggest."""

import importlib.util
import shlex
import shutil
import sys
from dataclasses import dataclass
from typing import Literal

from warpgrade.dependencies import origin

State = Literal["ok", "note", "problem"]
"""A note is about something that grading can do without, such as a card or Docker."""


@dataclass(frozen=True)
class Check:
    name: str
    state: State
    detail: str
    remedy: str = ""
    """A shell command that fixes the problem, ready to paste."""
    figures: tuple[tuple[str, float], ...] = ()
    """The measurements in `detail` as numbers, for the JSON report."""


def pip(verb: Literal["install", "reinstall", "uninstall"], *packages: str) -> str:
    """The pip command for this environment. Uses uv if there is no pip, as in uv's environments."""
    if importlib.util.find_spec("pip"):
        words = ["install", "--force-reinstall"] if verb == "reinstall" else [verb]
        words += ["--yes"] if verb == "uninstall" else []
        return shlex.join([sys.executable, "-m", "pip", *words, *packages])
    words = ["install", "--reinstall"] if verb == "reinstall" else [verb]
    return shlex.join(["uv", "pip", *words, "--python", sys.executable, *packages])


def own_environment() -> str:
    """The command that installs Warpgrade in a new environment, or "" if its source is unknown."""
    if not (source := origin()):
        return ""
    if shutil.which("uv"):
        return shlex.join(["uv", "tool", "install", "--python", sys.executable, source])
    create = shlex.join([sys.executable, "-m", "venv", "warpgrade-env"])
    return f"{create} && {shlex.join(['warpgrade-env/bin/pip', 'install', source])}"


def dotted(version: tuple[int, int]) -> str:
    return f"{version[0]}.{version[1]}"
