"""Who handed in what."""

from dataclasses import dataclass

from warpgrade.batch.download.archive import Entry
from warpgrade.gradebook import Platform


@dataclass(frozen=True, slots=True)
class Upload:
    name: str
    """The relative path that the student gave it."""
    entry: Entry


@dataclass(frozen=True, slots=True)
class Student:
    id: str
    name: str
    platform: Platform
    uploads: tuple[Upload, ...]
    """On Canvas, from the oldest to the newest."""
    late: bool = False
    note: str = ""


@dataclass(frozen=True, slots=True)
class Item:
    """A file or folder at the top of the download."""

    name: str
    """Tidied, for matching and showing."""
    file: Entry | None
    """None for a folder."""
    inside: tuple[Upload, ...] = ()

    def uploads(self, file_name: str) -> tuple[Upload, ...]:
        """A folder's files, or else the file itself as `file_name`."""
        return (Upload(file_name, self.file),) if self.file else self.inside


@dataclass(frozen=True)
class Found:
    students: list[Student]
    rest: list[Item]
    """What the layout does not explain."""
