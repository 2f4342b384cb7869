"""Works out which exercises an author's command applies to."""

import os
from collections.abc import Sequence
from pathlib import Path

from warpgrade.errors import UsageError
from warpgrade.exercise import location
from warpgrade.exercise.catalogue import locate_exercise
from warpgrade.exercise.course import Course, open_course


def select(names: Sequence[str], *, unseen: bool) -> list[Path]:
    """The exercise folders for `names`: ids, exercise folders or course folders.

    With no name, take the exercise in the working folder, or else the current course, or else the
    exercises below the working folder. `unseen` says whether to include a course's unseen problems.
    """
    if not names:
        has_no_course = (
            not os.environ.get(location.COURSE_VARIABLE)
            and not location.nearby_course()
            and location.ids_in(Path())
        )
        if not has_no_course and not Path(location.SPEC_FILE).is_file():
            return _course_folders(open_course(), unseen)
    folders = [folder for name in names or ["."] for folder in _folders_named(name, unseen)]
    return list({folder.resolve(): folder for folder in folders}.values())


def course_of(folder: Path) -> Course | None:
    """The course that an exercise's folder is in, if any."""
    parent = folder.resolve().parent
    return open_course(parent) if (parent / location.COURSE_FILE).is_file() else None


def _folders_named(name: str, unseen: bool) -> list[Path]:
    path = Path(name)
    if not (path / location.SPEC_FILE).is_file():
        if location.course_at(path):
            return _course_folders(open_course(path), unseen)
        if ids := location.ids_in(path):
            return [path / each for each in ids]
    return [locate_exercise(name)]


def _course_folders(course: Course, unseen: bool) -> list[Path]:
    if ids := course.ids if unseen else course.order:
        return [course.folder / name for name in ids]
    raise UsageError(f"{course.folder}: there is no exercise in this course's tracks.")
