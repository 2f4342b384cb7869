"""The student's own files for an exercise: a folder with the lesson and the work."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from warpgrade.errors import ExerciseError, UsageError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.lessons import WORK_STEM, lesson_in
from warpgrade.exercise.location import SPEC_FILE, bundled_course_folder, ids_in
from warpgrade.exercise.starters import why_none_is_made, why_not_cpp, why_not_triton
from warpgrade.files import text_of
from warpgrade.findings import Fault
from warpgrade.judge.offered import Starter, starter_texts, starters_of
from warpgrade.languages import DEFAULT, LANGUAGES, SUFFIXES
from warpgrade.languages.cuda import CUDA
from warpgrade.languages.schema import Language
from warpgrade.languages.triton import TRITON
from warpgrade.runner.frontends.availability import language_of
from warpgrade.submission import read_submission
from warpgrade.submission.containers import with_headers
from warpgrade.submission.sources import is_cuda

LESSON_FILE = "README.md"


@dataclass(frozen=True)
class Workspace:
    folder: Path

    @classmethod
    def of(cls, exercise: Exercise) -> "Workspace":
        """The folder named after the exercise: here, or a sibling if this is a workspace too."""
        here = Path.cwd()
        if here.name == exercise.id:
            folder = Path()
        elif cls(here).existing_work() and _is_an_id(here.name, exercise):
            folder = Path("..", exercise.id)
        else:
            folder = Path(exercise.id)
        # A file added to an exercise's own folder would change the exercise.
        if (folder / SPEC_FILE).exists():
            named = Path("..", exercise.id) if folder == Path() else folder
            folder = Path(f"{named}-work")
        return cls(folder)

    def work(self, suffix: str = DEFAULT.suffix) -> Path:
        return self.folder / f"{WORK_STEM}{suffix}"

    def existing_work(self) -> list[Path]:
        return [path for path in map(self.work, SUFFIXES) if path.exists()]

    @property
    def lesson(self) -> Path:
        return self.folder / LESSON_FILE

    def set_up(self, exercise: Exercise, language: str | None = None) -> tuple[Path, bool]:
        """Write whichever files are missing. Gives the work file, and whether it is new."""
        starter = _starter_in(language, exercise)
        work, source = self.work(LANGUAGES[starter.language].suffix), starter.source
        try:
            self.folder.mkdir(exist_ok=True)
            if language and work.is_file():
                _make_way(work, LANGUAGES[language], exercise)
            if exercise.lesson.is_file():
                self._write_lesson(
                    text_of(exercise.lesson), starter.language, is_chosen=bool(language)
                )
            for file in (*exercise.pictures, *exercise.harness_files):
                copy = self.folder / file.relative_to(exercise.folder)
                copy.parent.mkdir(parents=True, exist_ok=True)
                _create(copy, file.read_bytes())
            if isinstance(source, str):
                return work, _create(work, source.encode())
            for header in with_headers(source)[1:]:
                _create(self.folder / header.name, header.read_bytes())
            return work, _create(work, source.read_bytes())
        except OSError as error:
            raise UsageError(
                f"{error.filename or self.folder}: cannot be written: {error.strerror}. "
                "Run this in another folder."
            ) from error

    def _write_lesson(self, text: str, language: str, *, is_chosen: bool) -> None:
        """An unedited lesson in another language gives way, if the student asked for this one."""
        if is_chosen and text_of(self.lesson) in (lesson_in(name, text) for name in LANGUAGES):
            self.lesson.unlink(missing_ok=True)
        _create(self.lesson, lesson_in(language, text).encode())


def language_of_work(path: Path) -> Language:
    if is_cuda(path.name):
        return CUDA
    try:
        submission = read_submission(path)
    except (Fault, UsageError):  # Grading it reports that.
        return DEFAULT
    return language_of(submission.files, submission.main)


def _make_way(work: Path, wanted: Language, exercise: Exercise) -> None:
    """Triton's file has the same name as Numba's. Only an unedited starter gives way to another."""
    if (language_of_work(work) is TRITON) == (wanted is TRITON):
        return
    if text_of(work) not in starter_texts(exercise).values():
        rename = shlex.join(["mv", "-i", str(work), str(work.with_stem(f"{WORK_STEM}_before"))])
        raise UsageError(
            f"{work} is already there, and is not in {wanted.title}. It is left as it is. To start "
            f"in {wanted.title}, rename it with `{rename}`, and run this again."
        )
    work.unlink()


def _starter_in(language: str | None, exercise: Exercise) -> Starter:
    if language is None and not exercise.starters:
        raise ExerciseError(f"{exercise.starter}: this exercise has no starter.")
    starters = starters_of(exercise)
    if starter := starters.get(language or next(iter(starters))):
        return starter
    problem = f"{exercise.id} has no starter in {LANGUAGES[str(language)].title}."
    could_be_made = not why_none_is_made(exercise.spec)
    if could_be_made and language == CUDA.name:
        problem = f"{exercise.id} takes no .cu file, since {why_not_cpp(exercise.spec)}."
    elif could_be_made and language == TRITON.name:
        problem = f"{exercise.id} has no starter in Triton, since {why_not_triton(exercise.spec)}."
    choices = " or ".join(f"--language {name}" for name in starters)
    raise UsageError(f"{problem} Use {choices}." if choices else problem)


def _is_an_id(name: str, neighbour: Exercise) -> bool:
    return name in (*ids_in(neighbour.folder.parent), *ids_in(bundled_course_folder()))


def _create(path: Path, content: bytes) -> bool:
    try:
        file = path.open("xb")
    except FileExistsError:
        return False
    try:
        with file:
            file.write(content)
    except OSError:
        path.unlink()  # A partial starter would later be taken for the student's work.
        raise
    return True
