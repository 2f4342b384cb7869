"""A bundle's `task` folder: a manifest, and either an exercise or a token for the service."""

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path

from warpgrade.errors import GraderError

FORMAT = 1
MANIFEST = "bundle.json"
TOKEN_VARIABLE = "WARPGRADE_TOKEN"


@dataclass(frozen=True)
class Forwarding:
    server: str
    assignment: str
    seconds: int = 300
    """How long to wait for the service's score."""


@dataclass(frozen=True)
class Task:
    folder: Path
    exercise_id: str
    forwarding: Forwarding | None = None

    @property
    def exercise(self) -> Path:
        return self.folder / "exercises" / self.exercise_id

    @property
    def baselines(self) -> Path:
        return self.folder / "baselines"

    @property
    def token(self) -> Path:
        return self.folder / "token"

    def save(self) -> None:
        forwarding = self.forwarding and dataclasses.asdict(self.forwarding)
        stored = {"format": FORMAT, "exercise": self.exercise_id, "forwarding": forwarding}
        self.folder.mkdir(exist_ok=True)
        (self.folder / MANIFEST).write_text(json.dumps(stored, indent=2) + "\n")


def open_task(folder: Path) -> Task:
    path = folder / MANIFEST
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            raise GraderError(f"{path} is from another release than the image. Build that again.")
        forwarding = stored["forwarding"] and Forwarding(**stored["forwarding"])
        return Task(folder, stored["exercise"], forwarding)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise GraderError(f"{path} cannot be read ({error}). Export the bundle again.") from error
