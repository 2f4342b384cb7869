"""Reads what a student hands in (a file, notebook, folder or zip) as source files."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from warpgrade.errors import UsageError
from warpgrade.exercise.catalogue import digest_of
from warpgrade.exercise.names import AnswerNames
from warpgrade.languages import DEFAULT, LIBRARIES
from warpgrade.submission import containers, cpp, notebook
from warpgrade.submission.harness import HarnessFiles
from warpgrade.submission.rivals import Wanted, objections
from warpgrade.submission.sources import (
    choose_among,
    is_cuda,
    reads_as_cpp,
    refuse,
    refuse_without,
    source_text,
)

MAX_TOTAL_CHARACTERS = 16 * 2**20
_MAX_NAMED = 5

# A script that only tests a `.cu` file may well use PyTorch.
_GPU_MODULES = "|".join(
    module for it in LIBRARIES.values() for module in it.modules if module != it.array_library
)
_USES_GPU = re.compile(rf"\b(?:{_GPU_MODULES}|(?:import|from) cuda)\b")
_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t]+([\w.]+)", re.MULTILINE)


@dataclass(frozen=True)
class Submission:
    files: Mapping[str, str]
    """Each file's text, by relative path."""
    main: str
    """The path of the file that defines `solve`, or whatever else the exercise asks for."""
    left_out: tuple[str, ...] = ()
    """Each other file that defines it, with the reason, as in "a.py is the untouched starter"."""
    harness: HarnessFiles = field(default_factory=HarnessFiles)

    @property
    def program_files(self) -> dict[str, str]:
        """The student's files and the harness's."""
        return self.harness.around(self.files, self.main)

    def for_part(self, name: str) -> "Submission":
        """With another main file, if only that one defines the part's function."""
        names = AnswerNames((name,))
        is_cpp = is_cuda(self.main)
        defines = names.defined_in_cpp if is_cpp else names.defined_in_python
        alike = (
            it for it in (self.main, *self.files) if it.endswith(PurePosixPath(self.main).suffix)
        )
        main = next((file for file in alike if defines(self.files[file])), self.main)
        is_kept = self.harness.driver or names.is_named_in_python(self.files[self.main])
        return self if is_kept else replace(self, main=main)

    @property
    def note(self) -> str:
        reasons = "; ".join(self.left_out[:_MAX_NAMED])
        return f"{self.main} was taken as the answer: {reasons}." if reasons else ""

    def digest(self) -> str:
        files = sorted(self.files.items())
        return digest_of((name, text.encode(errors="replace")) for name, text in files)


def read_submission(path: Path, wanted: Wanted | None = None) -> Submission:
    """Read a submission. Raises `UsageError` if unreadable, and `Fault` if it cannot be graded."""
    return submission_of(_read(path), path.name, wanted)


def read_sources(path: Path) -> dict[str, str]:
    """The text of all that was handed in, without choosing an answer. Raises as above."""
    return _sources_in(_read(path), path.name, Wanted())[0]


def _read(path: Path) -> Mapping[str, bytes]:
    try:
        return containers.read_files(path)
    except OSError as error:
        raise UsageError(f"{error.filename or path}: {error.strerror or error}.") from error


def submission_of(
    saved: Mapping[str, bytes], handed_in: str, wanted: Wanted | None = None
) -> Submission:
    """Build a submission from files' bytes by path. Raises `Fault` if it cannot be graded."""
    wanted = wanted or Wanted()
    names, harness = wanted.names, wanted.harness
    files, notebooks = _sources_in(saved, handed_in, wanted)
    if not files:
        refuse(f"There is no Python code and no CUDA C++ in {handed_in}.")
    if not (files := {name: text for name, text in files.items() if not harness.owns(name)}):
        refuse(
            f"{handed_in} has only the exercise's own files. Hand in your work under another name."
        )
    name = next(iter(files))
    if len(files) == 1 and is_cuda(name) and names.defined_in_python(files[name]):
        files = {name + DEFAULT.suffix: files[name]}
    left_out = unfit_answers(files, notebooks, wanted)
    kept = {name: text for name, text in files.items() if name not in left_out}
    program = _program_in(kept, names)
    return replace(
        program,
        left_out=tuple(map(" ".join, left_out.items())),
        harness=harness.for_answer(program.main, program.files[program.main]),
    )


