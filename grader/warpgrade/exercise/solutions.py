"""An exercise's solutions, each with the verdict that its docstring says it must get."""

import re
from dataclasses import dataclass
from pathlib import Path

from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.files import decode_text
from warpgrade.findings import ERROR_KINDS
from warpgrade.languages import SUFFIXES
from warpgrade.text import suggestion

FULL_MARKS, SLOW, WRONG_ANSWER = "full-marks", "slow", "wrong-answer"
VERDICTS = (FULL_MARKS, SLOW, WRONG_ANSWER, *ERROR_KINDS)

_EXPECTED = re.compile(r"^Expected: *(\S*)", re.MULTILINE)
_FAULT_MARKER = "<- here"


@dataclass(frozen=True)
class Solution:
    path: Path
    verdict: str
    lines: tuple[int, ...] = ()
    """The lines marked `<- here`. The first finding must name one of them."""


def solutions_of(exercise: Exercise) -> list[Solution]:
    return [
        Solution(path, FULL_MARKS) if path == exercise.reference else _read_solution(path)
        for path in sorted(exercise.solutions.glob("*"))
        if path.suffix in SUFFIXES
    ]


def _read_solution(path: Path) -> Solution:
    source = decode_text(path.read_bytes())
    statement = _EXPECTED.search(source)
    if statement is None:
        raise ExerciseError(f'{path}:1: end its docstring with a line such as "Expected: slow".')
    verdict = statement[1].rstrip("\"'.")
    if verdict not in VERDICTS:
        line = source.count("\n", 0, statement.start()) + 1
        advice = suggestion(verdict, VERDICTS)
        raise ExerciseError(f'{path}:{line}: unknown verdict "{verdict}". {advice}')
    numbered = enumerate(source.split("\n"), start=1)
    return Solution(
        path, verdict, tuple(number for number, text in numbered if _FAULT_MARKER in text)
    )
