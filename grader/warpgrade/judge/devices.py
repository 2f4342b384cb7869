"""Starts the sessions that one grading needs, and chooses the device that it is graded on."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator

from warpgrade.device.virtual.warm import ensure_warm
from warpgrade.errors import GraderError
from warpgrade.findings import Finding
from warpgrade.judge import rules
from warpgrade.judge.baseline import Baseline, BaselineCache, read_reference, reference_toolchain
from warpgrade.judge.packed import read_packed
from warpgrade.judge.request import Grading
from warpgrade.judge.session.processes import Session, Setup, describe_card
from warpgrade.protocol.control import DeviceKind
from warpgrade.result import Device, evidence_of, with_evidence
from warpgrade.runner.frontends.availability import require_usable_languages
from warpgrade.sandbox import Sandbox, SandboxError, choose
from warpgrade.sandbox.gpu import card_may_be_present
from warpgrade.submission import Submission


@contextlib.contextmanager
def start_sessions(grading: Grading) -> Iterator["Sessions"]:
    """Returns while the processes are still starting. Every session is closed afterwards."""
    sandbox = choose(grading.sandbox)
    grading.result = dataclasses.replace(grading.result, sandbox=sandbox.name)
    require_usable_languages(evidence_of(grading.result).sources.values())
    grading.progress("Starting the virtual GPU")
    ensure_warm()
    with contextlib.ExitStack() as cleanup:
        yield (sessions := Sessions(grading, sandbox, cleanup))
    if any(session and session.runner_killed for session in (sessions.virtual, sessions.card)):
        grading.result = with_evidence(grading.result, runner_killed=True)


class Sessions:
    """The submission's session on the virtual GPU, and its session on a card if it gets one."""

    def __init__(self, grading: Grading, sandbox: Sandbox, cleanup: contextlib.ExitStack) -> None:
        self._grading = grading
        self._sandbox = sandbox
        self._cleanup = cleanup
        self.virtual = self._start("virtual", grading.submission)
        self.card: Session | None = None
        exercise = grading.exercise
        digest, toolchain = grading.result.hashes["exercise"], reference_toolchain(exercise)
        self._cache = BaselineCache(digest + exercise.spec.part, grading.baselines, toolchain)
        is_packed = exercise.samples_only and exercise.packed_baseline.is_file()
        known = read_packed(exercise) if is_packed else self._cache.read()
        self._reference = known or self._start("virtual", read_reference(exercise))

    def baseline(self, run_reference: Callable[[Session], Baseline]) -> Baseline:
        """From the student pack or the cache, or else by running the reference and caching it."""
        if isinstance(self._reference, Session):
            with self._reference:
                self._reference = run_reference(self._reference)
            self._cache.write(self._reference)
        return self._reference

    def choose_device(self) -> None:
        """Take a card if one is wanted and works, and note the device in the grading's result."""
        self._grading.result = dataclasses.replace(self._grading.result, device=self._choose())

    def _choose(self) -> Device:
        choice, exercise = self._grading.device, self._grading.exercise
        virtual = self.virtual.ready()

        def without_card(reason: str) -> Device:
            if choice == "cuda":
                raise GraderError(f"{reason}. Use --device virtual.")
            return Device("virtual", virtual.name, reason)

        if choice == "virtual":
            return Device("virtual", virtual.name)
        if choice == "auto" and not card_may_be_present():
            return without_card("no NVIDIA card was found")
        if exercise.spec.devices > 1:
            return without_card(rules.TWO_CARDS)
        try:
            card = describe_card(self._sandbox, Setup.of(exercise, "cuda"))
        except (GraderError, SandboxError) as error:
            if choice == "cuda":
                raise GraderError(f"there is no working NVIDIA card: {error}") from error
            return without_card(f"the card cannot be used: {error}")
        if lack := rules.card_lacks(card, exercise.spec):
            return without_card(lack)
        # The card must time the same PTX that was checked, so both compile for the older target.
        if card.compute_capability < virtual.compute_capability:
            self.virtual.close()
            self.virtual = self._start("virtual", self._grading.submission, card.compute_capability)
        self.card = self._start("cuda", self._grading.submission, virtual.compute_capability)
        return Device("cuda", card.name)

    def _start(
        self,
        kind: DeviceKind,
        program: Submission | Finding,
        capability: tuple[int, int] | None = None,
    ) -> Session:
        setup = Setup.of(self._grading.exercise, kind, capability)
        if isinstance(program, Submission):
            setup = setup.for_program(program)
        return self._cleanup.enter_context(self._grading.new_session(self._sandbox, setup))
