"""Writes a student pack: lessons, starters, sample tests, and the reference's times.

A pack never holds a hidden test or a solution. Any other file is included only if a public file
refers to it.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from warpgrade.authoring.drafts import draft_for
from warpgrade.authoring.scaffold import render
from warpgrade.cpp_text import headers_beside
from warpgrade.device.virtual.warm import ensure_warm
from warpgrade.errors import ExerciseError, UsageError
from warpgrade.exercise.catalogue import Exercise, links_in
from warpgrade.exercise.course import FORMAT, OTHER_TRACK, Course
from warpgrade.exercise.extents import canonical
from warpgrade.exercise.loading import load_spec
from warpgrade.exercise.location import COURSE_FILE, SPEC_FILE
from warpgrade.exercise.spec import Spec
from warpgrade.files import decode_text
from warpgrade.judge.baseline import SEED, read_reference
from warpgrade.judge.correctness import Tester
from warpgrade.judge.evaluation import evaluate_reference
from warpgrade.judge.harness.suite import collect_tests
from warpgrade.judge.offered import offered_languages
from warpgrade.judge.packed import packed_text
from warpgrade.judge.session.processes import Session, Setup
from warpgrade.languages.cuda import CUDA
from warpgrade.paths import bundled
from warpgrade.sandbox import Sandbox
from warpgrade.sandbox.forkserver import warm_starts

Say = Callable[[str], None]


@dataclass(frozen=True)
class _Packed(Exercise):
    """The pack's copy of an exercise. It borrows the original's solutions to run the reference."""

    original: Exercise

    @property
    def solutions(self) -> Path:
        return self.original.solutions


def write_pack(
    course: Course | None, exercises: Sequence[Exercise], out: Path, sandbox: Sandbox, say: Say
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
    with draft_for(out) as draft, warm_starts():
        ensure_warm()
        for exercise, public in zip(exercises, files, strict=True):
            folder = draft / "exercises" / exercise.id
            _copy(exercise, public, folder)
            untimed = _add_spec_and_baseline(exercise, folder, sandbox)
            names = ", ".join(str(path.relative_to(exercise.folder)) for path in public)
            say(f"{exercise.id}: {names}")
            for spec in untimed:
                what, sizes = spec.part or "It", ", ".join(spec.speed.names if spec.speed else ())
                say(f"  {what} gives no speed feedback, because no sample test takes {sizes}.")
        (draft / "exercises" / COURSE_FILE).write_text(_course_text(course, ids), "utf-8")
        title = (course and course.title) or "Exercises"
        readme = render(bundled("templates") / "student-pack.md", title=title, first=ids[0])
        (draft / "README.md").write_text(readme, "utf-8")


def _copy(exercise: Exercise, files: Sequence[Path], folder: Path) -> None:
    for path in files:
        copy = folder / path.relative_to(exercise.folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(path.read_bytes())


def _add_spec_and_baseline(exercise: Exercise, folder: Path, sandbox: Sandbox) -> list[Spec]:
    """Write the spec and the reference's baseline, and return the parts that lose their speed.

    Running the reference on the copy also proves that the sample tests need no other file.
    """
    untimed = []
    for part in exercise.parts:
        with collect_tests(part) as suite:
            untimed += [part.spec] if part.spec.speed and not suite.timed_samples else []
    (folder / SPEC_FILE).write_text(_spec_text(exercise, untimed), "utf-8")
    packed = _Packed(exercise.id, folder.resolve(), load_spec(folder / SPEC_FILE), exercise)
    packed.packed_baseline.touch()
    try:
        baselines = {}
        for part in packed.parts:
            setup = Setup.of(part, "virtual").for_program(read_reference(part))
            with collect_tests(part) as suite, Session(sandbox, setup) as session:
                tester = Tester(suite, SEED, lambda _: None)
                baselines[part.spec.entry] = evaluate_reference(tester, session)
        text = packed_text(baselines, offered_languages(exercise))
        packed.packed_baseline.write_text(text, "utf-8")
    except ExerciseError as error:
        raise ExerciseError(
            f"{str(error).replace(str(packed.folder), str(exercise.folder))}\n"
            "That is in the student pack, which has no hidden tests, and of the other files only "
            "those that the samples import or name by their whole path in the folder."
        ) from error
    return untimed


def _spec_text(exercise: Exercise, untimed: Sequence[Spec]) -> str:
    """The spec, less those parts' speed and the comments, which are meant for authors."""
    root = yaml.compose(decode_text((exercise.folder / SPEC_FILE).read_bytes()), yaml.SafeLoader)
    assert root is not None
    for spec in untimed:
        section = root
        for name in ("parts", spec.part) if spec.part else ():
            section = _own_copy(section, name)
        _merge_in(section)
        section.value = [it for it in section.value if it[0].value not in ("speed", "budgets")]
    text: str = yaml.serialize(root, allow_unicode=True, width=100)
    return text


