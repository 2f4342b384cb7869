"""Finds an exercise by its id or its folder, and lists its files and solutions."""

import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self
from urllib.parse import unquote

from warpgrade.cpp_text import headers_beside
from warpgrade.errors import ExerciseError
from warpgrade.exercise.loading import load_spec
from warpgrade.exercise.location import SPEC_FILE, bundled_course_folder, course_folder, ids_in
from warpgrade.exercise.names import answer_names
from warpgrade.exercise.spec import Spec
from warpgrade.files import decode_text
from warpgrade.findings import ERROR_KINDS
from warpgrade.languages import DEFAULT, SUFFIXES
from warpgrade.languages.cuda import CUDA
from warpgrade.text import did_you_mean, suggestion

FULL_MARKS, SLOW, WRONG_ANSWER = "full-marks", "slow", "wrong-answer"
VERDICTS = (FULL_MARKS, SLOW, WRONG_ANSWER, *ERROR_KINDS)

_EXPECTED = re.compile(r"^(?:(?://|/\*| \*|\"{3}|'{3}) *)?Expected: *(\S*)", re.MULTILINE)
_FAULT_MARKER = "<- here"
_LINK = re.compile(r"""(?:\]\(<?|\bsrc=["'])([^)>"'#\s]+)""")
PICTURE_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}


@dataclass(frozen=True)
class Exercise:
    id: str
    folder: Path
    spec: Spec

    @property
    def parts(self) -> list["Exercise"]:
        """Each part as an exercise of its own, or else the whole as one."""
        return [replace(self, spec=task) for task in self.spec.tasks]

    def with_feedback(self, feedback: Literal["full", "minimal"]) -> Self:
        return replace(self, spec=replace(self.spec, feedback=feedback))

    @property
    def harness_files(self) -> list[Path]:
        """The drivers, and then the files that go beside every submission."""
        return [
            self.folder / name for name in (*self.spec.harness.drivers, *self.spec.harness.files)
        ]

    @property
    def lesson(self) -> Path:
        return self.folder / "README.md"

    @property
    def pictures(self) -> list[Path]:
        """The images in the exercise's folder that the lesson links to."""
        links = links_in(self.lesson) if self.lesson.is_file() else []
        folder = self.folder.resolve()
        paths = dict.fromkeys((folder / link).resolve() for link in links)
        return [self.folder / path.relative_to(folder) for path in paths if self.is_picture(path)]

    def is_picture(self, path: Path) -> bool:
        """Whether the resolved `path` is an image of this exercise that students may see."""
        return (
            path.is_relative_to(self.folder.resolve())
            and path.suffix.lower() in PICTURE_TYPES
            and path.is_file()
            and not path.is_relative_to(self.solutions.resolve())
        )

    @property
    def starter(self) -> Path:
        return _in_any_language(self.folder, "starter")

    @property
    def starters(self) -> list[Path]:
        """Those that are there, with `starter` first."""
        return _files_named(self.folder, "starter")

    @property
    def hidden_tests(self) -> Path:
        return self.folder / "hidden_tests.py"

    @property
    def sample_tests(self) -> Path:
        return self.folder / "sample_tests.py"

    @property
    def solutions(self) -> Path:
        """The solutions folder: inside a stand-alone exercise, or beside a course's exercises."""
        beside = self.folder.parent.parent / "solutions" / self.id
        inside = self.folder / "solutions"
        return beside if beside.is_dir() and not inside.is_dir() else inside

    @property
    def reference(self) -> Path:
        return _in_any_language(self.solutions, "reference")

    @property
    def reference_files(self) -> list[Path]:
        """The reference, and then the headers beside it that it includes."""
        reference = self.reference
        return [reference, *(headers_beside(reference) if reference.suffix == CUDA.suffix else ())]

    @property
    def packed_baseline(self) -> Path:
        return self.folder / "baseline.json"

    @property
    def samples_only(self) -> bool:
        """Whether it is from a student pack, which has no hidden tests and no solutions."""
        return self.packed_baseline.is_file() and not self.hidden_tests.exists()

    def require_grading_files(self) -> None:
        needed = (self.sample_tests,) if self.samples_only else (self.hidden_tests, self.reference)
        for path in (*needed, *self.harness_files):
            if not path.is_file():
                raise ExerciseError(f"{path}: this file is missing, and grading needs it.")

    def digest(self) -> str:
        """A hash of all that can change a score: the spec, tests, their data and the reference."""
        unscored = (*self.starters, self.lesson)
        files = [
            path
            for path in sorted(self.folder.rglob("*"))
            if path.is_file() and path not in unscored and not self._is_ignored(path)
        ]
        named = [(path.relative_to(self.folder).as_posix(), path) for path in files]
        named += [] if self.samples_only else [(it.name, it) for it in self.reference_files]
        return digest_of((name, path.read_bytes()) for name, path in named)

    def _is_ignored(self, path: Path) -> bool:
        parts = path.relative_to(self.folder).parts
        return parts[0] == "solutions" or any(part.startswith((".", "__pyc")) for part in parts)


