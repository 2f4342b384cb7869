"""Lists the students in a download."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from warpgrade.batch.download import blackboard, canvas, moodle, plain
from warpgrade.batch.download.archive import (
    Archive,
    Entry,
    Item,
    Student,
    Upload,
    clean_name,
)
from warpgrade.errors import UsageError

# The most distinctive pattern goes first.
_PLATFORMS = (moodle.recognise, blackboard.recognise, canvas.recognise)
_REFUSED = {
    "link": "a link, which could lead to another's work",
    "escape": "its path leads out of the zip",
}


@dataclass(frozen=True)
class Roster:
    students: list[Student]
    """Sorted by name, with unique ids."""
    left_out: list[str]
    """The files that were left out, each with the reason."""


def read_roster(archive: Archive, ignored: Collection[Path] = ()) -> Roster:
    """`ignored` lists paths that may be inside the download but are not work, like the results."""
    entries = archive.entries(ignored)
    left_out = [f"{one.shown} ({_REFUSED[one.kind]})" for one in entries if one.kind in _REFUSED]
    items, beside = _unwrap([entry for entry in entries if entry.kind not in _REFUSED], archive)
    students: list[Student] = []
    for recognise in (*_PLATFORMS, plain.recognise):
        found = recognise(items, archive)
        students, items = students + found.students, found.rest
    left_out += [f"{item.name} (not a submission)" for item in (*beside, *items)]
    if not students:
        seen = f" Left out: {'; '.join(left_out[:5])}." if left_out else ""
        raise UsageError(f"{archive.path} holds no submissions.{seen}")
    students.sort(key=lambda student: (student.name.casefold(), student.id))
    return Roster(_with_unique_ids(students), left_out)


def _unwrap(entries: list[Entry], archive: Archive) -> tuple[list[Item], list[Item]]:
    """The items inside any folders that wrap the whole class, and the files passed on the way."""
    outermost = items = _items(entries, 0)
    beside: list[Item] = []
    for depth in itertools.count(1):
        folders = [item for item in items if not item.file]
        files = [item for item in items if item.file]
        if any(recognise(items, archive).students for recognise in _PLATFORMS):
            break
        if len(folders) != 1 or any(_is_answer(item, archive) for item in files):
            if sum(_is_answer(item, archive) for item in items) > 1:
                break
            return outermost, []  # It is the folder of a class's only student.
        beside += files
        items = _items(entries, depth)
    return items, beside


def _is_answer(item: Item, archive: Archive) -> bool:
    return any(
        upload.name.lower().endswith(".zip") or archive.is_answer(upload.entry)
        for upload in item.uploads(item.name)
    )


def _items(entries: list[Entry], depth: int) -> list[Item]:
    items = []
    below = (entry for entry in entries if len(entry.parts) > depth)
    for name, group in itertools.groupby(below, key=lambda entry: entry.parts[depth]):
        inside, is_folder = [], False
        for entry in group:
            if entry.kind == "file" and len(entry.parts) == depth + 1:
                items.append(Item(clean_name(name), entry))
                continue
            is_folder = True
            if entry.kind == "file":
                inside.append(Upload(clean_name("/".join(entry.parts[depth + 1 :])), entry))
        if is_folder:
            items.append(Item(clean_name(name), None, tuple(inside)))
    return items


def _with_unique_ids(students: list[Student]) -> list[Student]:
    counts = Counter(student.id for student in students)
    taken = set(counts)
    unique = []
    for student in students:
        if counts[student.id] > 1:
            numbered = (f"{student.id} #{number}" for number in itertools.count(1))
            free = next(id for id in numbered if id not in taken)
            taken.add(free)
            note = f"one of {counts[student.id]} submissions under this name"
            student = dataclasses.replace(student, id=free, note=note)
        unique.append(student)
    return unique
