"""The work that a task needs, and how near a time comes to the GPU's limits for it."""

from collections.abc import Sequence

from warpgrade.errors import ExerciseError
from warpgrade.exercise import extents
from warpgrade.exercise.spec import Spec
from warpgrade.judge.harness.arguments import Arguments
from warpgrade.model.peaks import Peaks, uses_tensor_cores
from warpgrade.protocol.ledger import Entry
from warpgrade.result import PeakShare

_SIGNIFICANT_DIGITS = 3


def useful_work(spec: Spec, arguments: Arguments) -> tuple[int, int]:
    """The bytes and the floating-point operations that the task needs; 0 if they are not stated."""
    assert spec.speed is not None
    moved = _amount("bytes", spec.speed.bytes, arguments)
    if moved is None:
        moved = sum(
            layout.nbytes * (2 if spec.arguments[name].role == "in-out" else 1)
            for name, layout in arguments.layouts.items()
        )
    return moved, _amount("flops", spec.speed.flops, arguments) or 0


def share_of_peak(
    spec: Spec, arguments: Arguments, seconds: float, peaks: Peaks, launches: Sequence[Entry] = ()
) -> PeakShare:
    """How near a time comes to the GPU's limits. Only work that the task needs is credited."""
    moved, flops = useful_work(spec, arguments)
    card_seconds = seconds * spec.devices
    return PeakShare(
        _share(moved, card_seconds * peaks.bytes_per_second),
        _share(flops, card_seconds * peaks.arithmetic(launches)),
        uses_tensor_cores(launches),
    )


def _amount(key: str, formula: str | None, arguments: Arguments) -> int | None:
    try:
        return None if formula is None else extents.evaluate(formula, arguments.sizes)
    except KeyError as error:
        raise ExerciseError(
            f'"{key}" under speed needs the size "{error.args[0]}": pass it to run() as an integer.'
        ) from error
    except ZeroDivisionError as error:
        raise ExerciseError(f'"{key}" under speed divides by zero at the speed size.') from error


def _share(needed: int, possible: float) -> float | None:
    if needed <= 0 or possible <= 0:
        return None
    return float(f"{needed / possible:.{_SIGNIFICANT_DIGITS}g}")
