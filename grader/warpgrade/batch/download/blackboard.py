"""Blackboard: `<assignment>_<username>_attempt_<time>_<file name>`, and a receipt for each try."""

import itertools
import re
from collections import defaultdict
from dataclasses import dataclass, field

from warpgrade.batch.download.archive import Archive, Item, Recognised, Student, clean_name
from warpgrade.files import decode_text

# Any word may stand for "attempt", so that a site in another language fits too.
_NAME = re.compile(
    r"(?P<head>.+?_.+?)_[^\W\d_]+_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|(?P<ending>\.\w+))"
)
_NAME_AND_USER = re.compile(r"[^:]*:\s*(?P<name>.*?)\s*\((?P<user>[^()]+)\)\s*")
_MAX_LINE = 1000


@dataclass(frozen=True)
class _Receipt:
    name: str = ""
    user: str = ""
    originals: dict[str, str] = field(default_factory=dict)
    """The name that the student gave each file, by its name in the download."""


@dataclass
class _Attempt:
    receipt: _Receipt = field(default_factory=_Receipt)
    files: list[tuple[Item, str]] = field(default_factory=list)


def recognise(items: list[Item], archive: Archive) -> Recognised:
    attempts: dict[str, dict[str, _Attempt]] = defaultdict(lambda: defaultdict(_Attempt))
    unknown = []
    for item in items:
        if not (match := _NAME.fullmatch(item.name)):
            unknown.append(item)
            continue
        attempt = attempts[match["head"]][match["time"]]
        if match["ending"] == ".txt" and item.file:
            attempt.receipt = _read_receipt(archive.peek(item.file))
        else:
            attempt.files.append((item, match["file"] or item.name))
    # Blackboard mangles some file names. Only a receipt then says whose the file is.
    owners = {
        name: attempt
        for own in attempts.values()
        for attempt in own.values()
        for name in attempt.receipt.originals
    }
    for item in unknown:
        if item.name in owners:
            owners[item.name].files.append((item, item.name))
    prefix = _assignment_prefix(attempts)
    students = [_student(head, prefix, own) for head, own in attempts.items()]
    return Recognised(students, [item for item in unknown if item.name not in owners])


def _read_receipt(data: bytes) -> _Receipt:
    """Parse a receipt by its layout, since its words depend on the site's language.

    Only the first line and the closing list of files are read. Between them is the student's text.
    """
    lines = [line[:_MAX_LINE] for line in decode_text(data).split("\n") if line.strip()]
    who = _NAME_AND_USER.fullmatch(lines[0]) if lines else None
    listed: list[str] = []
    while lines and lines[-1][0] in " \t":
        listed.append(clean_name(lines.pop().partition(":")[2]))
    pairs = zip(listed[::2], listed[1::2], strict=False)
    originals = {saved: re.split(r"[/\\]", given)[-1] for saved, given in pairs}
    name, user = who.group("name", "user") if who else ("", "")
    return _Receipt(clean_name(name), clean_name(user), originals)


def _assignment_prefix(attempts: dict[str, dict[str, _Attempt]]) -> str:
    """The assignment's part of each name. It and the username may both hold underscores."""
    for head, own in attempts.items():
        for attempt in own.values():
            if attempt.receipt.user and head.endswith(f"_{attempt.receipt.user}"):
                return head.removesuffix(attempt.receipt.user)
    columns = zip(*(head.split("_")[:-1] for head in attempts), strict=False)
    shared = itertools.takewhile(lambda words: len(set(words)) == 1, columns)
    return "".join(f"{words[0]}_" for words in shared)


def _student(head: str, prefix: str, attempts: dict[str, _Attempt]) -> Student:
    time = max(attempts)
    latest = attempts[time]
    receipts = [attempts[key].receipt for key in sorted(attempts, reverse=True)]
    receipt = next((receipt for receipt in receipts if receipt.user), _Receipt())
    user = receipt.user or head.removeprefix(prefix) or head
    uploads = tuple(
        upload
        for item, name in latest.files
        for upload in item.uploads(latest.receipt.originals.get(item.name) or name)
    )
    note = f"the latest of {len(attempts)} attempts ({time})" if len(attempts) > 1 else ""
    return Student(user, receipt.name or user, "blackboard", uploads, note=note)
