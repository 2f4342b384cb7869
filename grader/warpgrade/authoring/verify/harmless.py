"""Reads `harmless.yaml`, in which an author waives objections of `verify` and gives reasons."""
# ruff: noqa: RUF009 (`key` makes a dataclass field)

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from warpgrade.authoring.mutation.edits import Signature
from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.document import Document
from warpgrade.exercise.keys import key
from warpgrade.files import decode_text

FORMAT = 1
HARMLESS_FILE = "harmless.yaml"

ToleranceCheck = Literal["zeros", "copy", "float16", "order"]
ReplayCheck = Literal["not-replayed", "host-answer"]


@dataclass(frozen=True, kw_only=True)
class HarmlessMutant:
    function: str = key("The function that is mutated.")
    line: str = key("The line's code, as `verify` prints it.")
    becomes: str = key("The same, mutated.")
    occurrence: int = key("Which one, if the function has several such lines.", 1, minimum=1)
    reason: str = key("Why the mutant is a right answer too.")

    @property
    def signature(self) -> Signature:
        return Signature(self.function, self.line, self.becomes, self.occurrence)


@dataclass(frozen=True, kw_only=True)
class HarmlessTolerance:
    check: ToleranceCheck = key("The tolerance check that does not apply.")
    output: str = key("The output's name, or `returned`.")
    reason: str = key("Why it does not apply.")


@dataclass(frozen=True, kw_only=True)
class HarmlessAdvice:
    kind: str = key("Of the advice that the reference gets, such as `uncoalesced`.")
    reason: str = key("Why no solution could do better.")


@dataclass(frozen=True, kw_only=True)
class HarmlessReplay:
    check: ReplayCheck = key("That tests cannot be replayed, or that a host's answer passes.")
    reason: str = key("Why it does no harm.")


@dataclass(frozen=True, kw_only=True)
class Harmless:
    format: int = key(f"The version of this format: {FORMAT}.", mistaken_for=("version",))
    mutants: tuple[HarmlessMutant, ...] = key(
        "Those that pass the tests, and rightly.", (), mistaken_for=("survivors",)
    )
    tolerances: tuple[HarmlessTolerance, ...] = key("Tolerance checks that do not apply.", ())
    advice: tuple[HarmlessAdvice, ...] = key("Advice that the reference cannot avoid.", ())
    replay: tuple[HarmlessReplay, ...] = key("Checks of the replay that do not apply.", ())


def harmless_path(exercise: Exercise) -> Path:
    return exercise.solutions / HARMLESS_FILE


def read_harmless(exercise: Exercise) -> Harmless:
    path = harmless_path(exercise)
    if not path.is_file():
        return Harmless(format=FORMAT)
    document = Document(decode_text(path.read_bytes()), str(path))
    if (version := document.peek("format", int)) not in (None, FORMAT):
        document.reject(("format",), f"this Warpgrade reads format {FORMAT}, not {version}.")
    harmless: Harmless = document.read(Harmless)
    return harmless


def entry_for(signature: Signature) -> str:
    """YAML to paste under `mutants:`. It is invalid until the author fills in the reason."""
    lines = [
        f"- function: {signature.function}",
        f"  line:    {json.dumps(signature.line, ensure_ascii=False)}",
        f"  becomes: {json.dumps(signature.becomes, ensure_ascii=False)}",
        *([f"  occurrence: {signature.occurrence}"] if signature.occurrence > 1 else []),
        "  reason:",
    ]
    return "\n".join(lines)