def _own_copy(section: yaml.Node, name: str) -> yaml.Node:
    """The value of a key, parted from any alias that shares it."""
    _merge_in(section)
    place = next(at for at, (key, _) in enumerate(section.value) if canonical(key.value) == name)
    key, shared = section.value[place]
    section.value[place] = key, (own := yaml.MappingNode(shared.tag, list(shared.value)))
    return own


def _merge_in(section: Any) -> None:
    """Spell out what `<<` brings in."""
    yaml.constructor.SafeConstructor().flatten_mapping(section)
    section.value = list({key.value: (key, value) for key, value in section.value}.values())


def _course_text(course: Course | None, ids: Sequence[str]) -> str:
    """The pack's course file. Assessments are left out, since they name the unseen problems."""
    tracks = [
        {"id": track.id, "title": track.title, "exercises": kept}
        for track in (course.tracks if course else ())
        if (kept := [name for name in track.exercises if name in ids])
    ]
    tracks = tracks or [{"id": OTHER_TRACK, "title": "Exercises", "exercises": list(ids)}]
    title = {"title": course.title} if course and course.title else {}
    stored = {"format": FORMAT, **title, "tracks": tracks}
    return yaml.safe_dump(stored, sort_keys=False, allow_unicode=True)


def public_files(exercise: Exercise) -> list[Path]:
    """The lesson, the starter and the sample tests, and the files that they link to or use."""
    public = [exercise.lesson, exercise.starter, *exercise.starters[1:], exercise.sample_tests]
    public += exercise.harness_files
    for path in public:
        if not path.is_file():
            raise ExerciseError(f"{path}: this file is missing, and a student pack needs it.")
    others = [path for path in sorted(exercise.folder.rglob("*")) if _may_be_public(exercise, path)]
    for path in public:  # The list grows, so indirect uses are found too.
        names = set(_references_in(path, exercise))
        public += [it for it in others if it not in public and names & _names_for(it, exercise)]
    return public


def _may_be_public(exercise: Exercise, path: Path) -> bool:
    parts = path.relative_to(exercise.folder).parts
    if not path.is_file() or any(part.startswith((".", "__pycache__")) for part in parts):
        return False
    target = path.resolve()  # A link may lead to a solution.
    secrets = (exercise.hidden_tests, exercise.solutions, exercise.folder / SPEC_FILE)
    is_secret = any(target.is_relative_to(secret.resolve()) for secret in secrets)
    return target.is_relative_to(exercise.folder) and not is_secret


def _names_for(path: Path, exercise: Exercise) -> set[str]:
    relative = path.relative_to(exercise.folder)
    module = {f"import {relative.parts[0].removesuffix('.py')}"} if path.suffix == ".py" else set()
    return {relative.as_posix(), *module}


def _references_in(path: Path, exercise: Exercise) -> Iterator[str]:
    if path.suffix == ".md":
        yield from links_in(path)
    elif path.suffix == CUDA.suffix and path in exercise.starters:
        yield from (header.name for header in headers_beside(path))
    elif path.suffix == ".py" and path not in (exercise.starter, *exercise.harness_files):
        try:
            tree = ast.parse(path.read_bytes())
        except SyntaxError as error:
            raise ExerciseError(f"{path}:{error.lineno}: {error.msg}") from error
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value
            elif isinstance(node, ast.Import):
                yield from (f"import {it.name.partition('.')[0]}" for it in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield f"import {(node.module or '').partition('.')[0]}"
