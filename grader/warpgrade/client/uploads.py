"""A submission as the body of a request."""

import io
import re
import secrets
import zipfile
from collections.abc import Mapping
from pathlib import Path

from warpgrade.errors import UsageError
from warpgrade.findings import Fault
from warpgrade.submission.containers import read_files


def packed(path: Path) -> tuple[str, bytes]:
    """A name and bytes: a file as it is, or a folder's source files in a zip."""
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
            # With no dates, the same folder is the same bytes, as an idempotency key needs.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return f"{path.resolve().name}.zip", saved.getvalue()


def form_of(fields: Mapping[str, str], filename: str, content: bytes) -> tuple[str, bytes]:
    """The content type and the body."""
    boundary = secrets.token_hex(16)
    quoted = re.sub(r'["\\\r\n]', "_", filename)
    parts = [(f'name="{name}"', value.encode(errors="replace")) for name, value in fields.items()]
    parts.append((f'name="file"; filename="{quoted}"', content))
    body = b"".join(
        f"--{boundary}\r\nContent-Disposition: form-data; {label}\r\n\r\n".encode(errors="replace")
        + value
        + b"\r\n"
        for label, value in parts
    )
    return f"multipart/form-data; boundary={boundary}", body + f"--{boundary}--\r\n".encode()
