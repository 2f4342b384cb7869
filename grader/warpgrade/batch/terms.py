"""What a whole class is graded under. A result stands for as long as these and the work do."""

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Any

from warpgrade.protocol.control import DeviceChoice

FORMAT = 1


@dataclass(frozen=True)
class Terms:
    exercise: str
    """Its digest."""
    seed: int
    device: DeviceChoice
    """`auto` only until the reference has run."""
    device_name: str
    version: str
    """Of the grader and of its time model."""

    def key_for(self, fingerprint: str) -> str:
        return hashlib.sha256(json.dumps([asdict(self), fingerprint]).encode()).hexdigest()

    def changes_from(self, earlier: "Terms") -> list[str]:
        differs = {
            "the exercise": self.exercise != earlier.exercise,
            "the seed": self.seed != earlier.seed,
            "the device": (self.device, self.device_name) != (earlier.device, earlier.device_name),
            "Warpgrade's version": self.version != earlier.version,
        }
        return [what for what, changed in differs.items() if changed]


@dataclass(frozen=True)
class Verdict:
    result: dict[str, Any]
    """As `Result.to_dict` gives it. With no score, there may be only what `fault` puts in."""
    report: str = ""
    main: str = ""
    source: str = ""
    runner_killed: bool = False
    """A person or a machine short of memory may have killed it. This is not stored."""

    @classmethod
    def fault(cls, reason: str) -> "Verdict":
        return cls({"status": "error", "score": None, "error": reason})

    @property
    def is_fault(self) -> bool:
        return self.result["score"] is None
