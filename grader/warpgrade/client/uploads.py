"""Pack a submission for upload."""

import io
import zipfile
from pathlib import Path

from warpgrade.errors import UsageError
from warpgrade.findings import Fault
from warpgrade.submission.containers import read_files


def packed(path: Path) -> tuple[str, bytes]:
    """The name and bytes to upload: a file as it is, or a zip of a folder's source files."""
    try:
        if not path.is_dir():
            return path.name, path.read_bytes()
        files = read_files(path)
    except OSError as error:
        raise UsageError(f"{error.filename or path}: {error.strerror or error}.") from error
    except Fault as fault:
        raise UsageError(fault.finding.message) from fault
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        for name, content in files.items():
            # No dates are stored, so a resent folder has the same bytes and matches its key.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return f"{path.resolve().name}.zip", saved.getvalue()
