"""Commands for working through a course: `list`, `start`, `watch` and `hint`."""

import contextlib
import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from warpgrade.cli.arguments import EXERCISE, DeviceOption, ExerciseName, SandboxOption, warn
from warpgrade.errors import UsageError


def list_exercises(
    output_format: Annotated[
        Literal["text", "json"], typer.Option("--format", help="How to print the list.")
    ] = "text",
) -> None:
    """List the exercises by track, with your progress."""
    from warpgrade.exercise.course import open_course
    from warpgrade.practice.progress import ProgressFile

    course = open_course()
    progress = ProgressFile(warn).read().within(course.folder)
    exercises = course.exercises(broken=warn)
    if output_format == "json":
        from warpgrade.judge.offered import offered_languages

        listed = [
            {
                "id": name,
                "title": exercises[name].spec.title,
                "folder": str(exercises[name].folder),
                "track": track.id,
                "status": progress.of(name).status,
                "best_score": progress.of(name).best_score,
                "max_score": exercises[name].spec.max_score,
                "languages": offered_languages(exercises[name]),
            }
            for track in course.tracks
            for name in track.exercises
            if name in exercises
        ]
        print(json.dumps(listed, indent=2))
        return
    from warpgrade.practice.display import (
        command,
        describe_assessment,
        describe_installs,
        render_course,
    )
    from warpgrade.report.console import say, show

    if course.title:
        say(f"{course.title}\n")
    show(render_course(course, exercises, progress))
    if installs := describe_installs(exercises[name] for name in course.order if name in exercises):
        say("\n".join(installs) + "\n")
    if course.assessments:
        say("\n".join(map(describe_assessment, course.assessments)) + "\n")
    tally = f"{sum(map(progress.passed, exercises))} of {len(exercises)} done."
    if name := course.next_exercise(lambda name: progress.passed(name) or name not in exercises):
        verb = "start" if progress.of(name).status == "new" else "watch"
        tally += f" Next: {command(verb, name)}"
    say(tally)


def start(
    exercise: ExerciseName,
    language: Annotated[
        Literal["numba", "cupy", "cuda", "triton"] | None,
        typer.Option(help="cuda is CUDA C++. By default, that of the exercise's own starter."),
    ] = None,
) -> None:
    """Write an exercise's lesson and starter into a folder here. Your work is never overwritten."""
    from warpgrade.exercise.catalogue import find_exercise
    from warpgrade.judge.needs import require_toolchains
    from warpgrade.judge.offered import suggested_starters
    from warpgrade.practice.display import command
    from warpgrade.practice.progress import ProgressFile
    from warpgrade.practice.workspace import Workspace
    from warpgrade.report.console import say

    found = find_exercise(exercise)
    workspace = Workspace.of(found)
    work, is_new = workspace.set_up(found, language)
    ProgressFile(warn).record_start(found, work)
    say(f"{found.spec.title}\n")
    if workspace.lesson.exists():
        say(f"  Read   {workspace.lesson}")
    say(f"  Edit   {work}" + ("" if is_new else "   (already there, and left as it is)"))
    say(f"  Run    {command('watch', exercise)}   (grades it each time you save)")
    if found.spec.hints:
        say(f"  Stuck? {command('hint', exercise)}")
    if language and language not in suggested_starters(found):
        warn("This exercise has no solution in that language, so full marks may be out of reach.")
    # Last, since the files are of use to one who only submits them.
    require_toolchains([work, found.reference])


def watch(
    exercise: Annotated[str | None, EXERCISE] = None,
    file: Annotated[
        Path | None, typer.Argument(help="By default, the one that `start` writes.")
    ] = None,
    device: Annotated[DeviceOption, typer.Option(help="As for grade.")] = "auto",
    sandbox: Annotated[SandboxOption, typer.Option(help="As for grade.")] = "auto",
    seed: Annotated[int | None, typer.Option(help="Use the same inputs every time.")] = None,
) -> None:
    """Grade your file each time you save it. With no exercise, go on where you left off."""
    from warpgrade.practice.prewarm import PrewarmedSessions
    from warpgrade.practice.regrading import Settings
    from warpgrade.practice.watch import WatchLoop, keyboard
    from warpgrade.sandbox import choose

    if file and not (file.is_file() or file.is_dir()):
        raise UsageError(f"{file}: there is no such file. Leave it out to get the starter.")
    settings = Settings(device, choose(sandbox).name, seed)
    with keyboard() as keys, contextlib.closing(PrewarmedSessions()) as sessions:
        WatchLoop(settings, sessions, keys).run(exercise, file)


def hint(
    exercise: ExerciseName,
    everything: Annotated[bool, typer.Option("--all", help="Show every hint at once.")] = False,
) -> None:
    """Show one more hint each time, from a nudge to nearly the answer."""
    from warpgrade.exercise.catalogue import find_exercise
    from warpgrade.practice.display import command, render_hints
    from warpgrade.practice.progress import ProgressFile, name_of
    from warpgrade.report.console import say, show

    found = find_exercise(exercise)
    hints = found.spec.hints
    shown = len(hints) if everything or not hints else ProgressFile(warn).take_hint(found)
    work = ProgressFile(lambda _: None).read().of(name_of(found)).file
    show(render_hints(hints, shown or 1, work))
    if shown is None:
        say(f"\nFor the others, run `{command('hint', exercise, '--all')}`.")
    elif shown < len(hints):
        say("\nRun this again for the next one.")
