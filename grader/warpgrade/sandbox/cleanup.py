"""Finds and kills a job's processes, and removes its scratch folder."""

import contextlib
import os
import signal
import time
from pathlib import Path

KILL_SECONDS = 20.0
_STATE, _THREADS = 0, 17  # Indices into `stat_fields`.


def read_proc(file: str) -> bytes:
    """Read a file in /proc, or b"" if its process has gone. Much quicker than `Path.read_bytes`."""
    content = b""
    try:
        descriptor = os.open(file, os.O_RDONLY)
    except OSError:
        return content
    try:
        while chunk := os.read(descriptor, 2**14):
            content += chunk
    except OSError:
        return b""
    finally:
        os.close(descriptor)
    return content


def stat_fields(folder: str) -> list[bytes]:
    """The fields of a /proc `stat` file after the process's name, which may hold any character."""
    return read_proc(f"{folder}/stat").rpartition(b")")[2].split()


def session_members(session: int) -> list[int]:
    """List the other processes in a supervisor's session. A confined job cannot leave it."""
    members = []
    for name in os.listdir("/proc"):  # noqa: PTH208 (this runs many times a second)
        try:
            if name.isdigit() and os.getsid(pid := int(name)) == session and pid != session:
                members.append(pid)
        except OSError:
            continue
    return members


def kill_session(session: int) -> None:
    """Kill a session's members and wait, so that none writes to scratch while it is removed."""
    deadline = time.monotonic() + KILL_SECONDS
    while time.monotonic() < deadline:
        # Kill whole groups, since a process cannot escape a group's signal by forking.
        living = False
        for member in session_members(session):
            with contextlib.suppress(OSError):
                if (group := os.getpgid(member)) != session:
                    os.killpg(group, signal.SIGKILL)
                    living |= _is_alive(member)
        if not living:
            return
        time.sleep(0.002)


def _is_alive(pid: int) -> bool:
    """A zombie counts if it has other threads: they run on after the first thread has exited."""
    fields = stat_fields(f"/proc/{pid}")
    return bool(fields) and (fields[_STATE] not in b"ZX" or int(fields[_THREADS]) > 1)


def remove_folder(folder: str) -> None:
    """Remove a folder, even if its subfolders are unreadable or nested very deep.

    Each subfolder is first moved to the top, so that no path grows too long.
    """
    top = Path(folder)
    with contextlib.suppress(OSError):
        if top.is_symlink() or not top.is_dir():
            top.unlink()
            return
        waiting = _empty_into(top, top)
        while waiting:
            waiting += _empty_into(inner := waiting.pop(), top)
            inner.rmdir()
        top.rmdir()


def _empty_into(folder: Path, top: Path) -> list[Path]:
    moved = []
    for entry in list(folder.iterdir()):
        if not entry.is_symlink() and entry.is_dir():
            entry.chmod(0o700)
            moved.append(entry.rename(top / os.urandom(12).hex()))
        else:
            entry.unlink()
    return moved