def links_in(page: Path) -> list[str]:
    """The targets of a Markdown page's links and images."""
    links = _LINK.findall(decode_text(page.read_bytes()))
    return [unquote(link).removeprefix("./") for link in links]


def _files_named(folder: Path, stem: str) -> list[Path]:
    return [path for suffix in SUFFIXES if (path := folder / f"{stem}{suffix}").is_file()]


def _in_any_language(folder: Path, stem: str) -> Path:
    """The Python file, unless there is only one in another language."""
    return next(iter(_files_named(folder, stem)), folder / f"{stem}{DEFAULT.suffix}")


def digest_of(files: Iterable[tuple[str, bytes]]) -> str:
    digest = hashlib.sha256()
    for name, content in files:
        digest.update(f"{name}\0{len(content)}\0".encode(errors="replace") + content)
    return digest.hexdigest()


def find_exercise(name: str | os.PathLike[str]) -> Exercise:
    """Open the exercise in the folder `name`, or else the one of that id in the current course."""
    return open_exercise(locate_exercise(name))


def locate_exercise(name: str | os.PathLike[str]) -> Path:
    """The folder that `find_exercise` would open, found without reading its spec."""
    path = Path(name)
    if path.name == SPEC_FILE and path.is_file():
        return path.parent
    if (path / SPEC_FILE).is_file():
        return path
    course = course_folder()
    ids = ids_in(course)
    if os.fspath(name) in ids:
        return course / path
    if path.is_dir():
        raise ExerciseError(f"{path}: this folder has no {SPEC_FILE}, so it is not an exercise.")
    if path.is_file():
        raise ExerciseError(f"{path} is a file. Name the exercise first, then the submission.")
    where = "" if course == bundled_course_folder() else f" in the course at {course}"
    advice = did_you_mean(path.name, ids) or "`warpgrade list` shows them."
    raise ExerciseError(f'There is no exercise "{path}"{where}. {advice}')


def bundled_ids() -> list[str]:
    return ids_in(bundled_course_folder())


def bundled_exercise(name: str) -> Exercise:
    """Open an exercise of the bundled course, even if another course is current."""
    return open_exercise(bundled_course_folder() / name)


def bundled_exercises() -> list[Exercise]:
    return [bundled_exercise(name) for name in bundled_ids()]


def open_exercise(folder: Path) -> Exercise:
    resolved = folder.resolve()
    exercise = Exercise(resolved.name, resolved, load_spec(folder / SPEC_FILE))
    if not exercise.samples_only:
        return exercise
    # A student pack has no reference to time on a card.
    return replace(exercise, spec=exercise.spec.without_card_sizes())


@dataclass(frozen=True)
class Solution:
    path: Path
    verdict: str
    lines: tuple[int, ...] = ()
    """The lines marked `<- here`. The first finding must name one of them."""


def solutions_of(exercise: Exercise) -> list[Solution]:
    paths = (path for path in sorted(exercise.solutions.glob("*")) if path.suffix in SUFFIXES)
    return list(filter(None, (_read_solution(path, exercise.spec) for path in paths)))


def _read_solution(path: Path, spec: Spec) -> Solution | None:
    """None for a `.cu` file that only holds kernels."""
    if path == _in_any_language(path.parent, "reference"):
        return Solution(path, FULL_MARKS)
    source = decode_text(path.read_bytes())
    statement = _EXPECTED.search(source)
    if statement is None:
        if path.suffix != CUDA.suffix:
            raise ExerciseError(
                f'{path}:1: end its docstring with a line such as "Expected: slow".'
            )
        if not answer_names(spec).defined_in_cpp(source):
            return None
        if path.stem.startswith(("good_", "reference")):
            return Solution(path, FULL_MARKS)
        raise ExerciseError(f'{path}:1: begin it with a line such as "// Expected: slow".')
    verdict = statement[1].rstrip("\"'.")
    if verdict not in VERDICTS:
        line = source.count("\n", 0, statement.start()) + 1
        advice = suggestion(verdict, VERDICTS)
        raise ExerciseError(f'{path}:{line}: unknown verdict "{verdict}". {advice}')
    numbered = enumerate(source.split("\n"), start=1)
    marked = tuple(number for number, text in numbered if _FAULT_MARKER in text)
    return Solution(path, verdict, marked)
