"""Reads one student's uploads as a submission."""

import contextlib
import hashlib
import io
from dataclasses import replace
from pathlib import PurePosixPath

from warpgrade.batch.download.archive import Archive, Student, Upload
from warpgrade.batch.download.canvas import original_name
from warpgrade.findings import Fault, Finding
from warpgrade.submission import Submission, imports, submission_of, unfit_answers
from warpgrade.submission.containers import MAX_BYTES, MAX_FILES, read_zip
from warpgrade.submission.rivals import Wanted
from warpgrade.submission.sources import is_source, refuse

Files = dict[str, bytes]

_CHUNK_BYTES = 2**20


def fingerprint(archive: Archive, student: Student) -> str:
    """A hash of everything that `read_uploads` reads. Raises `Unreadable`."""
    digest = hashlib.sha256(student.platform.encode())
    bytes_left = MAX_BYTES
    for upload in sorted(_relevant(archive, student), key=_is_zip)[: MAX_FILES + 1]:
        digest.update(f"\0{upload.name}\0{bytes_left}\0".encode())
        with archive.open(upload.entry) as file:
            while bytes_left >= 0 and (chunk := file.read(_CHUNK_BYTES)):
                digest.update(chunk)
                bytes_left -= len(chunk)
    return digest.hexdigest()


def read_uploads(
    archive: Archive, student: Student, wanted: Wanted | None = None
) -> Submission | Finding:
    """The submission, or the finding that gives it a zero. Raises `Unreadable`."""
    try:
        uploads = _relevant(archive, student)
        if not uploads:
            refuse("No file was handed in.")
        reader = _Reader(archive)
        left_out: dict[str, str] = {}
        if student.platform == "canvas":
            each = [(upload.name, reader.files_in(upload)) for upload in uploads]
            left_out = _unfit_uploads(dict(each), wanted) if wanted else {}
            files = _latest(archive, [files for name, files in each if name not in left_out])
        else:
            files = reader.all_of(uploads, zips=False)
            # A zip beside an answer is a backup and may hold anything, so it is not opened.
            if not any(map(archive.answers_in, files.values())):
                files |= reader.all_of(uploads, zips=True)
        handed_in = uploads[0].name if len(uploads) == 1 else "the submission"
        found = submission_of(files, handed_in, wanted)
        return replace(found, left_out=(*map(" ".join, left_out.items()), *found.left_out))
    except Fault as fault:
        return fault.finding


def _is_zip(upload: Upload) -> bool:
    return upload.name.lower().endswith(".zip")


def _relevant(archive: Archive, student: Student) -> list[Upload]:
    """The student's sources and zips.

    If there are none, one other file: an answer with an odd name, or else a wrong file to report.
    """
    if wanted := [one for one in student.uploads if is_source(one.name) or _is_zip(one)]:
        return wanted
    first = student.uploads[:MAX_FILES]
    return ([one for one in first if archive.is_answer(one.entry)] or list(first))[-1:]


class _Reader:
    """Reads a student's uploads, counting packed and unpacked files against one set of limits."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._bytes_left = MAX_BYTES
        self._files_left = MAX_FILES

    def all_of(self, uploads: list[Upload], *, zips: bool) -> Files:
        chosen = (self.files_in(upload) for upload in uploads if _is_zip(upload) == zips)
        return {name: data for files in chosen for name, data in files.items()}

    def files_in(self, upload: Upload) -> Files:
        with self._archive.open(upload.entry) as file:
            data = file.read(self._bytes_left + 1)
        self._spend(len(data), 1)
        if not data.startswith((b"PK\3\4", b"PK\5\6")) and not _is_zip(upload):
            return {upload.name: data}
        inside = read_zip(io.BytesIO(data), upload.name)
        self._spend(sum(map(len, inside.values())), len(inside) - 1 if inside else 0)
        return {f"{upload.name}/{name}": content for name, content in inside.items()}

    def _spend(self, size: int, count: int) -> None:
        self._bytes_left -= size
        self._files_left -= count
        if self._bytes_left < 0:
            refuse(f"The submission comes to more than the {MAX_BYTES >> 20} MiB allowed.")
        if self._files_left < 0:
            refuse(f"The submission holds more than {MAX_FILES} source files.")


def _unfit_uploads(uploads: dict[str, Files], wanted: Wanted) -> dict[str, str]:
    """Canvas keeps each upload apart, so another exercise's answer may well be the newest."""
    texts = {}
    for name, files in uploads.items() if len(uploads) > 1 else ():
        with contextlib.suppress(Fault):
            found = submission_of(files, name, wanted)
            texts[name] = found.files[found.main]
    return unfit_answers(texts, (), wanted) if texts else {}


def _latest(archive: Archive, uploads: list[Files]) -> Files:
    """Merge Canvas's uploads, given oldest first, keeping only the newest answer.

    Other files go in under both their original and their Canvas name, so that imports find them.
    """
    defined = [set[str]().union(*map(archive.answers_in, files.values())) for files in uploads]
    answers = [files for files, names in zip(uploads, defined, strict=True) if names]
    newest = {
        name: files
        for files, names in zip(uploads, defined, strict=True)
        if names and not _is_imported(files, answers)
        for name in names
    }
    latest: Files = {}
    for files, names in zip(uploads, defined, strict=True):
        is_candidate = bool(names) and not _is_imported(files, answers)
        if is_candidate and any(newest[name] is not files for name in names):
            continue
        latest |= files
        if len(files) == 1 and not is_candidate:
            latest |= {original_name(name): data for name, data in files.items()}
    return latest


def _is_imported(files: Files, answers: list[Files]) -> bool:
    return any(
        imports(data.decode(errors="replace"), original_name(name))
        for name in files
        if len(PurePosixPath(name).parts) == 1
        for other in answers
        if other is not files
        for data in other.values()
    )
