"""What a batch tells the instructor about the whole class: `grades.csv`, and notices."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, fields

from warpgrade.batch.download.archive import Student
from warpgrade.batch.download.roster import Roster
from warpgrade.batch.folder import Verdict
from warpgrade.gradebook.csv_file import write_csv
from warpgrade.gradebook.filling import FilledGradebook
from warpgrade.report.cohort.page import problems_in
from warpgrade.text import counted, printable, shorten

MAX_NOTE, MAX_COMMENT = 300, 1000
_SOURCES = {
    "canvas": "from Canvas",
    "moodle": "from Moodle",
    "blackboard": "from Blackboard",
    "plain": "named by their files",
}


@dataclass(frozen=True, slots=True)
class Grade:
    """A row of `grades.csv`, in column order. Two runs with one seed give the same rows."""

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
        # If an upload could not be read at all, say why, so that its student can be told.
        refusal = problems[0].message if problems and not verdict.main else ""
        caveat = "the speed ratio is approximate" if speed.get("approximate") else ""
        tests = result.get("tests", ())
        unchecked = "not fully replayed" if any(it.get("not_replayed") for it in tests) else ""
        taken = result.get("note", "")
        note = "; ".join(
            filter(None, (caveat, unchecked, student.note, result.get("error") or refusal, taken))
        )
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


def comment_on(verdict: Verdict, penalty: str) -> str:
    """What the student reads in the gradebook: the score, and the first thing that is wrong."""
    if verdict.is_fault:
        return ""
    result = verdict.result
    score = f"{result['score']:g} of {result['max_score']:g}"
    said = [f"{score}, then {penalty}." if penalty else f"{score}."]
    if result["status"] != "passed" and (problems := problems_in(result)):
        said.append(f"{problems[0].kind}: {problems[0].message}")
    return shorten(printable(" ".join(said)), MAX_COMMENT)


def grades_csv(grades: Iterable[Grade]) -> bytes:
    header = [field.name for field in fields(Grade)]
    rows = [[_cell(value) for value in astuple(grade)] for grade in grades]
    return write_csv([header, *rows], line_end="\n").encode()


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return printable(value)
    return "" if value is None else f"{value:f}".rstrip("0").rstrip(".")


@dataclass(frozen=True)
class Notice:
    """A list for the instructor to check. The terminal and the class page both show it."""

    heading: str
    items: Sequence[str]

    def text(self, most: int | None = None) -> str:
        shown = list(self.items[:most])
        if rest := len(self.items) - len(shown):
            shown.append(f"and {rest:,} more, which the class page lists")
        return f"{self.heading} ({len(self.items):,}):" + "".join(f"\n  {one}" for one in shown)


def roster_summary(roster: Roster) -> str:
    counts = Counter(student.platform for student in roster.students).most_common()
    parts = [f"{counted(count, 'student')} {_SOURCES[platform]}" for platform, count in counts]
    return f"Found {' and '.join(parts)}."


def gradebook_notices(filled: FilledGradebook) -> list[Notice]:
    return [
        Notice("Not matched, so not entered in the gradebook", filled.unmatched),
        Notice("In the gradebook with no submission matched, so left as they were", filled.absent),
        Notice("Earlier grades replaced", filled.replaced),
        Notice("Matched by name alone", filled.by_name),
    ]
