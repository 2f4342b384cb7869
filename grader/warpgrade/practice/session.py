"""`watch`: a verdict for each save, and after full marks the next exercise."""

import contextlib
import sys
import time
from pathlib import Path

from rich.console import Console

from warpgrade.errors import ExerciseError, UsageError
from warpgrade.exercise.catalogue import Exercise, find_exercise, open_exercise
from warpgrade.exercise.course import Course, open_course
from warpgrade.exercise.location import bundled_course_folder, course_folder
from warpgrade.practice.display import command, plain, render_hints
from warpgrade.practice.keys import Keyboard
from warpgrade.practice.progress import ProgressFile, folder_of, name_of
from warpgrade.practice.regrading import Regrader, Settings
from warpgrade.practice.saves import POLL_SECONDS
from warpgrade.practice.spares import Spares
from warpgrade.practice.workspace import Workspace
from warpgrade.report.console import say, show, spinner
from warpgrade.report.terminal import render_result
from warpgrade.result import Result


class Session:
    def __init__(self, settings: Settings, spares: Spares, keyboard: Keyboard) -> None:
        self._settings = settings
        self._spares = spares
        self._keyboard = keyboard
        self._troubles: list[str] = []
        """With the progress file. They wait for the verdict, which clears the screen."""
        self._progress = ProgressFile(self._troubles.append)

    def run(self, name: str | None, file: Path | None) -> None:
        exercise = find_exercise(name) if name else self._where_we_left_off()
        while exercise:
            exercise.require_grading_files()
            exercise, file = self._watch(exercise, file or self._work_file(exercise)), None

    def _where_we_left_off(self) -> Exercise | None:
        progress, here = self._progress.read(), course_folder()
        if progress.latest and not progress.passed(progress.latest):
            latest = folder_of(progress.latest)
            # Inside a course of one's own, work on any other is beside the point.
            if here in (latest.parent, bundled_course_folder()):
                with contextlib.suppress(ExerciseError):  # Its folder may have gone.
                    return open_exercise(latest)
        following = self._next_in(open_course(here), progress.within(here).latest)
        if following is None:
            say("Every exercise has full marks. Name one to go back to it.")
        return following

    def _next_in(self, course: Course, after: str | None) -> Exercise | None:
        """Passes over those that are broken, and says so if that leaves none."""
        progress, broken = self._progress.read().within(course.folder), list[str]()
        exercises = course.exercises(broken.append)
        name = course.next_exercise(lambda it: progress.passed(it) or it not in exercises, after)
        if name is None and broken:
            raise ExerciseError(broken[0])
        return exercises[name] if name else None

    def _work_file(self, exercise: Exercise) -> Path:
        """The work that is here, or else the work that was last graded, or else a new starter."""
        workspace = Workspace.of(exercise)
        if not workspace.work.exists():
            earlier = self._progress.read().of(name_of(exercise)).file
            if earlier and _is_own_work(Path(earlier), exercise):
                return Path(earlier)
            workspace.set_up(exercise)
        return workspace.work

    def _watch(self, exercise: Exercise, file: Path) -> Exercise | None:
        """Gives the exercise to go on to, or None to quit."""
        regrader = Regrader(exercise, file, self._settings, self._spares)
        while True:
            following = self._give_verdict(exercise, file, regrader)
            while not regrader.saves.happened():
                self._spares.replenish()
                key = self._keyboard.wait(POLL_SECONDS)
                if key == "q":
                    return None
                if key == "n" and following:
                    return following
                if key == "r":
                    break
                if key == "h":
                    self._give_hint(exercise)

    def _give_verdict(self, exercise: Exercise, file: Path, regrader: Regrader) -> Exercise | None:
        """Gives the exercise that it has offered as the next."""
        try:
            result = _grade(regrader)
        except ExerciseError:
            raise
        except UsageError as error:
            _new_page()
            say(f"{error} Waiting for it to come back.")
            return None
        _new_page()
        _show_result(result)
        self._progress.note_result(exercise, result, file)
        following = self._following(exercise) if result.status == "passed" else None
        self._show_troubles()
        self._show_prompt(exercise, file, following)
        return following

    def _following(self, exercise: Exercise) -> Exercise | None:
        try:
            course = open_course()
            if exercise.folder.parent != course.folder or exercise.id not in course.order:
                return None
            following = self._next_in(course, exercise.id)
        except ExerciseError as error:
            say(f"The next exercise cannot be offered. {error}")
            return None
        if following is None:
            say("That completes the course: every exercise has full marks.")
        return following

    def _show_prompt(self, exercise: Exercise, file: Path, following: Exercise | None) -> None:
        say("")
        if following:
            how = "Press n" if self._keyboard.present else f"Run `{command('watch', following)}`"
            show(plain(f"Next: {following.spec.title}. {how} to start it.", "bold"))
        elif (
            lesson := Workspace(file.parent).lesson
        ).is_file() and file.parent.name == exercise.id:
            say(f"The lesson is in {lesson}")
        keys = "h: hint   r: grade again   q: quit" if self._keyboard.present else "Ctrl-C quits."
        say(f"Watching {file}, graded at {time.strftime('%H:%M:%S')}.   {keys}")

    def _give_hint(self, exercise: Exercise) -> None:
        hints = exercise.spec.hints
        say("")
        show(render_hints(hints, self._progress.take_hint(exercise) or len(hints)))
        self._show_troubles()

    def _show_troubles(self) -> None:
        while self._troubles:
            say(self._troubles.pop(0))


def _is_own_work(file: Path, exercise: Exercise) -> bool:
    """Grading the bundled starter or a solution does not make it the file to edit."""
    folders = (exercise.folder, exercise.solutions)
    return file.exists() and not any(map(file.resolve().is_relative_to, folders))


def _grade(regrader: Regrader) -> Result:
    if not sys.stderr.isatty():
        return regrader.grade_latest(lambda _: None)
    with spinner() as update:
        return regrader.grade_latest(update)


def _new_page() -> None:
    if sys.stdout.isatty():
        Console().clear()
    else:
        say("-" * 40)


def _show_result(result: Result) -> None:
    if result.status == "error":
        say(f"warpgrade: {result.error}\nThis is no fault of your code. Try `warpgrade doctor`.")
    else:
        show(render_result(result))
