"""Finds the current course. Tab completion uses this, so it imports nothing heavy."""

import os
import stat
from pathlib import Path

from warpgrade.errors import ExerciseError
from warpgrade.paths import bundled

COURSE_FILE = "course.yaml"
SPEC_FILE = "exercise.yaml"
COURSE_VARIABLE = "WARPGRADE_COURSE"


def course_folder(chosen: str | os.PathLike[str] | None = None) -> Path:
    """The folder that holds the course file and the exercises.

    It is the first of: `chosen`, the one that the environment names, the nearest at or above the
    working folder, and the bundled one.
    """
    if chosen is not None:
        return _require_course(Path(chosen), "")
    if named := os.environ.get(COURSE_VARIABLE):
        return _require_course(Path(named), f" ({COURSE_VARIABLE} names it)")
    return nearby_course() or bundled_course_folder()


def bundled_course_folder() -> Path:
    return bundled("exercises").resolve()


def nearby_course() -> Path | None:
    try:
        here = Path.cwd()
    except OSError:
        return None
    for folder in (here, *here.parents):
        # A course's tests run unconfined, so ignore one that anybody could have left in /tmp.
        if folder != here and _is_shared_folder(folder):
            break
        # Other tools have files called course.yaml too.
        if (found := course_at(folder)) and ids_in(found):
            return found
    return None


def course_at(folder: Path) -> Path | None:
    """Whichever of `folder` and `folder/exercises` has a course file, if either does."""
    for candidate in (folder, folder / "exercises"):
        if _is_file(candidate / COURSE_FILE):
            return candidate.resolve()
    return None


def ids_in(folder: Path) -> list[str]:
    try:
        names = [path.name for path in folder.iterdir() if _is_file(path / SPEC_FILE)]
    except OSError:
        return []
    return sorted(name for name in names if not name.startswith("."))


def _require_course(path: Path, source: str) -> Path:
    if found := course_at(path.parent if path.name == COURSE_FILE else path):
        return found
    raise ExerciseError(
        f"{path}{source}: this is not a course. Expected a folder with {COURSE_FILE} or "
        f"exercises/{COURSE_FILE} in it."
    )


def _is_shared_folder(folder: Path) -> bool:
    try:
        return bool(folder.stat().st_mode & stat.S_ISVTX)
    except OSError:
        return True


def _is_file(path: Path) -> bool:
    # Unlike `Path.is_file`, this does not raise in a folder that cannot be entered.
    return os.path.isfile(path)  # noqa: PTH113
