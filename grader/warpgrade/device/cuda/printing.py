"""What kernels print. The driver writes it to this process's stdout when a launch ends."""

import contextlib
import ctypes
import io
import os
import tempfile
from collections.abc import Iterator

MAX_PRINTED_BYTES = 2**20


@contextlib.contextmanager
def capture_printing(wanted: bool) -> Iterator[io.StringIO]:
    """Capture what kernels print, which the driver writes to stdout when a launch ends.

    The text is available once the `with` block has ended.
    """
    printed = io.StringIO()
    if not wanted:
        yield printed
        return
    flush = ctypes.CDLL(None).fflush
    with tempfile.TemporaryFile() as file:
        flush(None)
        stdout = os.dup(1)
        os.dup2(file.fileno(), 1)
        try:
            yield printed
        finally:
            flush(None)
            os.dup2(stdout, 1)
            os.close(stdout)
        file.seek(0)
        printed.write(file.read(MAX_PRINTED_BYTES).decode(errors="replace"))
