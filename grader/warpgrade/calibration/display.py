"""A calibration in the terminal, a line at a time."""

import sys
from pathlib import Path

from rich.padding import Padding
from rich.text import Text

from warpgrade.calibration.record import Calibration, CardInfo, FindingCheck, SolutionCheck
from warpgrade.report.console import say, show
from warpgrade.text import printable

_STATE, _NAME = 9, 36


def show_card(card: CardInfo, sandbox: str) -> None:
    capability = ".".join(map(str, card.compute_capability))
    mode = ", in exclusive-process mode" if card.exclusive else ""
    say(f"{card.name}, compute capability {capability}{mode}")
    say(f"{card.free_bytes >> 20:,} of {card.memory_bytes >> 20:,} MiB free, sandbox {sandbox}\n")
    say(f"{'':{_STATE + _NAME}}time over the reference's  outputs")
    say(f"{'':{_STATE}}{'solution':{_NAME}}modelled measured  spread  identical")


def show_solution(check: SolutionCheck) -> None:
    name = f"{check.exercise}/{check.solution.rpartition('.')[0]}"
    measured = check.measured_ratios[0] if check.measured_ratios else None
    # Rounded down, so that 100% means every value.
    share = check.output_values and 1000 * check.identical_values // check.output_values / 1000
    cells = (
        _cell(check.modelled_ratio, ".2f", 8),
        _cell(measured, ".2f", 9),
        _cell(check.spread, ".1%", 8),
        _cell(share if check.output_values else None, ".1%", 11),
    )
    say(f"{check.state:{_STATE}}{name:{_NAME}}{''.join(cells)}")
    _explain(check.note)
    for failure in check.failures:
        _explain(f"{failure.step}: {failure.reason}")


def show_findings_heading() -> None:
    say(f"\n{'':{_STATE}}{'planted fault':{_NAME}}{'virtual GPU':20}compute-sanitizer")


def show_finding(check: FindingCheck) -> None:
    name = ", ".join(filter(None, (check.kernel, check.tool))) or "all"
    ours, theirs = (", ".join(kinds) or "nothing" for kinds in (check.warpgrade, check.sanitizer))
    found = "" if check.note else f"{ours:19} {theirs}"
    say(f"{check.state:{_STATE}}{name:{_NAME}}{found}".rstrip())
    _explain(check.note)


def show_summary(calibration: Calibration, out: Path) -> None:
    if calibration.failure:
        failure = calibration.failure
        print(printable(f"{failure.step}: {failure.reason}"), file=sys.stderr)
        return
    say("")
    if (correlation := calibration.rank_correlation) is not None:
        say(f"Rank correlation of modelled and measured ratios: {correlation:.3f}")
    counts = (f"{calibration.count(state)} {state}" for state in ("ok", "failed", "skipped"))
    verdict = "The card passes." if calibration.status == "passed" else "The card is not proved."
    say(f"{', '.join(counts)}, in {calibration.seconds:.0f} s. {verdict} The figures are in {out}.")


def _cell(value: float | None, style: str, width: int) -> str:
    return ("-" if value is None else format(value, style)).rjust(width)


def _explain(text: str) -> None:
    if text:
        show(Padding(Text(printable(text)), (0, 0, 0, _STATE + 2)))
