"""Canvas: `<lastfirst>[_LATE]_<user id>_<file id>_<file name>`, all in one folder."""

import re
from collections import defaultdict
from dataclasses import dataclass

from warpgrade.batch.download.archive import Archive, Item, Recognised, Student

_REST = r"_(?:(?P<number>\d{1,20})_(?P<file>.+)|(?P<entry>(?:text|link)\.html))"
_ANONYMOUS = re.compile(r"(?P<name>)(?P<late>LATE_)?(?P<id>anon_[A-Za-z0-9]{5})" + _REST)
_NAMED = re.compile(r"(?P<name>.*?)(?P<late>_(?:LATE|late))?_(?P<id>\d+)" + _REST)
_RENAMED = re.compile(r"-\d{1,2}(?=(\.[A-Za-z]\w*)+$)")
_CONSISTENT_SHARE = 0.8


@dataclass(frozen=True)
class _File:
    item: Item
    name: str
    late: bool
    number: int
    """Canvas's file id, which grows with each upload."""
    file: str


def original_name(file: str) -> str:
    """Undo Canvas's renaming of a student's second `kernel.cu` to `kernel-1.cu`."""
    return _RENAMED.sub("", file)


def recognise(items: list[Item], archive: Archive) -> Recognised:
    files: dict[str, list[_File]] = defaultdict(list)
    rest = []
    for item in items:
        if match := _ANONYMOUS.fullmatch(item.name) or _NAMED.fullmatch(item.name):
            file = match["file"] or match["entry"]
            number = int(match["number"] or 0)
            files[match["id"]].append(_File(item, match["name"], bool(match["late"]), number, file))
        else:
            rest.append(item)
    if not _is_canvas(files, archive):
        return Recognised([], items)
    return Recognised([_student(user, own) for user, own in files.items()], rest)


def _is_canvas(files: dict[str, list[_File]], archive: Archive) -> bool:
    """Whether the numbers in the names behave like Canvas's user and file ids.

    `ada_2026_10_lab.py` and `lab_1_1007_ada.py` fit the pattern too, but reading them as Canvas's
    would merge a whole class into one student.
    """
    every = [(user, file) for user, own in files.items() for file in own]
    names = {(user, file.name) for user, file in every}
    numbers = {(user, file.number) for user, file in every}
    if len(files) < _CONSISTENT_SHARE * len(names) or len(numbers) < _CONSISTENT_SHARE * len(every):
        return False
    if len(files) > 1:
        return True
    answers = {
        original_name(file.file)
        for _, file in every
        if file.item.file and archive.is_answer(file.item.file)
    }
    return len(answers) <= 2


def _student(user: str, files: list[_File]) -> Student:
    files.sort(key=lambda file: file.number)
    uploads = tuple(upload for file in files for upload in file.item.uploads(file.file))
    return Student(user, files[-1].name or user, "canvas", uploads, late=files[-1].late)
