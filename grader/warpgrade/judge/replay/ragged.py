"""Finds new inputs with the shapes of a recording, where a test's shapes depend on its data.

The draws that decide a shape, such as the lengths of rows, are shuffled or else kept as they were.
All the others are made anew.
"""

import contextlib
import typing
from collections.abc import Callable
from typing import Any, NoReturn, cast

from warpgrade.errors import ExerciseError
from warpgrade.judge.harness.answer import Answer, EndOfReplay
from warpgrade.judge.harness.arguments import Arguments
from warpgrade.judge.harness.attempts import Attempt, Perform
from warpgrade.judge.harness.draws import Change, Redraw, Site
from warpgrade.protocol.ledger import Ledger

_MAX_SITES = 16
_MAX_SALTS = 40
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


def find_redraw(first: Attempt, run: Callable[[Perform, Redraw], object]) -> Redraw | None:
    """`run` runs the test on other inputs. None if none differ and still have `first`'s shapes."""

    def inputs_with(redraw: Redraw) -> list[Arguments] | None:
        calls: list[Arguments] = []

        def perform(arguments: Arguments) -> Answer:
            recorded = first.calls[len(calls) : len(calls) + 1]
            if not (recorded and arguments.can_replace(recorded[0])):
                raise OtherShapes
            calls.append(arguments)
            return cast(Answer, _Unchecked())

        with contextlib.suppress(OtherShapes, ExerciseError):
            run(perform, redraw)
            return calls or None
        return None

    def differ(calls: list[Arguments] | None) -> bool:
        return any(new != old for new, old in zip(calls or (), first.calls, strict=False))

    changes: dict[Site, Change] = {}
    best = None
    for site in list(first.states)[:_MAX_SITES]:
        for change in typing.get_args(Change):
            tried = changes | {site: change}
            if calls := inputs_with(Redraw(first.states, tried)):
                changes, best = tried, calls
                break
    if differ(best):
        return Redraw(first.states, changes)
    # Small inputs, such as a few edges without repeats, often come to the same shapes by chance.
    is_small = (
        sum(len(data) for call in first.calls for data in call.contents.values()) < _SMALL_BYTES
    )
    anew: dict[Site, Change] = dict.fromkeys(first.states, "new")
    redraws = (Redraw(first.states, anew, salt) for salt in range(1, _MAX_SALTS * is_small))
    return next((redraw for redraw in redraws if differ(inputs_with(redraw))), None)
