"""Counts the resources of this process and its descendants, ignoring other graders."""

import gc
import os
from dataclasses import dataclass
from pathlib import Path

from tests.sandbox.jobs import containers_of
from warpgrade.sandbox.supervisor.usage import children


@dataclass(frozen=True)
class Resources:
    processes: frozenset
    threads: int
    descriptors: int
    files: frozenset
    containers: frozenset
    resident_bytes: int

    @classmethod
    def now(cls, folders, docker):
        gc.collect()
        family = _family(os.getpid())
        entries = [Path(f"/proc/{pid}") for pid in family]
        pages = sum(int((entry / "statm").read_text().split()[1]) for entry in entries)
        return cls(
            processes=frozenset(family),
            threads=sum(len(list((entry / "task").iterdir())) for entry in entries),
            descriptors=sum(len(list((entry / "fd").iterdir())) for entry in entries),
            files=frozenset(path for folder in folders for path in folder.rglob("*")),
            containers=frozenset(containers_of(docker) if docker else ()),
            resident_bytes=pages * os.sysconf("SC_PAGE_SIZE"),
        )

    def gained_since(self, before):
        gains = {
            "processes": len(self.processes) - len(before.processes),
            "threads": self.threads - before.threads,
            "descriptors": self.descriptors - before.descriptors,
            "files": len(self.files - before.files),
            "containers": len(self.containers),
        }
        return {name: max(count, 0) for name, count in gains.items()}


def _family(pid):
    return [pid, *(member for child in children(pid) for member in _family(child))]
