"""Finding and removing what a job leaves: its processes and its scratch folder."""

import contextlib
import os
import signal
import time
from pathlib import Path

KILLING_SECONDS = 20.0
_STATE, _THREADS = 0, 17  # Among `stat_fields`.


def read_proc(file: str) -> bytes:
    """Nothing, once the process has gone. Much quicker than `Path.read_bytes`."""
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
    """Those after the process's name, which the job chooses and which may hold anything."""
    return read_proc(f"{folder}/stat").rpartition(b")")[2].split()


def session_members(session: int) -> list[int]:
    """The processes in a supervisor's session, itself aside. A confined job cannot leave it."""
    members = []
    for name in os.listdir("/proc"):  # noqa: PTH208 (this runs many times a second)
        try:
            if name.isdigit() and os.getsid(pid := int(name)) == session and pid != session:
                members.append(pid)
        except OSError:
            continue
    return members


def kill_session(session: int) -> None:
    """Returns once its members are dead, so that none writes to scratch while that is removed."""
    deadline = time.monotonic() + KILLING_SECONDS
    while time.monotonic() < deadline:
        # By group, since no fork can outrun a signal to its group.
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
    """A process whose first thread has exited shows as a zombie while its others run on."""
    fields = stat_fields(f"/proc/{pid}")
    return bool(fields) and (fields[_STATE] not in b"ZX" or int(fields[_THREADS]) > 1)


def remove_folder(folder: str) -> None:
    """Even one with closed folders in it. Each is first moved to the top, so no path grows long."""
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
