"""The `rng` fixture, and how a test's arrays are drawn anew without changing their shapes."""

import hashlib
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

Site = tuple[tuple[object, int], ...]
"""A call of `rng` in a test: the place of each call that led to it."""
States = Mapping[Site, list[Any]]
"""The state of the generator before each array that a site drew."""
Change = Literal["new", "shuffled"]

_MAX_DEPTH = 12


@dataclass(frozen=True)
class Redraw:
    """Draws the arrays of an earlier run again, except at the sites in `changes`."""

    states: States
    changes: Mapping[Site, Change] = field(default_factory=dict)
    salt: int = 0


class Draw(np.random.Generator):
    """The `rng` fixture: inputs that the seed reproduces and a submission cannot predict.

    Arrays differ from one `number` to the next, while single values, which a test would use as
    sizes or scalars, stay the same. So a recording made on one draw can be replayed on another.
    """

    def __init__(self, seed: int, test: str, number: int, redraw: Redraw | None = None) -> None:
        super().__init__(_stream(seed, test, f"arrays {number}"))
        self._singles = np.random.Generator(_stream(seed, test, "singles"))
        self._name = seed, test, f"arrays {number} {redraw and redraw.salt}"
        self._redraw = redraw
        self._states: dict[Site, list[Any]] = defaultdict(list)
        self._is_drawing = False

    def __getattribute__(self, name: str) -> Any:
        attribute = super().__getattribute__(name)
        if name.startswith("_") or not callable(attribute):
            return attribute

        def draw(*arguments: Any, **options: Any) -> Any:
            drawn = self._at_site(attribute, arguments, options)
            if _is_single(drawn):
                return getattr(self._singles, name)(*arguments, **options)
            return drawn

        return draw

    def _at_site(self, method: Callable[..., Any], arguments: Any, options: Any) -> Any:
        if self._is_drawing:  # One method is calling another.
            return method(*arguments, **options)
        site, bits = _calling_site(), self.bit_generator
        turn = len(self._states.get(site, ()))
        change = self._go_back(site, turn) if self._redraw else None
        state, self._is_drawing = bits.state, True
        try:
            drawn = method(*arguments, **options)
        finally:
            self._is_drawing = False
        if not _is_single(drawn):
            self._states[site].append(state)
        if change == "shuffled" and _is_exchangeable(drawn, (*arguments, *options.values())):
            order = np.random.Generator(self._own_stream(site, turn))
            return order.permutation(drawn.reshape(-1)).reshape(drawn.shape)
        return drawn

    def _go_back(self, site: Site, turn: int) -> Change | None:
        assert self._redraw
        earlier, change = self._redraw.states.get(site, ()), self._redraw.changes.get(site)
        if turn < len(earlier):
            is_new = change == "new"
            self.bit_generator.state = (
                self._own_stream(site, turn).state if is_new else earlier[turn]
            )
        return change

    def _own_stream(self, site: Site, turn: int) -> np.random.PCG64:
        """One that does not depend on how the other sites are drawn."""
        assert self._redraw
        seed, test, purpose = self._name
        number = list(self._redraw.states).index(site) if site in self._redraw.states else -1
        return _stream(seed, test, f"{purpose} {number} {turn}")


def states_of(draw: Draw) -> States:
    """A function, since a test sees every attribute of `rng`."""
    return draw._states


def seed_for(seed: int, test: str, purpose: str) -> bytes:
    # Hashed, so that working out one stream's state from its values tells nothing of another's.
    return hashlib.sha256(f"{seed}\0{test}\0{purpose}".encode()).digest()


def _stream(seed: int, test: str, purpose: str) -> np.random.PCG64:
    return np.random.PCG64(int.from_bytes(seed_for(seed, test, purpose)))


def _is_single(drawn: Any) -> bool:
    return np.isscalar(drawn) and not isinstance(drawn, bytes)


def _is_exchangeable(drawn: Any, arguments: tuple[Any, ...]) -> bool:
    """Whether the same call could have given these values in any order."""
    plain = (item for each in arguments for item in (each if type(each) is tuple else [each]))
    has_arrays = any(isinstance(item, np.ndarray | list | tuple) for item in plain)
    return isinstance(drawn, np.ndarray) and not has_arrays


def _calling_site() -> Site:
    frame, site = sys._getframe(2).f_back, list[tuple[object, int]]()
    while frame and len(site) < _MAX_DEPTH and "_pytest" not in frame.f_code.co_filename:
        site.append((frame.f_code, frame.f_lasti))
        frame = frame.f_back
    return tuple(site)
