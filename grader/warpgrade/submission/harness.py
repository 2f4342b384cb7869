"""The files that an exercise puts around a submission, and findings that arise in them."""

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Self

from warpgrade.exercise.catalogue import Exercise
from warpgrade.files import text_of
from warpgrade.findings import WRONG_VALUE, Finding
from warpgrade.languages import LIBRARIES
from warpgrade.languages.cuda import CUDA
from warpgrade.protocol.runner import STUDENT_MODULE
from warpgrade.submission.definitions import line_of_definition
from warpgrade.submission.sources import is_cuda, refuse
from warpgrade.text import shorten, source_line

_MAX_QUOTED = 120


@dataclass(frozen=True)
class HarnessFiles:
    drivers: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    """Both have each file's text by its path."""
    needs: tuple[str, ...] = ()

    @classmethod
    def of(cls, exercise: Exercise) -> Self:
        harness = exercise.spec.harness
        drivers, files = (
            {name: text_of(exercise.folder / name) for name in names}
            for names in (harness.drivers, harness.files)
        )
        return cls(drivers, files, harness.needs)

    @property
    def driver(self) -> str | None:
        return next(iter(self.drivers), None)

    def owns(self, path: str) -> bool:
        """Whether a file that was handed in is a copy of one of these, in whatever folder."""
        names = (PurePosixPath(name).name for name in (*self.drivers, *self.files))
        return PurePosixPath(path).name in names

    def for_answer(self, main: str, text: str) -> Self:
        """With only the driver for this file's language. Raises `Fault` if there is none."""
        fitting = [name for name in self.drivers if is_cuda(name) == is_cuda(main)]
        if self.drivers and not fitting:
            wanted = "Python" if is_cuda(main) else CUDA.title
            refuse(f"This exercise takes answers only in {wanted}.", main)
        own = _libraries(text)
        fitting.sort(key=lambda name: len(own ^ _libraries(self.drivers[name])))
        return dataclasses.replace(self, drivers={it: self.drivers[it] for it in fitting[:1]})

    def around(self, files: Mapping[str, str], main: str) -> dict[str, str]:
        """All of a program's files."""
        included = f"{STUDENT_MODULE}{CUDA.suffix}"
        is_wanted = self.drivers and is_cuda(main) and main != included
        line = f"#include <{main}>\n" if '"' in main else f'#include "{main}"\n'
        return {**files, **self.files, **self.drivers, **({included: line} if is_wanted else {})}

    def at_students_line(self, finding: Finding, main: str, text: str) -> Finding | None:
        """Move a finding from the driver to the definition that it uses there.

        Advice on the driver's own code is dropped, since the student cannot take it.
        """
        if finding.file is None or finding.file not in self.drivers:
            return finding
        if finding.other_file and finding.other_file not in self.drivers:
            return dataclasses.replace(
                finding, file=finding.other_file, line=finding.other_line, note=finding.other_note,
                other_file=None, other_line=None, other_note="",
            )  # fmt: skip
        if finding.severity == "advice" and finding.kind != WRONG_VALUE:
            return None
        code = source_line(self.drivers[finding.file], finding.line or 0).strip()
        words = re.findall(r"\w+", f"{finding.message} {code} {finding.kernel}")
        used = [name for name in words if name in self.needs] or self.needs
        line = line_of_definition(main, text, used[0])
        where = f"line {finding.line} of the exercise's {finding.file}"
        message = f"{finding.message}\nThis arose at {where}: {shorten(code, _MAX_QUOTED)}"
        if used[0] in words and not re.search(rf"\b{used[0]}\b", text):
            message = f"The file must define {used[0]}, for {where}: {shorten(code, _MAX_QUOTED)}"
        return Finding(finding.kind, message, finding.severity, main, line, kernel=finding.kernel)


def _libraries(text: str) -> set[str]:
    imported = re.findall(r"^[ \t]*(?:from|import)[ \t]+(\w+)", text, re.MULTILINE)
    return {name for name, it in LIBRARIES.items() if not {*it.modules}.isdisjoint(imported)}
