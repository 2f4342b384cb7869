"""Times a submission against the reference on a real card, until the ratio is stable."""

import statistics
from collections.abc import Callable

from warpgrade.judge.harness.arguments import Arguments
from warpgrade.protocol.commands import DeviceInfo

PAIRS_PER_ROUND = 5
MIN_ROUNDS, MAX_ROUNDS = 3, 12
STABLE_WITHIN = 0.01
"""How far one more round may move the median ratio."""
ENOUGH_SECONDS = 10.0
"""Sampling stops after this long. Slow work repeats well, and others wait for the card."""
_EXCLUSIVE_PROCESS = 3
"""CU_COMPUTEMODE_EXCLUSIVE_PROCESS"""

Timer = Callable[[Arguments | None], float]


def is_exclusive(card: DeviceInfo) -> bool:
    """Whether its compute mode lets only one process have a context at a time."""
    return card.attributes.get("COMPUTE_MODE") == _EXCLUSIVE_PROCESS


def timed_beforehand(timer: Timer, inputs: tuple[Arguments, ...]) -> Timer:
    """A timer that takes all its samples now, and gives their median from then on."""
    seconds, _ = stable_times(timer, lambda _: 1.0, inputs)
    return lambda _: seconds


def stable_times(
    submission: Timer, reference: Timer, inputs: tuple[Arguments, ...]
) -> tuple[float, float]:
    """The median seconds of each, taken in turns so that a drifting clock slows both alike."""
    timers: list[tuple[Timer, list[float]]] = [(submission, []), (reference, [])]
    ratio = 0.0
    for number in range(MAX_ROUNDS):
        for timer, _ in timers:
            timer(inputs[number % len(inputs)])  # Untimed: the card idles during the upload.
        for pair in range(PAIRS_PER_ROUND):
            for timer, seconds in timers[:: -1 if (number + pair) % 2 else 1]:
                seconds.append(timer(None))
        own, other = (statistics.median(seconds) for _, seconds in timers)
        before, ratio = ratio, own / other
        stable = number + 1 >= MIN_ROUNDS and abs(ratio - before) <= STABLE_WITHIN * ratio
        if stable or sum(sum(seconds) for _, seconds in timers) > ENOUGH_SECONDS:
            break
    return own, other
