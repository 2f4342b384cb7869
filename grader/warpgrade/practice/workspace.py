"""The student's own files for an exercise: a folder with the lesson and the work."""

from dataclasses import dataclass
from pathlib import Path

from warpgrade.errors import ExerciseError, UsageError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.location import SPEC_FILE, bundled_course_folder, ids_in
from warpgrade.languages import DEFAULT

WORK_FILE = f"mine{DEFAULT.suffix}"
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
        elif (here / WORK_FILE).exists() and _is_an_id(here.name, exercise):
            folder = Path("..", exercise.id)
        else:
            folder = Path(exercise.id)
        # A file added to an exercise's own folder would change the exercise.
        if (folder / SPEC_FILE).exists():
            named = Path("..", exercise.id) if folder == Path() else folder
            folder = Path(f"{named}-work")
        return cls(folder)

    @property
    def work(self) -> Path:
        return self.folder / WORK_FILE

    @property
    def lesson(self) -> Path:
        return self.folder / LESSON_FILE

    def set_up(self, exercise: Exercise) -> bool:
        """Write whichever of the two files is missing. True if the work file is new."""
        if not exercise.starter.is_file():
            raise ExerciseError(f"{exercise.starter}: this exercise has no starter.")
        try:
            self.folder.mkdir(exist_ok=True)
            if exercise.lesson.is_file():
                _create(self.lesson, exercise.lesson.read_bytes())
            return _create(self.work, exercise.starter.read_bytes())
        except OSError as error:
            raise UsageError(
                f"{error.filename or self.folder}: cannot be written: {error.strerror}. "
                "Run this in another folder."
            ) from error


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
