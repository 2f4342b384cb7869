"""Finds new inputs with the shapes of a recording, where a test's shapes depend on its data.

The draws that decide a shape, such as the lengths of rows, are shuffled or else kept as they were.
All the others are made anew.
"""

import contextlib
import dataclasses
import itertools
import typing
from collections.abc import Callable
from typing import Any, NoReturn, cast

from warpgrade.errors import ExerciseError
from warpgrade.judge.harness.answer import Answer, EndOfReplay
from warpgrade.judge.harness.arguments import Arguments
from warpgrade.judge.harness.attempts import Attempt, Perform
from warpgrade.judge.harness.draws import Change, Redraw, Site
from warpgrade.protocol.ledger import Ledger

Run = Callable[[Perform, Redraw], Attempt]
"""Runs the test on other inputs."""

_MAX_SITES = 16
_SALTS, _SALTS_IF_SMALL = 2, 40
_SMALL_BYTES = 2**18


class OtherShapes(Exception):
    """A call's shapes or scalars are not those of the recording."""


class _Unchecked:
    """Stands for an answer where only a test's inputs are wanted."""

    ledger = Ledger()

    def assert_close(self, /, *_: Any, **__: Any) -> None:
        """Passes."""

    assert_equal = assert_returns = assert_close

    def __getitem__(self, name: str) -> NoReturn:
        raise EndOfReplay

    @property
    def returned(self) -> NoReturn:
        raise EndOfReplay


def find_redraw(first: Attempt, run: Run) -> Redraw | None:
    """Inputs of `first`'s shapes for which its answers are wrong, or None if none are found."""
    sizes = (len(data) for call in first.calls for data in call.contents.values())
    # Small inputs, such as a few edges without repeats, often come to the same shapes by chance.
    salts = range(_SALTS_IF_SMALL if sum(sizes) < _SMALL_BYTES else 0)
    anew: dict[Site, Change] = dict.fromkeys(first.states, "new")
    redraws = itertools.chain(
        (_most_changed(first, run, salt) for salt in range(_SALTS)),
        (Redraw(first.states, anew, salt) for salt in salts),
    )
    return next((it for it in redraws if _fits(first, run, it) and _tells(first, run, it)), None)


def _most_changed(first: Attempt, run: Run, salt: int) -> Redraw:
    redraw = Redraw(first.states, salt=salt)
    for site in list(first.states)[:_MAX_SITES]:
        changes = ({**redraw.changes, site: change} for change in typing.get_args(Change))
        tried = (dataclasses.replace(redraw, changes=each) for each in changes)
        redraw = next((each for each in tried if _fits(first, run, each)), redraw)
    return redraw


def _fits(first: Attempt, run: Run, redraw: Redraw) -> bool:
    recorded = iter(first.calls)

    def perform(arguments: Arguments) -> Answer:
        if (call := next(recorded, None)) is None or not arguments.can_replace(call):
            raise OtherShapes
        return cast(Answer, _Unchecked())

    with contextlib.suppress(OtherShapes, ExerciseError):
        return not run(perform, redraw).waived
    return False


def _tells(first: Attempt, run: Run, redraw: Redraw) -> bool:
    """Whether the test can tell a new answer from the old. A shuffle leaves a sum as it was."""
    answers = itertools.cycle(first.answers)
    return not run(lambda _: next(answers), redraw).passed
