"""What the practice commands print."""

import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.course import Assessment, Course
from warpgrade.exercise.location import course_folder
from warpgrade.judge.needs import missing_toolchains
from warpgrade.practice.progress import Progress, Record
from warpgrade.practice.workspace import language_of_work
from warpgrade.text import counted, printable


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def command(verb: str, *arguments: Exercise | Path | str) -> str:
    """A `warpgrade` command line, quoted so that it can be pasted into a shell."""
    words = [_typed(each) if isinstance(each, Exercise) else str(each) for each in arguments]
    return shlex.join(["warpgrade", verb, *words])


def _typed(exercise: Exercise) -> str:
    return exercise.id if exercise.folder.parent == course_folder() else str(exercise.folder)


def render_course(
    course: Course, exercises: Mapping[str, Exercise], progress: Progress
) -> RenderableType:
    """The course as a table. An id that is missing from `exercises` is shown as broken.

    `progress` must be keyed by id, as `Progress.within` gives it.
    """
    width = max(map(len, course.order), default=0)
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True, min_width=width + 2)
    table.add_column()
    table.add_column(no_wrap=True)
    for track in course.tracks:
        done = sum(map(progress.passed, track.exercises))
        tally = Text(f"{done} of {len(track.exercises)} done", "dim")
        table.add_row(plain(track.title, "bold"), "", tally)
        for name in track.exercises:
            if name not in exercises:
                table.add_row(plain(f"  {name}"), "", Text("broken", "red"))
                continue
            spec = exercises[name].spec
            status = _status_text(progress.of(name), spec.max_score)
            table.add_row(plain(f"  {name}"), plain(spec.title), status)
        table.add_row()
    return table


def describe_installs(exercises: Iterable[Exercise]) -> list[str]:
    """A line for each toolchain that is missing, with the exercises that need it."""
    waiting: dict[str, list[str]] = {}
    for exercise in exercises:
        for toolchain in missing_toolchains(exercise):
            waiting.setdefault(toolchain.command, []).append(exercise.id)
    return [f"Run `{install}` before {', '.join(ids)}." for install, ids in waiting.items()]


def describe_assessment(assessment: Assessment) -> str:
    exercises = counted(len(assessment.exercises), "exercise")
    time = f" in {assessment.minutes} minutes" if assessment.minutes else ""
    return f"Assessment: {assessment.title}. {exercises}{time}; {assessment.pass_mark:g}% passes."


def _status_text(record: Record, max_score: float) -> Text:
    if record.passed:
        return Text("full marks", "green")
    if record.best_score is not None:
        return Text(f"best {record.best_score:g} / {max_score:g}", "yellow")
    return Text("started" if record.status == "started" else "", "yellow")


def render_hints(hints: tuple[str, ...], shown: int, work: str | None = None) -> RenderableType:
    """The first `shown` hints. Earlier ones are repeated, since each builds on them.

    Numba's names in them are translated into the language of the student's file, `work`.
    """
    if not hints:
        return Text("This exercise has no hints.")
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for number, hint in enumerate(hints[:shown], start=1):
        label = Text(f"Hint {number} of {len(hints)}", "bold" if number == shown else "")
        table.add_row(label, plain(hint))
    glossary = language_of_work(Path(work)).glossary if work else None
    if glossary and (names := glossary.names_in(" ".join(hints[:shown]))):
        table.add_row(glossary.label, Text("\n".join(names)))
    return table
