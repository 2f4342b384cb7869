"""Works out which exercises an author's command applies to."""

import os
from collections.abc import Sequence
from pathlib import Path

from warpgrade.errors import UsageError
from warpgrade.exercise.catalogue import locate_exercise
from warpgrade.exercise.course import Course, open_course
from warpgrade.exercise.location import (
    COURSE_FILE,
    COURSE_VARIABLE,
    SPEC_FILE,
    course_at,
    ids_in,
    nearby_course,
)


def select(names: Sequence[str], *, unseen: bool) -> list[Path]:
    """The exercise folders for `names`: ids, exercise folders or course folders.

    With no name, take the exercise in the working folder, or else the current course, or else the
    exercises below the working folder. `unseen` says whether to include a course's unseen problems.
    """
    if not names:
        has_no_course = (
            not os.environ.get(COURSE_VARIABLE) and not nearby_course() and ids_in(Path())
        )
        if not has_no_course and not Path(SPEC_FILE).is_file():
            return _course_folders(open_course(), unseen)
    folders = [folder for name in names or ["."] for folder in _folders_named(name, unseen)]
    return list({folder.resolve(): folder for folder in folders}.values())


def course_of(folder: Path) -> Course | None:
    """The course that an exercise's folder is in, if any."""
    parent = folder.resolve().parent
    return open_course(parent) if (parent / COURSE_FILE).is_file() else None


def _folders_named(name: str, unseen: bool) -> list[Path]:
    path = Path(name)
    if not (path / SPEC_FILE).is_file():
        if course_at(path):
            return _course_folders(open_course(path), unseen)
        if ids := ids_in(path):
            return [path / each for each in ids]
    return [locate_exercise(name)]


def _course_folders(course: Course, unseen: bool) -> list[Path]:
    if ids := course.ids if unseen else course.order:
        return [course.folder / name for name in ids]
    raise UsageError(f"{course.folder}: there is no exercise in this course's tracks.")
