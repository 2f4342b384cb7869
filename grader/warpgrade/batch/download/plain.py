"""A download from no platform: each file, zip or folder is named after its student."""

import re
from collections import defaultdict

from warpgrade.batch.download.archive import (
    Archive,
    Item,
    Recognised,
    Student,
    Upload,
)
from warpgrade.languages import SUFFIXES
from warpgrade.submission.sources import is_cuda, is_source

# A student who handed in one of these gets a zero with a reason, instead of being left out.
_WRONG_FORMATS = (
    ".pdf", ".doc", ".docx", ".odt", ".rtf", ".rar", ".7z", ".tar", ".gz", ".tgz", ".png", ".jpg",
    ".jpeg", ".pyc",
)  # fmt: skip
_NOT_WORK = re.compile(r"(readme|__init__)(\..*)?|.*\.(md|html?|csv|json|log)", re.IGNORECASE)
# A name may have two suffixes, as in `ada.py.txt` or `ada.tar.gz`.
_INNER_SUFFIXES = "|".join(map(re.escape, (*SUFFIXES, ".ipynb", ".tar")))
_ENDING = re.compile(rf"(?<=.)({_INNER_SUFFIXES})?\.[A-Za-z0-9]{{1,5}}$", re.IGNORECASE)
_ATTEMPT = re.compile(r"(?:attempt|submission|version|v)[ _-]?(\d{1,9})", re.IGNORECASE)


def recognise(items: list[Item], archive: Archive) -> Recognised:
    named: dict[str, list[Item]] = defaultdict(list)
    rest = []
    for item in items:
        if is_work(item, archive):
            named[_stem(item)].append(item)
        else:
            rest.append(item)
    students = []
    for name, own in named.items():
        answers = [item for item in own if not _is_companion_file(item)]
        if len(answers) > 1:
            # Grade each one: nothing says which is later, or that they are the same student's.
            note = f"one of {len(answers)} submissions under this name"
            students += [_student(item.name, name, [item], note) for item in answers]
        else:
            students.append(_student(name, name, own))
    return Recognised(students, rest)


def is_work(item: Item, archive: Archive) -> bool:
    name = item.name.lower()
    if not item.file:
        return True
    if _NOT_WORK.fullmatch(name) and not name.endswith(".ipynb.json"):
        return False
    return (
        is_source(name) or name.endswith((".zip", *_WRONG_FORMATS)) or archive.is_answer(item.file)
    )


def _is_companion_file(item: Item) -> bool:
    return bool(item.file) and (is_cuda(item.name) or item.name.lower().endswith(_WRONG_FORMATS))


def _stem(item: Item) -> str:
    return _ENDING.sub("", item.name) if item.file else item.name


def _student(id: str, name: str, items: list[Item], note: str = "") -> Student:
    uploads = [upload for item in items for upload in item.uploads(item.name)]
    attempts: dict[int, list[Upload]] = defaultdict(list)
    for upload in uploads:
        first, _, below = upload.name.partition("/")
        if match := _ATTEMPT.fullmatch(first if below else _ENDING.sub("", first)):
            attempts[int(match[1])].append(upload)
        elif is_source(upload.name):
            return Student(id, name, "plain", tuple(uploads), note=note)
    if len(attempts) > 1:
        uploads, note = attempts[max(attempts)], f"the latest of {len(attempts)} attempts"
    return Student(id, name, "plain", tuple(uploads), note=note)
