"""`grades.csv`. It holds nothing that differs between two runs with one seed."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields

from warpgrade.batch.download.student import Student
from warpgrade.batch.terms import Verdict
from warpgrade.gradebook import write_csv
from warpgrade.report.cohort.member import problems_in
from warpgrade.text import printable, shorten

MAX_NOTE = 300


@dataclass(frozen=True, slots=True)
class Grade:
    """Its fields are the columns, in order."""

    id: str
    name: str
    score: float | None
    max_score: float
    status: str
    late: str
    speed_ratio: float | None
    speed_basis: str
    finding: str
    file: str
    report: str
    note: str

    @classmethod
    def of(cls, student: Student, verdict: Verdict, max_score: float, report: str) -> "Grade":
        result, speed = verdict.result, verdict.result.get("speed") or {}
        problems = problems_in(result)
        # An upload that could not be read at all is worth a word to its student.
        refusal = problems[0].message if problems and not verdict.main else ""
        caveat = "the speed ratio is approximate" if speed.get("approximate") else ""
        note = "; ".join(filter(None, (caveat, student.note, result.get("error") or refusal)))
        return cls(
            student.id,
            student.name,
            result["score"],
            max_score,
            result["status"],
            "yes" if student.late else "",
            speed.get("ratio"),
            speed.get("basis", ""),
            problems[0].kind if problems else "",
            verdict.main,
            report,
            shorten(" ".join(note.split()), MAX_NOTE),
        )


def grades_csv(grades: Iterable[Grade]) -> bytes:
    header = [field.name for field in fields(Grade)]
    rows = [[_cell(value) for value in astuple(grade)] for grade in grades]
    return write_csv([header, *rows], line_end="\n").encode()


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return printable(value)
    return "" if value is None else f"{value:f}".rstrip("0").rstrip(".")
