"""Reads what a student hands in (a file, notebook, folder or zip) as source files."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from warpgrade.errors import UsageError
from warpgrade.exercise.catalogue import digest_of
from warpgrade.submission import containers, notebook
from warpgrade.submission.sources import is_cuda, refuse, source_text

MAX_TOTAL_CHARACTERS = 16 * 2**20

_DEFINES_SOLVE = re.compile(r"^(def\s+solve\b|solve\s*=)", re.MULTILINE)
_NAMES_SOLVE = re.compile(
    r"^[ \t]*(def\s+solve\b|from[ \t]+[\w.]+[ \t]+import\b.*\bsolve\b)", re.MULTILINE
)
_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t]+([\w.]+)", re.MULTILINE)


@dataclass(frozen=True)
class Submission:
    files: Mapping[str, str]
    """Each file's text, by relative path."""
    main: str
    """The path of the file that defines `solve`."""

    def digest(self) -> str:
        files = sorted(self.files.items())
        return digest_of((name, text.encode(errors="replace")) for name, text in files)


def read_submission(path: Path) -> Submission:
    """Read a submission. Raises `UsageError` if unreadable, and `Fault` if it cannot be graded."""
    try:
        saved = containers.read_files(path)
    except OSError as error:
        raise UsageError(f"{error.filename or path}: {error.strerror or error}.") from error
    return submission_of(saved, path.name)


def submission_of(saved: Mapping[str, bytes], handed_in: str) -> Submission:
    """Build a submission from files' bytes by path. Raises `Fault` if it cannot be graded."""
    files: dict[str, str] = {}
    from_notebooks = 0
    for name, data in saved.items():
        if notebook.is_notebook(name, data):
            sources = notebook.sources_in(name, data, neighbours=saved)
            files = sources | files
            from_notebooks += sum(map(len, sources.values()))
            if from_notebooks > 2 * notebook.MAX_CODE_CHARACTERS:
                refuse(f"The notebooks in {handed_in} hold too much code. Hand in only one.")
        else:
            files[name] = source_text(name, data, alone=len(saved) == 1)
    if sum(map(len, files.values())) > MAX_TOTAL_CHARACTERS:
        refuse(f"{handed_in} holds more than {MAX_TOTAL_CHARACTERS >> 20} MiB of source code.")
    main = PurePosixPath(_choose_main(files, handed_in))
    beside = {
        str(PurePosixPath(name).relative_to(main.parent)): text
        for name, text in files.items()
        if PurePosixPath(name).is_relative_to(main.parent)
    }
    return Submission(beside | {main.name: notebook.exported_script(beside[main.name])}, main.name)


def _choose_main(files: Mapping[str, str], handed_in: str) -> str:
    python = {name: text for name, text in files.items() if not is_cuda(name)}
    if not python:
        return min(files, key=lambda name: (not name.endswith(".cu"), "solve" not in files[name]))
    candidates = [name for name, text in python.items() if _DEFINES_SOLVE.search(text)]
    candidates = candidates or [name for name, text in python.items() if _NAMES_SOLVE.search(text)]
    if len(python) == 1:
        return next(iter(python))
    if not candidates:
        refuse(f"None of these files defines solve: {_listed(list(python))}.")
    # Ignore a file that another candidate imports. Exact copies count as one.
    imported = {name: _imported(python[name]) for name in candidates}
    outermost = [
        name
        for name in candidates
        if not any(
            PurePosixPath(name).stem in imported[other] for other in candidates if other != name
        )
    ] or candidates
    if len({python[name] for name in outermost}) > 1:
        refuse(f"More than one file defines solve: {_listed(outermost)}. Hand in only one of them.")
    return min(outermost, key=len)


def imports(text: str, file: str) -> bool:
    """Whether the source `text` imports the module in `file`."""
    return PurePosixPath(file).stem in _imported(text)


def _imported(text: str) -> set[str]:
    return set(".".join(_IMPORT.findall(text)).split("."))


def _listed(names: list[str]) -> str:
    return ", ".join(sorted(names)[:10]) + (", ..." if len(names) > 10 else "")
