"""`warpgrade watch`: shows a verdict for each save, and offers the next exercise at full marks."""

import contextlib
import os
import select
import signal
import sys
import termios
import time
import tty
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console

from warpgrade.errors import ExerciseError, UsageError
from warpgrade.exercise.catalogue import Exercise, find_exercise, open_exercise
from warpgrade.exercise.course import Course, open_course
from warpgrade.exercise.location import bundled_course_folder, course_folder
from warpgrade.judge.needs import require_toolchains
from warpgrade.judge.offered import offered_languages
from warpgrade.languages import DEFAULT
from warpgrade.languages.schema import Language
from warpgrade.practice.display import command, plain, render_hints
from warpgrade.practice.prewarm import PrewarmedSessions
from warpgrade.practice.progress import ProgressFile, folder_of, name_of
from warpgrade.practice.regrading import POLL_SECONDS, Regrader, Settings
from warpgrade.practice.workspace import Workspace, language_of_work
from warpgrade.report.console import say, show, spinner
from warpgrade.report.terminal import render_result
from warpgrade.result import Result
from warpgrade.toolchains.optional import INSTALLABLE

_STDIN = 0
_END_OF_INPUT = "\x04"
_NOT_YOUR_FAULT = "This is no fault of your code. Try `warpgrade doctor`."


class Keyboard:
    """Reads single key presses. `present` says whether there is a terminal to read from."""

    def __init__(self, present: bool) -> None:
        self.present = present

    def wait(self, seconds: float) -> str:
        """Wait for a key press and return it, or "" on a timeout."""
        if not self.present or not _in_foreground():
            time.sleep(seconds)
            return ""
        if not select.select([_STDIN], [], [], seconds)[0]:
            return ""
        # Read all pending input at once, so that pasted text and arrows do not match a key.
        pressed = os.read(_STDIN, 4096).decode(errors="replace").lower()
        return "q" if pressed in ("", _END_OF_INPUT) else pressed


@contextlib.contextmanager
def keyboard() -> Iterator[Keyboard]:
    if not _in_foreground():
        yield Keyboard(False)
        return
    before = termios.tcgetattr(_STDIN)
    # After Ctrl-Z and `fg`, the shell has put its own settings back.
    handler = signal.signal(signal.SIGCONT, lambda *_: _set_cbreak())
    try:
        _set_cbreak()
        yield Keyboard(True)
    finally:
        signal.signal(signal.SIGCONT, handler)
        if _in_foreground():
            termios.tcsetattr(_STDIN, termios.TCSAFLUSH, before)


def _set_cbreak() -> None:
    if _in_foreground():
        tty.setcbreak(_STDIN)


def _in_foreground() -> bool:
    try:
        return os.tcgetpgrp(_STDIN) == os.getpgrp()
    except OSError:
        return False


