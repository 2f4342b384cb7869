"""Runs a calibration and prints it: open the card, grade the solutions, then compare findings."""

import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from rich.padding import Padding
from rich.text import Text

from warpgrade.calibration.record import Calibration, CardInfo, Failure, FindingCheck, SolutionCheck
from warpgrade.calibration.sanitizer import check_findings
from warpgrade.calibration.solutions import check_solution
from warpgrade.device.cuda.faults import NO_CARD_ADVICE
from warpgrade.errors import GraderError, UsageError
from warpgrade.exercise.catalogue import Exercise, Solution
from warpgrade.files import write_atomically
from warpgrade.judge.session.processes import Setup, describe_card
from warpgrade.judge.speed.timing import is_exclusive
from warpgrade.protocol.control import Open
from warpgrade.report.console import say, show, spinner
from warpgrade.sandbox import SandboxError, choose
from warpgrade.sandbox.forkserver import warm_starts
from warpgrade.sandbox.gpu import start_driver
from warpgrade.text import printable

_OUTSIDE = (
    "\nOutside it the driver finds a card. `--sandbox none` shows if the sandbox is to blame."
)
_STATE, _NAME = 9, 36  # The widths of the first two columns.


def calibrate(
    solutions: Sequence[tuple[Exercise, Solution]], sandbox: str, out: Path
) -> Calibration:
    """Run the checks. Each is printed when it ends, and the results so far are saved to `out`."""
    calibration, start = Calibration(sandbox=sandbox), time.monotonic()

    def save(step: str) -> None:
        calibration.step, calibration.seconds = step, round(time.monotonic() - start, 1)
        _write(out, calibration)

    save("Opening the card")
    if card := _open_card(calibration):
        show_card(card, calibration.sandbox)
        _grade_solutions(calibration, solutions, save)
        _compare_findings(calibration, save)
        graded = any(check.state == "ok" for check in calibration.solutions)
        calibration.status = "passed" if graded and not calibration.count("failed") else "failed"
    save("")
    show_summary(calibration, out)
    return calibration


def _open_card(calibration: Calibration) -> CardInfo | None:
    try:
        sandbox = choose(calibration.sandbox)
        calibration.sandbox = sandbox.name
        info = describe_card(sandbox, Setup(Open("cuda"), ()))
    except (GraderError, SandboxError) as error:
        reason = str(error).removesuffix(NO_CARD_ADVICE)
        if start_driver().works:
            step = f"Opening the card in the sandbox {calibration.sandbox}"
            calibration.status, calibration.failure = "failed", Failure(step, reason + _OUTSIDE)
        else:
            calibration.status, calibration.failure = "no-card", Failure("Opening the card", reason)
        return None
    calibration.card = CardInfo(
        info.name, info.compute_capability, info.total_bytes, info.free_bytes, is_exclusive(info)
    )
    return calibration.card


def _grade_solutions(
    calibration: Calibration,
    solutions: Sequence[tuple[Exercise, Solution]],
    save: Callable[[str], None],
) -> None:
    def progress(step: str) -> None:
        save(step)
        show_step(step)

    with warm_starts():
        for exercise, solution in solutions:
            with spinner() as show_step:
                check = check_solution(exercise, solution, calibration.sandbox, progress)
            calibration.solutions.append(check)
            save(f"After {exercise.id}/{solution.path.stem}")
            show_solution(check)


def _compare_findings(calibration: Calibration, save: Callable[[str], None]) -> None:
    step = "Comparing findings with compute-sanitizer"
    save(step)
    say(f"\n{'':{_STATE}}{'planted fault':{_NAME}}{'virtual GPU':20}compute-sanitizer")
    for check in check_findings():
        calibration.findings.append(check)
        save(step)
        show_finding(check)


def _write(out: Path, calibration: Calibration) -> None:
    try:
        if out.exists() and not out.is_file():
            raise UsageError(f"--out must name an ordinary file, and {out} is not one.")
        write_atomically(out.resolve(), calibration.to_json().encode())
    except OSError as error:
        raise UsageError(f"cannot write {out}: {error.strerror}.") from error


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


def show_finding(check: FindingCheck) -> None:
    name = ", ".join(filter(None, (check.kernel, check.tool))) or "all"
    ours, theirs = (", ".join(kinds) or "nothing" for kinds in (check.warpgrade, check.sanitizer))
    found = "" if check.note else f"{ours:19} {theirs}"
    say(f"{check.state:{_STATE}}{name:{_NAME}}{found}".rstrip())
    _explain(check.note)


def show_summary(calibration: Calibration, out: Path) -> None:
    if failure := calibration.failure:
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
