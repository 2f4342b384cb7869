"""Repeats a test with blocks, warps and atomics in other orders, as a card may run them."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

from warpgrade.findings import WRONG_VALUE, Finding, finding_at
from warpgrade.judge.harness.attempts import Attempt
from warpgrade.judge.harness.draws import seed_for
from warpgrade.protocol.ledger import Entry
from warpgrade.protocol.order import REVERSE, ExchangeKind, Order

Repeat = Callable[[Order | None], Attempt]
"""Runs a test in an order, always on the same inputs. None is the usual order."""

_MAX_KERNELS_TRIED = 8
_ANY_ORDER = "A GPU may run them in any order."
_REPAIRS: dict[ExchangeKind, str] = {
    "atomic": (
        "What this atomic returns depends on which threads came before. Work places and running "
        "totals out with a scan. To find the block that finishes last, count finished blocks with "
        "an atomic; its index does not tell."
    ),
    "overwrite": (
        "This atomic may come before or after other threads' updates of the element. Set starting "
        "values in an earlier launch, and choose among values with an atomic minimum or maximum."
    ),
    "volatile": (
        "What this read sees depends on which threads came before. Read it in a later launch."
    ),
}
_NO_EXCHANGE = "Look for threads that count on others having run first."
_WAITS_FOR_A_BLOCK = (
    "If a block waits for earlier ones, have it take its number from an atomic counter when it "
    "starts, in place of its index in the grid."
)


@dataclass(frozen=True)
class Repeated:
    attempt: Attempt
    """The first failure, or else the last pass."""
    blames_order: bool = False


def may_depend_on_order(attempt: Attempt) -> bool:
    """Without an exchange or a tolerated race, another order can change only the rounding."""
    return any(
        any(launch.exchanges for launch in ledger.launches)
        or any(finding.kind == "race" for finding in ledger.findings)
        for ledger in attempt.ledgers
    )


def in_other_orders(passed: Attempt, seed: int, repeat: Repeat) -> Repeated:
    """Repeat a test that has passed in the usual order."""
    drawn = Order(int.from_bytes(seed_for(seed, passed.case.name, "order")[:7]))
    for order in (REVERSE, drawn) if may_depend_on_order(passed) else (drawn,):
        tried = repeat(order)
        if tried.finding and tried.finding.kind == "rule":
            return Repeated(tried)
        if not tried.passed:
            return _diagnosed(tried, order, repeat)
    return Repeated(tried)


def _diagnosed(failed: Attempt, order: Order, repeat: Repeat) -> Repeated:
    how = "in reverse order" if order.seed is None else "in a shuffled order"
    when = f"when blocks, warps and atomics ran {how}"
    if failed.finding and failed.fatal:  # The device is gone, so no other order can be tried.
        if failed.finding.kind != "hang":
            return Repeated(failed)
        story = f"This happened {when}. {_ANY_ORDER} {_WAITS_FOR_A_BLOCK}"
        return Repeated(_with_story(failed, failed.finding, story), blames_order=True)
    usual = repeat(None)
    if not usual.passed:
        return Repeated(usual)
    story = f"This showed only {when}. {_ANY_ORDER}"
    if failed.finding:
        return Repeated(_with_story(failed, failed.finding, story), blames_order=True)
    launch, is_fatal = _deciding_launch(failed, order, repeat)
    explained = dataclasses.replace(
        failed,
        complaint=f"{failed.complaint} {story}",
        fatal=is_fatal,
        others=(_cause(launch, f"The answer was wrong only {when}."),),
        wrong_output=None,
    )
    return Repeated(explained, blames_order=True)


def _with_story(attempt: Attempt, finding: Finding, story: str) -> Attempt:
    told = dataclasses.replace(finding, message=f"{finding.message} {story}")
    return dataclasses.replace(attempt, finding=told)


def _deciding_launch(failed: Attempt, order: Order, repeat: Repeat) -> tuple[Entry | None, bool]:
    """A launch of the kernel whose order alone makes the test fail, or else the best guess.

    Also returns whether that failure was fatal.
    """
    launches = [launch for ledger in failed.ledgers for launch in ledger.launches]
    kernels = {launch.kernel: launch for launch in launches if launch.exchanges}
    suspects = list(kernels.values())
    for launch in suspects[:_MAX_KERNELS_TRIED] if len(suspects) > 1 else ():
        alone = repeat(dataclasses.replace(order, kernel=launch.kernel))
        if not alone.passed:
            return launch, alone.fatal
    return next(iter(suspects or launches), None), False


def _cause(launch: Entry | None, story: str) -> Finding:
    kernel, origin = (launch.kernel, launch.origin) if launch else (None, None)
    if not (launch and launch.exchanges):
        message = f"{story} {_ANY_ORDER} {_NO_EXCHANGE}"
        return finding_at(origin, WRONG_VALUE, message, kernel, severity="advice")
    first, *others = launch.exchanges
    second = next((each.place for each in others if each.place != first.place), None)
    return finding_at(
        first.place or origin,
        WRONG_VALUE,
        f"{story} {_ANY_ORDER} {_REPAIRS[first.kind]}",
        kernel,
        second,
        severity="advice",
        note="the order of threads matters here",
        other_note="and may matter here" if second else "",
    )
