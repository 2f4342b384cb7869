"""Which of an exercise's files a student may have. Whatever nothing public names stays behind."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.files import decode_text

_LINK = re.compile(r"""(?:\]\(<?|\bsrc=["'])([^)>"'#\s]+)""")


def public_files(exercise: Exercise) -> list[Path]:
    """The lesson, the starter and the samples, and what the first links to or the last use."""
    public = [exercise.lesson, exercise.starter, exercise.sample_tests]
    for path in public:
        if not path.is_file():
            raise ExerciseError(f"{path}: this file is missing, and a student pack needs it.")
    others = [path for path in sorted(exercise.folder.rglob("*")) if _may_go(exercise, path)]
    for path in public:  # It grows, so what a module of the samples uses is found too.
        names = set(_names_in(path, exercise))
        public += [it for it in others if it not in public and names & _names_of(it, exercise)]
    return public


def _may_go(exercise: Exercise, path: Path) -> bool:
    parts = path.relative_to(exercise.folder).parts
    if not path.is_file() or any(part.startswith((".", "__pycache__")) for part in parts):
        return False
    target = path.resolve()  # A link may lead to a solution.
    secrets = (exercise.hidden_tests, exercise.solutions, exercise.folder / "exercise.yaml")
    is_secret = any(target.is_relative_to(secret.resolve()) for secret in secrets)
    return target.is_relative_to(exercise.folder) and not is_secret


def _names_of(path: Path, exercise: Exercise) -> set[str]:
    relative = path.relative_to(exercise.folder)
    module = {f"import {relative.parts[0].removesuffix('.py')}"} if path.suffix == ".py" else set()
    return {relative.as_posix(), *module}


def _names_in(path: Path, exercise: Exercise) -> Iterator[str]:
    if path.suffix == ".md":
        links = _LINK.findall(decode_text(path.read_bytes()))
        yield from (unquote(link).removeprefix("./") for link in links)
    elif path.suffix == ".py" and path != exercise.starter:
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
