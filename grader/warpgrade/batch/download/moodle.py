"""Moodle: `<full name>_<participant id>_assignsubmission_file`, as a folder or as a prefix."""

import re
from collections import defaultdict

from warpgrade.batch.download.archive import Archive, Item, Recognised, Student, Upload

# Students who are in no group hand in as the default group, which has no id.
_NAME = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?")


def recognise(items: list[Item], archive: Archive) -> Recognised:
    names: dict[str, str] = {}
    uploads: dict[str, list[Upload]] = defaultdict(list)
    rest = []
    for item in items:
        if match := _NAME.fullmatch(item.name):
            participant = match["id"] or match["name"] or item.name
            names[participant] = match["name"] or participant
            uploads[participant] += item.uploads(match["file"] or item.name)
        else:
            rest.append(item)
    return Recognised([Student(id, names[id], "moodle", tuple(uploads[id])) for id in names], rest)
