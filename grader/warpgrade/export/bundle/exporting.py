"""Makes a bundle: gathers its parts, grades the reference with them, and lays them out."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from warpgrade.authoring.drafts import draft_for, zip_bytes
from warpgrade.authoring.pack import write_pack
from warpgrade.authoring.selection import course_of
from warpgrade.client import Service
from warpgrade.errors import ExerciseError, UsageError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.signature import takes_cpp
from warpgrade.export.bundle.job import check_reference
from warpgrade.export.bundle.limits import Cost, measure, next_steps
from warpgrade.export.bundle.task import TOKEN_VARIABLE, Forwarding, Task
from warpgrade.export.interface import BundleParts, Platform, write_template
from warpgrade.judge.needs import toolchains_for
from warpgrade.judge.offered import offered_languages
from warpgrade.languages import PACKAGE_FOLDERS
from warpgrade.languages.cuda import CUDA
from warpgrade.languages.triton import TRITON
from warpgrade.paths import PACKAGE
from warpgrade.sandbox import choose
from warpgrade.sandbox.docker.contents import PYTHON_VERSION, dependencies
from warpgrade.toolchains.optional import INSTALLABLE

COMPILERS = (*PACKAGE_FOLDERS, "cuda", "nvidia")
"""Name prefixes of the packages that a forwarding bundle omits. They are most of the size."""

# `bundled` is the course in an installed wheel, with its hidden tests and solutions.
_LEFT_OUT = {"bundled", "__pycache__"}
_EXTRA_SECONDS = 90
"""Added to the wait for a service, to cover starting, sending and retrying."""


def export_bundle(
    platform: Platform,
    exercise: Exercise,
    out: Path,
    forwarding: Forwarding | None = None,
    image: str = "",
    *,
    triton: bool = False,
) -> str:
    """Write the bundle to `out`, and return the instructor's next steps.

    `triton` has its set-up install Triton, even though the exercise is not offered in it.
    """
    if out.resolve().is_relative_to(exercise.folder):
        raise UsageError(f"{out} is inside the exercise, so it would be part of it. Give --out.")
    with (
        draft_for(out, zipped=platform.is_zipped) as draft,
        tempfile.TemporaryDirectory() as scratch,
    ):
        task = Task(Path(scratch, "task"), exercise.id, forwarding)
        task.save()
        cost = None
        if forwarding:
            _add_token(platform, task, forwarding, draft)
        else:
            cost = _add_exercise(platform, task, exercise)
        languages = [] if forwarding else _languages_to_install(platform, exercise, triton)
        installer = Path(scratch, "installer")
        write_installer(installer, forwards=bool(forwarding), languages=languages)
        seconds = _seconds(platform, exercise, cost, forwarding, languages)
        parts = BundleParts(exercise, installer, task.folder, seconds, bool(forwarding), image)
        platform.lay_out(parts, draft)
        steps = next_steps(platform, parts, out, cost)
        return steps if forwarding else f"{steps}\n{_triton_advice(platform, languages)}"


def _languages_to_install(platform: Platform, exercise: Exercise, triton: bool) -> list[str]:
    """CUDA C++ wherever it could be handed in. Triton is large, so only where it is expected."""
    files = (exercise.reference, *exercise.starters, *exercise.harness_files)
    names = {it.language.name for file in files for it in toolchains_for(file)}
    names.update(offered_languages(exercise))
    if platform.shares_image or takes_cpp(exercise.spec):
        names.add(CUDA.name)
    if triton:
        names.add(TRITON.name)
    return [name for name in INSTALLABLE if name in names]


def _triton_advice(platform: Platform, languages: Sequence[str]) -> str:
    if platform.is_public:
        return "A job installs Triton and PyTorch only if its submission imports them."
    if TRITON.name in languages:
        return "Set-up installs Triton and PyTorch, which take up to 1.8 GB."
    return "A submission that imports Triton or PyTorch gets no score. --triton installs them."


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
            check_reference(task, exercise.reference)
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
    for file in exercise.reference_files:
        copy = task.exercise / "solutions" / file.relative_to(exercise.solutions)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def _copy_student_pack(exercise: Exercise, task: Task) -> None:
    course = course_of(exercise.folder)
    if course and exercise.id in course.unseen:
        raise UsageError(f"{exercise.id} is an assessment's unseen problem, and this is public.")
    pack = task.folder.parent / "pack"
    write_pack(None, [exercise], pack, choose("local"), lambda _: None)
    task.exercise.parent.mkdir()
    (pack / "exercises" / exercise.id).rename(task.exercise)


def _seconds(
    platform: Platform,
    exercise: Exercise,
    cost: Cost | None,
    forwarding: Forwarding | None,
    languages: Sequence[str],
) -> int:
    seconds = forwarding.seconds + _EXTRA_SECONDS if forwarding else 0
    if cost and platform.default_limits:
        may_tune = TRITON.name in languages
        seconds = cost.worst_seconds(platform.default_limits, exercise.spec, may_tune=may_tune)
    return min(seconds, platform.longest_seconds or seconds)


def write_installer(folder: Path, *, forwards: bool, languages: Sequence[str]) -> None:
    """Write this installation's code, its packages' versions, and scripts to install them."""
    folder.mkdir()
    code = (
        path
        for path in PACKAGE.rglob("*")
        if path.is_file() and not _LEFT_OUT & set(path.relative_to(PACKAGE).parts)
    )
    (folder / "warpgrade.zip").write_bytes(zip_bytes(PACKAGE.parent, code))
    # Exact versions, since another compiler makes other PTX, and so may give another score.
    pins = [
        f"{package.name}=={package.version}\n"
        for package in dependencies()
        if not (forwards and package.name.lower().startswith(COMPILERS))
    ]
    (folder / "requirements.txt").write_text("".join(pins))
    write_template(
        "installer/install.sh",
        folder / "install.sh",
        python=PYTHON_VERSION,
        forwards=forwards,
        languages=",".join(languages),
    )
    write_template("installer/run", folder / "run")
