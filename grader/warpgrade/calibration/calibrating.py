"""Runs a calibration and prints it: open the card, grade the solutions, then compare findings."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from warpgrade.calibration import display
from warpgrade.calibration.record import Calibration, CardInfo, Failure
from warpgrade.calibration.sanitizer import check_findings
from warpgrade.calibration.solutions import check_solution
from warpgrade.device.cuda.faults import NO_CARD_ADVICE
from warpgrade.errors import GraderError, UsageError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.solutions import Solution
from warpgrade.files import write_atomically
from warpgrade.judge.session.processes import Setup, describe_card
from warpgrade.judge.speed.timing import is_exclusive
from warpgrade.protocol.control import Open
from warpgrade.report.console import spinner
from warpgrade.sandbox import SandboxError, choose
from warpgrade.sandbox.forkserver import warm_starts
from warpgrade.sandbox.gpu import start_driver

_OUTSIDE = (
    "\nOutside it the driver finds a card. `--sandbox none` shows if the sandbox is to blame."
)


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
        display.show_card(card, calibration.sandbox)
        _grade_solutions(calibration, solutions, save)
        _compare_findings(calibration, save)
        graded = any(check.state == "ok" for check in calibration.solutions)
        calibration.status = "passed" if graded and not calibration.count("failed") else "failed"
    save("")
    display.show_summary(calibration, out)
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
            display.show_solution(check)


def _compare_findings(calibration: Calibration, save: Callable[[str], None]) -> None:
    step = "Comparing findings with compute-sanitizer"
    save(step)
    display.show_findings_heading()
    for check in check_findings():
        calibration.findings.append(check)
        save(step)
        display.show_finding(check)


def _write(out: Path, calibration: Calibration) -> None:
    try:
        if out.exists() and not out.is_file():
            raise UsageError(f"--out must name an ordinary file, and {out} is not one.")
        write_atomically(out.resolve(), calibration.to_json().encode())
    except OSError as error:
        raise UsageError(f"cannot write {out}: {error.strerror}.") from error
