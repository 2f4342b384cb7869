"""The sessions of one grading: which devices it gets, and their lifetime."""

import contextlib
from collections.abc import Callable
from typing import Literal

from warpgrade.errors import GraderError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.judge import requirements
from warpgrade.judge.session.processes import Session, Setup, describe_card
from warpgrade.result import Device
from warpgrade.sandbox import Sandbox, SandboxError
from warpgrade.sandbox.gpu import card_may_be_present

DeviceChoice = Literal["auto", "cuda", "virtual"]
Supply = Callable[[Sandbox, Setup], Session]
"""Gives an unused session: a new one, or a spare that was started earlier."""


class Sessions:
    """Starts the virtual GPU's session at once. `cleanup` closes every session that was started."""

    def __init__(
        self, sandbox: Sandbox, exercise: Exercise, cleanup: contextlib.ExitStack, supply: Supply
    ) -> None:
        self._supply = supply
        self._sandbox = sandbox
        self._exercise = exercise
        self._cleanup = cleanup
        self.virtual = self.start("virtual")
        self.card: Session | None = None

    def start(
        self, kind: Literal["virtual", "cuda"], capability: tuple[int, int] | None = None
    ) -> Session:
        setup = Setup.of(self._exercise, kind, capability)
        return self._cleanup.enter_context(self._supply(self._sandbox, setup))

    def settle(self, choice: DeviceChoice) -> Device:
        """Take a card if one is wanted and works, and say which device grades."""
        virtual = self.virtual.ready()
        if choice == "virtual":
            return Device("virtual", virtual.name)
        if choice == "auto" and not card_may_be_present():
            return Device("virtual", virtual.name, "no NVIDIA card was found")
        if self._exercise.spec.devices > 1:
            return _without_card(choice, virtual.name, requirements.TWO_CARDS)
        try:
            card = describe_card(self._sandbox, Setup.of(self._exercise, "cuda"))
        except (GraderError, SandboxError) as error:
            if choice == "cuda":
                raise GraderError(f"there is no working NVIDIA card: {error}") from error
            return Device("virtual", virtual.name, f"the card cannot be used: {error}")
        if lack := requirements.lack_of(card, self._exercise.spec):
            return _without_card(choice, virtual.name, lack)
        # A timed kernel must be the very PTX that was checked, so both get one target: the older.
        if card.compute_capability < virtual.compute_capability:
            self.virtual.close()
            self.virtual = self.start("virtual", card.compute_capability)
        self.card = self.start("cuda", virtual.compute_capability)
        return Device("cuda", card.name)


def _without_card(choice: DeviceChoice, virtual_name: str, reason: str) -> Device:
    if choice == "cuda":
        raise GraderError(f"{reason}. Use --device virtual.")
    return Device("virtual", virtual_name, reason)