def _sources_in(
    saved: Mapping[str, bytes], handed_in: str, wanted: Wanted
) -> tuple[dict[str, str], set[str]]:
    """Each source file's text by path, and the paths of the notebooks among them."""
    files: dict[str, str] = {}
    from_notebooks, notebooks = 0, set()
    for name, data in saved.items():
        if notebook.is_notebook(name, data):
            sources = notebook.sources_in(name, data, [*saved, *wanted.harness.files], wanted.names)
            files = sources | files
            notebooks.add(name)
            from_notebooks += sum(map(len, sources.values()))
            if from_notebooks > 2 * notebook.MAX_CODE_CHARACTERS:
                refuse(f"The notebooks in {handed_in} hold too much code. Hand in only one.")
        else:
            files[name] = source_text(name, data, alone=len(saved) == 1)
    if sum(map(len, files.values())) > MAX_TOTAL_CHARACTERS:
        refuse(f"{handed_in} holds more than {MAX_TOTAL_CHARACTERS >> 20} MiB of source code.")
    return files, notebooks


def unfit_answers(
    files: Mapping[str, str], notebooks: Collection[str], wanted: Wanted
) -> dict[str, str]:
    """The files that look like an answer and are not this exercise's, each with the reason."""
    if len(files) == 1 or wanted == Wanted():
        return {}
    in_cpp = _in_cpp(files)
    answers = {name: text for name, text in in_cpp.items() if wanted.names.defined_in_cpp(text)}
    # Beside C++, Python that uses no GPU is a script that tests it.
    answers |= {
        name: notebook.exported_script(text)
        for name, text in files.items()
        if name not in in_cpp and wanted.names.defined_in_python(text)
        if not answers or _USES_GPU.search(text)
    }
    unfit = objections(answers, in_cpp, notebooks, wanted)
    kept = "\n".join(text for name, text in files.items() if name not in unfit)
    modules = _imported(kept)

    def is_used(name: str) -> bool:
        path = PurePosixPath(name)
        return imports(kept, path.name) if is_cuda(name) else path.stem in modules

    return {name: reason for name, reason in unfit.items() if not is_used(name)}


def _in_cpp(files: Mapping[str, str]) -> dict[str, str]:
    return {name: text for name, text in files.items() if is_cuda(name) or reads_as_cpp(text)}


def _program_in(files: Mapping[str, str], names: AnswerNames) -> Submission:
    in_cpp = _in_cpp(files)
    in_python = {name: text for name, text in files.items() if name not in in_cpp}
    if _is_answered_in_cpp(in_cpp.values(), in_python.values(), names):
        cleaned = {name: notebook.without_cell_magic(text) for name, text in in_cpp.items()}
        return Submission(*cpp.program_in(cleaned, names))
    main = PurePosixPath(_choose_main(in_python, names))
    beside = {
        str(PurePosixPath(name).relative_to(main.parent)): text
        for name, text in files.items()
        if PurePosixPath(name).is_relative_to(main.parent)
    }
    return Submission(beside | {main.name: notebook.exported_script(beside[main.name])}, main.name)


def _is_answered_in_cpp(
    in_cpp: Collection[str], in_python: Collection[str], names: AnswerNames
) -> bool:
    """Python beside C++ may be the answer, which loads the kernels, or a script that tests it."""
    if not (in_cpp and in_python):
        return bool(in_cpp)
    has_answer = any(
        names.is_named_in_python(it) or names.is_bound_in_python(it) for it in in_python
    )
    uses_gpu = any(map(_USES_GPU.search, in_python))
    if any(map(names.defined_in_cpp, in_cpp)):
        return not (has_answer and uses_gpu)
    return not (has_answer or uses_gpu)


def _choose_main(python: Mapping[str, str], names: AnswerNames) -> str:
    candidates = [name for name, text in python.items() if names.defined_in_python(text)]
    candidates = candidates or [
        name for name, text in python.items() if names.is_named_in_python(text)
    ]
    if len(python) == 1:
        return next(iter(python))
    if not candidates:
        refuse_without(names, list(python))
    # Ignore a file that another candidate imports.
    imported = {name: _imported(python[name]) for name in candidates}
    outermost = [
        name
        for name in candidates
        if not any(
            PurePosixPath(name).stem in imported[other] for other in candidates if other != name
        )
    ] or candidates
    defined = {name: names.defined_in_python(python[name]) or names.names for name in outermost}
    return choose_among(defined, python)


def imports(text: str, file: str) -> bool:
    """Whether the source `text` imports the module in `file`, or names the C++ file in quotes."""
    if is_cuda(file):
        return f'"{file}"' in text or f"'{file}'" in text
    return PurePosixPath(file).stem in _imported(text)


def _imported(text: str) -> set[str]:
    return set(".".join(_IMPORT.findall(text)).split("."))
