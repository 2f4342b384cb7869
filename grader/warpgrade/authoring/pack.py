"""A student pack: lessons, starters and samples, with the reference's times but not its code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from warpgrade.authoring.folders import new_folder
from warpgrade.authoring.pack_files import public_files
from warpgrade.authoring.scaffold import render
from warpgrade.device.virtual.warm import ensure_warm
from warpgrade.errors import ExerciseError, UsageError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.course import FORMAT, OTHER_TRACK, Course
from warpgrade.exercise.loading import load_spec
from warpgrade.exercise.location import COURSE_FILE, SPEC_FILE
from warpgrade.files import decode_text
from warpgrade.judge.baseline import SEED, read_reference
from warpgrade.judge.correctness import Tester
from warpgrade.judge.evaluation import evaluate_reference
from warpgrade.judge.harness.suite import collect_tests
from warpgrade.judge.packed import packed_text
from warpgrade.judge.session.processes import Session, Setup
from warpgrade.paths import bundled
from warpgrade.sandbox import Sandbox
from warpgrade.sandbox.forkserver import warm_starts

Tell = Callable[[str], None]


@dataclass(frozen=True)
class _Packed(Exercise):
    """The student's copy, while the author's reference is still at hand."""

    original: Exercise

    @property
    def solutions(self) -> Path:
        return self.original.solutions


def write_pack(
    course: Course | None, exercises: Sequence[Exercise], out: Path, sandbox: Sandbox, tell: Tell
) -> None:
    """`course` gives the title and the tracks, if the exercises are from one."""
    ids = [exercise.id for exercise in exercises]
    for exercise in exercises:
        if exercise.samples_only:
            raise UsageError(f"{exercise.folder} is from a student pack itself.")
        if ids.count(exercise.id) > 1:
            raise UsageError(f'Two of these exercises are called "{exercise.id}".')
        exercise.require_grading_files()
    files = [public_files(exercise) for exercise in exercises]
    with new_folder(out) as draft, warm_starts():
        ensure_warm()
        for exercise, public in zip(exercises, files, strict=True):
            folder = draft / "exercises" / exercise.id
            _copy(exercise, public, folder)
            timed = _add_spec_and_baseline(exercise, folder, sandbox)
            names = ", ".join(str(path.relative_to(exercise.folder)) for path in public)
            tell(f"{exercise.id}: {names}")
            if exercise.spec.speed and not timed:
                sizes = ", ".join(exercise.spec.speed.size.virtual)
                tell(f"  It gives no speed feedback, because no sample test takes {sizes}.")
        (draft / "exercises" / COURSE_FILE).write_text(_course_text(course, ids), "utf-8")
        title = (course and course.title) or "Exercises"
        readme = render(bundled("templates") / "student-pack.md", title=title, first=ids[0])
        (draft / "README.md").write_text(readme, "utf-8")


def _copy(exercise: Exercise, files: Sequence[Path], folder: Path) -> None:
    for path in files:
        copy = folder / path.relative_to(exercise.folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(path.read_bytes())


def _add_spec_and_baseline(exercise: Exercise, folder: Path, sandbox: Sandbox) -> bool:
    """Runs the reference on the copy, which also proves that the samples need nothing else."""
    with collect_tests(exercise) as suite:
        timed = suite.sample_speed_case is not None
    spec = _spec_text(exercise, without=() if timed else ("speed", "budgets"))
    (folder / SPEC_FILE).write_text(spec, "utf-8")
    packed = _Packed(exercise.id, folder.resolve(), load_spec(folder / SPEC_FILE), exercise)
    packed.packed_baseline.touch()
    try:
        setup = Setup.of(packed, "virtual").for_program(read_reference(packed))
        with collect_tests(packed) as suite, Session(sandbox, setup) as session:
            baseline = evaluate_reference(Tester(suite, SEED, lambda _: None), session)
        packed.packed_baseline.write_text(packed_text(baseline), "utf-8")
    except ExerciseError as error:
        raise ExerciseError(
            f"{str(error).replace(str(packed.folder), str(exercise.folder))}\n"
            "That is in the student pack, which has no hidden tests, and of the other files only "
            "those that the samples import or name by their whole path in the folder."
        ) from error
    return timed


def _spec_text(exercise: Exercise, without: tuple[str, ...]) -> str:
    """With no comments, which an author writes for other authors."""
    root = yaml.compose(decode_text((exercise.folder / SPEC_FILE).read_bytes()), yaml.SafeLoader)
    assert root is not None
    root.value = [(name, value) for name, value in root.value if name.value not in without]
    text: str = yaml.serialize(root, allow_unicode=True, width=100)
    return text


def _course_text(course: Course | None, ids: Sequence[str]) -> str:
    """With no assessments, since they name the unseen problems."""
    tracks = [
        {"id": track.id, "title": track.title, "exercises": kept}
        for track in (course.tracks if course else ())
        if (kept := [name for name in track.exercises if name in ids])
    ]
    tracks = tracks or [{"id": OTHER_TRACK, "title": "Exercises", "exercises": list(ids)}]
    title = {"title": course.title} if course and course.title else {}
    stored = {"format": FORMAT, **title, "tracks": tracks}
    return yaml.safe_dump(stored, sort_keys=False, allow_unicode=True)
