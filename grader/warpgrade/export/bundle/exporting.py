"""Making a bundle: gather the parts, grade the reference with them, and lay them out."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from warpgrade.authoring.folders import new_folder
from warpgrade.authoring.pack import write_pack
from warpgrade.authoring.selection import course_of
from warpgrade.client import Service
from warpgrade.errors import ExerciseError, UsageError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.export.bundle import advice
from warpgrade.export.bundle.cost import Cost, measure
from warpgrade.export.bundle.files import write_zip
from warpgrade.export.bundle.hosted import try_out
from warpgrade.export.bundle.installer import write_installer
from warpgrade.export.bundle.task import TOKEN_VARIABLE, Forwarding, Task
from warpgrade.export.contract import Parts, Platform
from warpgrade.sandbox import choose

_SPARE_SECONDS = 90
"""Beyond the wait for a service: starting, sending and trying again."""


def export_bundle(
    platform: Platform,
    exercise: Exercise,
    out: Path,
    forwarding: Forwarding | None = None,
    image: str = "",
) -> str:
    """Gives what to do next. `out` appears whole or not at all, and replaces nothing."""
    if out.resolve().is_relative_to(exercise.folder):
        raise UsageError(f"{out} is inside the exercise, so it would be part of it. Give --out.")
    new = _new_zip if platform.is_zipped else new_folder
    with new(out) as draft, tempfile.TemporaryDirectory() as scratch:
        task = Task(Path(scratch, "task"), exercise.id, forwarding)
        task.save()
        cost = None
        if forwarding:
            _add_token(platform, task, forwarding, draft)
        else:
            cost = _add_exercise(platform, task, exercise)
        write_installer(installer := Path(scratch, "installer"), forwards=bool(forwarding))
        seconds = _seconds(platform, exercise, cost, forwarding)
        parts = Parts(exercise, installer, task.folder, seconds, bool(forwarding), image)
        platform.lay_out(parts, draft)
        return advice.after_export(platform, parts, out, cost)


def _add_token(platform: Platform, task: Task, forwarding: Forwarding, draft: Path) -> None:
    token = "" if platform.is_public else os.environ.get(TOKEN_VARIABLE, "").strip()
    Service(forwarding.server, token)  # Refuses a malformed address or token, and sends nothing.
    if platform.is_public:
        return
    if not token:
        raise UsageError(f"Set {TOKEN_VARIABLE} to a platform token for {forwarding.server}.")
    draft.chmod(0o700)
    task.token.write_text(token)


def _add_exercise(platform: Platform, task: Task, exercise: Exercise) -> Cost:
    if exercise.samples_only:
        raise UsageError(f"{exercise.folder} is from a student pack. Export the full exercise.")
    exercise.require_grading_files()
    if platform.is_public:
        _copy_student_pack(exercise, task)
    else:
        _copy_whole(exercise, task)
        try:
            # This leaves the reference's baseline in the bundle, so that no grading repeats it.
            try_out(task, exercise.reference)
        except ExerciseError as error:
            raise ExerciseError(
                f"{str(error).replace(str(task.exercise), str(exercise.folder))}\n"
                "That is in the bundle, which has the exercise's own folder and its reference."
            ) from error
    cost = measure(task, exercise.reference)
    for compiled in list(task.folder.rglob("__pycache__")):
        shutil.rmtree(compiled)
    return cost


def _copy_whole(exercise: Exercise, task: Task) -> None:
    def left_out(folder: str, names: list[str]) -> list[str]:
        solutions = ["solutions"] if Path(folder) == exercise.folder else []
        return [*solutions, *(name for name in names if name.startswith((".", "__pycache__")))]

    shutil.copytree(exercise.folder, task.exercise, ignore=left_out, copy_function=shutil.copyfile)
    (task.exercise / "solutions").mkdir()
    shutil.copyfile(exercise.reference, task.exercise / "solutions" / exercise.reference.name)


def _copy_student_pack(exercise: Exercise, task: Task) -> None:
    course = course_of(exercise.folder)
    if course and exercise.id in course.unseen:
        raise UsageError(f"{exercise.id} is an assessment's unseen problem, and this is public.")
    pack = task.folder.parent / "pack"
    write_pack(None, [exercise], pack, choose("local"), lambda _: None)
    task.exercise.parent.mkdir()
    (pack / "exercises" / exercise.id).rename(task.exercise)


def _seconds(
    platform: Platform, exercise: Exercise, cost: Cost | None, forwarding: Forwarding | None
) -> int:
    seconds = forwarding.seconds + _SPARE_SECONDS if forwarding else 0
    if cost and platform.allowance:
        seconds = cost.worst_seconds(platform.allowance, exercise.spec)
    return min(seconds, platform.longest_seconds or seconds)


@contextlib.contextmanager
def _new_zip(target: Path) -> Iterator[Path]:
    """As `new_folder`, but the draft's files become a zip that only its owner can read."""
    if os.path.lexists(target):
        raise UsageError(f"{target} is already there, and is left as it is.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=target.parent) as folder:
            (draft := Path(folder, "files")).mkdir()
            yield draft
            (zipped := Path(folder, "zip")).touch(0o600)
            with zipped.open("wb") as file:
                write_zip(file, draft, filter(Path.is_file, draft.rglob("*")))
            zipped.rename(target)
    except OSError as error:
        raise UsageError(f"{target}: cannot be written: {error.strerror or error}.") from error
