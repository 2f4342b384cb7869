"""`course.yaml`: the tracks, the order of the exercises in each, and the assessments."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import Exercise, open_exercise
from warpgrade.exercise.document import Document, KeyPath
from warpgrade.exercise.keys import key
from warpgrade.exercise.location import COURSE_FILE, course_folder, ids_in
from warpgrade.files import decode_text
from warpgrade.text import suggestion

FORMAT = 1
OTHER_TRACK = "other"


@dataclass(frozen=True, kw_only=True)
class Track:
    id: str = key("What programs know the track by.")
    title: str = key("What students see.", mistaken_for=("name",))
    exercises: tuple[str, ...] = key("Their ids, in the order to take them.")


@dataclass(frozen=True, kw_only=True)
class Assessment:
    id: str = key("What programs know the assessment by.")
    title: str = key("What students see, and what a certificate says.", mistaken_for=("name",))
    exercises: tuple[str, ...] = key(
        "Their ids. One that is in no track is an unseen problem, which only this assessment sets."
    )
    pass_mark: float = key(
        "The percentage of all its exercises' points that passes.",
        minimum=0,
        mistaken_for=("pass", "threshold"),
    )
    minutes: int | None = key(
        "The time allowed. With none, there is no limit.",
        None,
        minimum=1,
        mistaken_for=("duration", "time_limit"),
    )


@dataclass(frozen=True, kw_only=True)
class CourseFile:
    format: int = key(f"The version of this format: {FORMAT}.", mistaken_for=("version",))
    title: str = key("The course's name.", "", mistaken_for=("name",))
    tracks: tuple[Track, ...] = key(
        "In the order to take them. Exercises that are named nowhere come last.", ()
    )
    assessments: tuple[Assessment, ...] = key(
        "Sets of exercises with a pass mark.", (), mistaken_for=("exams",)
    )


@dataclass(frozen=True)
class Course:
    """A course. Specs are read on demand, so one broken exercise does not affect the others."""

    folder: Path
    title: str
    tracks: tuple[Track, ...]
    assessments: tuple[Assessment, ...]

    @property
    def order(self) -> list[str]:
        """The ids in the tracks, in order. These are the exercises that students are shown."""
        return [name for track in self.tracks for name in track.exercises]

    @property
    def unseen(self) -> list[str]:
        """The ids that are in an assessment but in no track."""
        named = dict.fromkeys(name for each in self.assessments for name in each.exercises)
        return [name for name in named if name not in self.order]

    @property
    def ids(self) -> list[str]:
        return [*self.order, *self.unseen]

    def exercise(self, name: str) -> Exercise:
        """Open an exercise by id. Paths are not accepted, so `name` may be untrusted."""
        if name not in self.ids:
            raise ExerciseError(f'There is no exercise "{name}". {suggestion(name, self.order)}')
        return open_exercise(self.folder / name)

    def exercises(self, broken: Callable[[str], None]) -> dict[str, Exercise]:
        """Open the exercises of `order`, passing the error of each unreadable one to `broken`."""
        found = {}
        for name in self.order:
            try:
                found[name] = self.exercise(name)
            except ExerciseError as error:
                broken(str(error))
        return found

    def next_exercise(self, done: Callable[[str], bool], after: str | None = None) -> str | None:
        """The first exercise after `after` that is not done, wrapping round to the start."""
        order = self.order
        if after in order:
            place = order.index(after)
            order = order[place + 1 :] + order[:place]
        return next((name for name in order if not done(name)), None)


def open_course(folder: str | os.PathLike[str] | None = None) -> Course:
    """The course in `folder`, or else the one that `course_folder` finds."""
    path = course_folder(folder) / COURSE_FILE
    try:
        text = decode_text(path.read_bytes())
    except OSError as error:
        raise ExerciseError(f"{path}: cannot be read: {error.strerror}.") from error
    return parse_course(text, path, ids_in(path.parent))


def parse_course(text: str, path: Path, ids: Sequence[str]) -> Course:
    """Parse a course file. Any of `ids` that it does not name go in an extra last track."""
    document = Document(text, str(path))
    if (version := document.peek("format", int)) not in (None, FORMAT):
        document.reject(("format",), f"this Warpgrade reads format {FORMAT}, not {version}.")
    file: CourseFile = document.read(CourseFile)
    _check_ids(document, "tracks", file.tracks)
    _check_ids(document, "assessments", file.assessments)
    placed: list[str] = []
    for number, track in enumerate(file.tracks):
        _check_exercises(document, ("tracks", number), track.exercises, ids, placed)
        placed += track.exercises
    for number, assessment in enumerate(file.assessments):
        where = ("assessments", number)
        _check_exercises(document, where, assessment.exercises, ids, [])
        if not assessment.exercises:
            document.reject((*where, "exercises"), "expected an exercise or more.")
        if assessment.pass_mark > 100 or 0 < assessment.pass_mark < 1:
            document.reject((*where, "pass_mark"), "expected a percentage, such as 70.")
        placed += assessment.exercises
    tracks = file.tracks
    if rest := tuple(name for name in ids if name not in placed):
        tracks += (Track(id=OTHER_TRACK, title="Other exercises", exercises=rest),)
    return Course(path.parent, file.title, tracks, file.assessments)


def _check_ids(document: Document, name: str, groups: Sequence[Track | Assessment]) -> None:
    for number, group in enumerate(groups):
        if group.id in [earlier.id for earlier in groups[:number]]:
            document.reject((name, number, "id"), f'"{group.id}" is used twice.')


def _check_exercises(
    document: Document, group: KeyPath, names: Sequence[str], ids: Sequence[str], taken: list[str]
) -> None:
    for index, name in enumerate(names):
        path = (*group, "exercises", index)
        if name not in ids:
            advice = suggestion(name, ids)
            document.reject(path, f'there is no exercise "{name}" beside this file. {advice}')
        if name in (*taken, *names[:index]):
            document.reject(path, f'"{name}" is listed twice.')
