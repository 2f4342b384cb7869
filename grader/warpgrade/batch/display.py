"""Shows a batch's progress on stderr, and its summary on stdout."""

import sys

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from warpgrade.batch.download.archive import Student
from warpgrade.batch.folder import CLASS_PAGE, GRADES, REPORTS, Verdict
from warpgrade.batch.running import BatchRequest, Outcome
from warpgrade.batch.summaries import Notice
from warpgrade.report.console import say
from warpgrade.text import counted, printable

MAX_LISTED = 25


class Display:
    """Prints a line as each student is graded. A terminal also gets a progress bar."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        self._bar = Progress(*columns, console=self._console, transient=True)
        self._done = self._total = 0

    def say(self, message: str) -> None:
        if self._bar.live.is_started:
            self._console.print(printable(message), soft_wrap=True)
        else:
            print(printable(message), file=sys.stderr, flush=True)

    def begin(self, saved: int, total: int) -> None:
        self._done, self._total = saved, total
        if saved:
            self.say(f"{saved:,} of {total:,} need no grading now.")
        if sys.stderr.isatty():
            self._bar.add_task("", total=total, completed=saved)
            self._bar.start()

    def graded(self, student: Student, verdict: Verdict) -> None:
        self._done += 1
        result = verdict.result
        score = "no score" if verdict.is_fault else f"{result['score']:g} / {result['max_score']:g}"
        self.say(f"[{self._done}/{self._total}] {student.name}: {score}")
        for task in self._bar.task_ids:
            self._bar.advance(task)

    def close(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()


def show_outcome(request: BatchRequest, outcome: Outcome) -> None:
    grades = outcome.grades
    scored = sum(grade.score is not None for grade in grades)
    full = sum(grade.status == "passed" for grade in grades)
    say(f"Scored {scored:,} of {len(grades):,}; {full:,} with full marks.\n")
    say(f"  Grades     {request.out / GRADES}")
    say(f"  Class page {request.out / CLASS_PAGE}")
    say(f"  Reports    {request.out / REPORTS}")
    if filled := outcome.filled:
        scale = " or ".join(f"{points:g}" for points in sorted(filled.scaled_to))
        scaled = f", scaled to {scale} points" if scale else ""
        entered = f'{counted(filled.count, "score")} in "{filled.column}"{scaled}'
        say(f"  Gradebook  {request.filled_gradebook} ({entered})")
    for notice in outcome.notices:
        say(f"\n{notice.text(MAX_LISTED)}")
    faults = [f"{grade.name}: {grade.note}" for grade in grades if grade.score is None]
    if faults:
        say(f"\n{Notice('No score, through no fault of their own', faults).text(MAX_LISTED)}")
