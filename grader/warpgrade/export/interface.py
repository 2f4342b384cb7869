"""What a platform's module must supply, and the functions that it writes its files with."""

import importlib
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from warpgrade.exercise.catalogue import Exercise
from warpgrade.files import write_atomically
from warpgrade.paths import bundled
from warpgrade.result import Result

HOME = "/opt/warpgrade-bundle"
"""Where a bundle installs Warpgrade in a platform's image. Every user can read it."""


@dataclass(frozen=True)
class DefaultLimits:
    """The resources that a platform gives a grading unless the instructor raises them."""

    seconds: int
    cpus: float
    memory_mib: int | None = None


@dataclass(frozen=True)
class BundleParts:
    exercise: Exercise
    installer: Path
    """A folder with Warpgrade's code and `install.sh`. Nothing in it is secret."""
    task: Path
    """A folder with the manifest, and either the exercise or the service's token."""
    seconds: int
    """The time limit to ask for: enough to report on a submission that never ends."""
    forwards: bool
    image: str


@dataclass(frozen=True)
class Handin:
    path: Path
    student: str | None = None
    id: str | None = None
    """The platform's id for the submission, which a regrade keeps."""


@dataclass(frozen=True, kw_only=True)
class Platform:
    name: str
    title: str
    default_limits: DefaultLimits | None
    """This is None if the platform's defaults are far beyond what any grading needs."""
    lay_out: Callable[[BundleParts, Path], None]
    """Fills an empty folder with the bundle."""
    collect: Callable[[Path], Handin]
    """Finds the submission in the job's folder."""
    deliver: Callable[[Path, Result], int]
    """Writes the result into the job's folder, and returns the exit status."""
    is_public: bool = False
    """Whether anyone can download the bundle."""
    is_zipped: bool = False
    shares_image: bool = False
    """Whether one bundle's image also serves those of other exercises."""
    longest_seconds: int | None = None
    """If the bundle sets its own time limit, the longest that the platform allows."""


def platform_named(name: str) -> Platform:
    platform: Platform = importlib.import_module(f"warpgrade.export.{name}").PLATFORM
    return platform


def render_template(template: str, **values: object) -> str:
    import jinja2

    text = (bundled("templates") / "platforms" / template).read_text("utf-8")
    page: jinja2.Template = jinja2.Template(
        text, keep_trailing_newline=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    return page.render(values, home=HOME)


def write_template(template: str, target: Path, **values: object) -> None:
    text = render_template(template, **values)
    target.write_text(text, "utf-8")
    target.chmod(0o755 if text.startswith("#!") else 0o644)


def write_image_folder(installer: Path, folder: Path, base: str) -> None:
    """Write a folder for `docker build`. It holds no exercise, so its image may be public."""
    shutil.copytree(installer, folder / "installer")
    write_template("Dockerfile", folder / "Dockerfile", base=base)


def write_result(path: Path, text: str) -> None:
    """Write atomically, which also replaces a link at `path` instead of following it."""
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, f"{text}\n".encode(), durable=False)
