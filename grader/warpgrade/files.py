"""Writing, locking and decoding files."""

import contextlib
import fcntl
import math
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

ENCODINGS = ("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252")
"""The encodings that editors save in. `utf_16` and `utf_32` start with a byte-order mark."""

_LOCK_POLL_SECONDS = 0.005


def write_atomically(
    path: Path, data: bytes, *, durable: bool = True, mode: int = 0o666, drafts: Path | None = None
) -> None:
    """Replace `path`, so that a reader sees either the old contents or the new.

    If `durable`, that also holds after a power cut. The data is first written to a draft, which a
    killed process leaves behind: in the folder `drafts`, or else beside `path`.
    """
    draft = (drafts or path.parent) / f".draft-{os.urandom(6).hex()}"
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def lock(path: Path, *, timeout: float | None = None, all_users: bool = False) -> Iterator[None]:
    """Hold an exclusive lock on the file `path`. The kernel frees it if this process dies.

    Raises `TimeoutError` after `timeout` seconds. `all_users` is for a lock that users share.
    """
    descriptor = _open_shared(path) if all_users else os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        deadline = time.monotonic() + (timeout or 0)
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if timeout is None else fcntl.LOCK_NB))
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise TimeoutError("another process keeps it locked") from None
                time.sleep(_LOCK_POLL_SECONDS)
        yield
    finally:
        os.close(descriptor)


def _open_shared(path: Path) -> int:
    # Linux refuses O_CREAT on another user's file in /tmp, even though the file exists.
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        descriptor = os.open(path, flags | os.O_CREAT | os.O_EXCL)
    except FileExistsError:
        return os.open(path, flags)
    os.fchmod(descriptor, 0o444)
    return descriptor


def decode_text(data: bytes) -> str:
    """The text of a file, with no byte-order mark and with `\\n` ending its lines."""
    text = data.decode(likely_encodings(data)[0], errors="replace")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def text_of(path: Path) -> str:
    return decode_text(path.read_bytes()) if path.is_file() else ""


def likely_encodings(data: bytes, encodings: Sequence[str] = ENCODINGS) -> list[str]:
    """The `encodings` that `data` could be in, likeliest first. Windows-1252 if none fits."""
    from charset_normalizer import from_bytes  # Slow to import, and sandboxed jobs never need it.

    # Code and tables are not prose, so no reading is rejected for looking messy. One long sample
    # keeps a few symbols from outweighing the rest of the file.
    matches = from_bytes(
        data,
        steps=1,
        chunk_size=2**16,
        threshold=math.inf,
        cp_isolation=list(encodings),
        preemptive_behaviour=False,
    )
    found = [match.encoding for match in matches]
    # The ranking can put mojibake above Hebrew or symbols, though valid UTF-8 is never chance.
    return ["utf_8"] if "utf_8" in found and b"\0" not in data else found or ["cp1252"]