class WatchLoop:
    def __init__(self, settings: Settings, sessions: PrewarmedSessions, keyboard: Keyboard) -> None:
        self._settings = settings
        self._sessions = sessions
        self._keyboard = keyboard
        self._warnings: list[str] = []
        """Warnings about the progress file, held until after the verdict clears the screen."""
        self._progress = ProgressFile(self._warnings.append)

    def run(self, name: str | None, file: Path | None) -> None:
        exercise = find_exercise(name) if name else self._exercise_to_resume()
        language = DEFAULT
        while exercise:
            exercise.require_grading_files()
            file = file or self._work_file(exercise, language)
            exercise = self._watch(exercise, file)
            language, file = language_of_work(file), None

    def _exercise_to_resume(self) -> Exercise | None:
        progress, here = self._progress.read(), course_folder()
        if progress.latest and not progress.passed(progress.latest):
            latest = folder_of(progress.latest)
            # Inside a course other than the bundled one, resume only that course's exercises.
            if here in (latest.parent, bundled_course_folder()):
                with contextlib.suppress(ExerciseError):  # Its folder may have gone.
                    return open_exercise(latest)
        following = self._next_in(open_course(here), progress.within(here).latest)
        if following is None:
            say("Every exercise has full marks. Name one to go back to it.")
        return following

    def _next_in(self, course: Course, after: str | None) -> Exercise | None:
        """The next exercise to do, skipping broken ones. Raises if only broken ones are left."""
        progress, broken = self._progress.read().within(course.folder), list[str]()
        exercises = course.exercises(broken.append)
        name = course.next_exercise(lambda it: progress.passed(it) or it not in exercises, after)
        if name is None and broken:
            raise ExerciseError(broken[0])
        return exercises[name] if name else None

    def _work_file(self, exercise: Exercise, last_used: Language) -> Path:
        """The file to watch: the one here, or else the last one graded, or else a new starter."""
        workspace = Workspace.of(exercise)
        recorded = self._progress.read().of(name_of(exercise)).file
        earlier = Path(recorded) if recorded else None
        if here := workspace.existing_work():
            return next((it for it in here if earlier and it.suffix == earlier.suffix), here[0])
        if earlier and _is_own_work(earlier, exercise):
            return earlier
        # One who has installed a language means to go on in it.
        goes_on = last_used.name in INSTALLABLE and last_used.name in offered_languages(exercise)
        return workspace.set_up(exercise, last_used.name if goes_on else None)[0]

    def _watch(self, exercise: Exercise, file: Path) -> Exercise | None:
        """Regrade on each save. Returns the exercise to go on to, or None to quit."""
        regrader = Regrader(exercise, file, self._settings, self._sessions)
        while True:
            following = self._grade_and_show(exercise, file, regrader)
            while not regrader.watcher.changed():
                self._sessions.replenish()
                key = self._keyboard.wait(POLL_SECONDS)
                if key == "q":
                    return None
                if key == "n" and following:
                    return following
                if key == "r":
                    break
                if key == "h":
                    self._give_hint(exercise, file)

    def _grade_and_show(
        self, exercise: Exercise, file: Path, regrader: Regrader
    ) -> Exercise | None:
        """Grade the file and show the verdict. Returns the next exercise, if one was offered."""
        try:
            result = _grade(regrader)
        except ExerciseError:
            raise
        except UsageError as error:
            _clear_screen()
            say(f"{error} Waiting for it to come back.")
            return None
        if result.status == "error":
            # No save could mend that, so it ends the command.
            require_toolchains([file, exercise.reference])
        _clear_screen()
        if result.status == "error":
            say(f"warpgrade: {result.error}\n{_NOT_YOUR_FAULT}")
        else:
            show(render_result(result))
        self._progress.record_result(exercise, result, file)
        following = self._following(exercise) if result.status == "passed" else None
        self._show_warnings()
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
        lesson = Workspace(file.parent).lesson
        if following:
            how = "Press n" if self._keyboard.present else f"Run `{command('watch', following)}`"
            show(plain(f"Next: {following.spec.title}. {how} to start it.", "bold"))
        elif lesson.is_file() and file.parent.name == exercise.id:
            say(f"The lesson is in {lesson}")
        keys = "h: hint   r: grade again   q: quit" if self._keyboard.present else "Ctrl-C quits."
        say(f"Watching {file}, graded at {time.strftime('%H:%M:%S')}.   {keys}")

    def _give_hint(self, exercise: Exercise, file: Path) -> None:
        hints = exercise.spec.hints
        say("")
        show(render_hints(hints, self._progress.take_hint(exercise) or len(hints), str(file)))
        self._show_warnings()

    def _show_warnings(self) -> None:
        while self._warnings:
            say(self._warnings.pop(0))


def _is_own_work(file: Path, exercise: Exercise) -> bool:
    """Whether `file` is the student's, rather than the exercise's own starter or a solution."""
    folders = (exercise.folder, exercise.solutions)
    return file.exists() and not any(map(file.resolve().is_relative_to, folders))


def _grade(regrader: Regrader) -> Result:
    if not sys.stderr.isatty():
        return regrader.grade_latest(lambda _: None)
    with spinner() as update:
        return regrader.grade_latest(update)


def _clear_screen() -> None:
    if sys.stdout.isatty():
        Console().clear()
    else:
        say("-" * 40)
