"""Confinement by user id and file modes: under root, each job runs as a separate user."""

import contextlib
import os
import stat
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

from warpgrade.sandbox.confine import libc
from warpgrade.sandbox.plan import Access

_CAPABILITIES_VERSION = 0x20080522
_DAC_OVERRIDE, _DAC_READ_SEARCH = 1, 2
_KEEP_CAPABILITIES_ACROSS_SETUID = 4
_AMBIENT_RAISE = 2

# No account uses these ids. The first range is above all common ones; systemd reserves the other.
_SPARE_USERS = (range(0x70000000, 0x7FFE0000), range(61184, 65520))
_BARRED_GROUPS = (0x7FFE0000, 61183)  # Just outside those ranges.
_SHARED_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm", "/run/lock")


def spare_user() -> int | None:
    """Pick an unused user id for one job, or return None if this process cannot change user."""
    if os.geteuid() != 0 or _own_capabilities() & 0xE3 != 0xE3:  # CHOWN DAC KILL SETGID SETUID
        return None
    for spare in _SPARE_USERS:
        user = spare[int.from_bytes(os.urandom(4)) % len(spare)]
        if _is_mapped(user, "uid_map") and _is_mapped(user, "gid_map"):
            return user
    return None


def become(user: int | None, groups: Sequence[int], keep_reading: bool) -> None:
    """Change to `user`, unless it is None, and give up every capability.

    With `keep_reading` the new user can still read root's files, such as a Python under /root.
    That is safe only where Landlock decides what can be opened.
    """
    kept = None
    if user is not None:
        if keep_reading:
            with contextlib.suppress(PermissionError):
                libc.prctl(libc.PR_SET_SECUREBITS, _KEEP_CAPABILITIES_ACROSS_SETUID)
                can_search = _own_capabilities() >> _DAC_READ_SEARCH & 1
                kept = _DAC_READ_SEARCH if can_search else _DAC_OVERRIDE
        os.setgroups([group for group in groups if _is_mapped(group, "gid_map")])
        os.setresgid(user, user, user)
        os.setresuid(user, user, user)
        libc.prctl(libc.PR_SET_DUMPABLE, 1)  # Or its own /proc entries would be root's.
    mask = 0 if kept is None else 1 << kept
    header = struct.pack("Ii", _CAPABILITIES_VERSION, 0)
    libc.call("capset", header, struct.pack("6I", mask, mask, mask, 0, 0, 0))
    if kept is not None:
        libc.prctl(libc.PR_CAP_AMBIENT, _AMBIENT_RAISE, kept)


@contextlib.contextmanager
def looking_into(pid: int) -> Iterator[None]:
    """Act as a process's user, to read its /proc files. Root in a container lacks the right to."""
    owner = Path(f"/proc/{pid}").stat()
    if os.geteuid() != 0 or owner.st_uid == 0:
        yield
        return
    with contextlib.suppress(OSError):
        libc.prctl(libc.PR_SET_SECUREBITS, _KEEP_CAPABILITIES_ACROSS_SETUID)
    try:
        user, group, change = 0, libc.call("setfsgid", owner.st_gid), _change_file_ids
    except OSError:  # gVisor has no file system ids, and checks the real ids.
        user, group, change = os.getuid(), os.getgid(), _change_real_ids
    try:
        change(owner.st_uid, owner.st_gid)
        yield
    finally:
        change(user, group)


def _change_file_ids(user: int, group: int) -> None:
    libc.call("setfsuid", user)
    libc.call("setfsgid", group)


def _change_real_ids(user: int, group: int) -> None:
    os.setresuid(user, -1, -1)
    os.setresgid(group, -1, -1)


def proc_shows_others() -> bool:
    """Whether anyone can read any process's environment and files, as in gVisor before 2025-12."""
    return bool(Path("/proc/self/environ").stat().st_mode & stat.S_IROTH)


def group_barred_from_proc() -> int:
    """Deny /proc to a group that no account has, and return that group. Others keep access."""
    try:
        group = next(each for each in _BARRED_GROUPS if _is_mapped(each, "gid_map"))
        os.chown("/proc", -1, group)
        Path("/proc").chmod(0o505)
    except (OSError, StopIteration) as error:
        raise OSError(
            f"/proc shows other processes' secrets and cannot be closed: {error}"
        ) from error
    return group


def is_open_to_others(path: Path) -> bool:
    """Whether a user outside the path's owner and group can reach it and read it."""
    real = path.resolve()
    return _can_be_reached(real) and bool(real.stat().st_mode & stat.S_IROTH)


def _can_be_reached(path: Path) -> bool:
    return all(folder.stat().st_mode & stat.S_IXOTH for folder in path.parents)


def close_to_others(access: Access) -> None:
    """Hide the hidden paths by their modes, for when a separate user is the only mechanism."""
    for path in map(Path, access.hidden):
        with contextlib.suppress(FileNotFoundError):
            mode = path.stat().st_mode
            if mode & stat.S_ISVTX or any(Path(f).is_relative_to(path) for f in access.readable):
                raise OSError(f"{path} is in use by others and cannot be hidden: use a subfolder")
            if mode & stat.S_IRWXO and _can_be_reached(path):
                path.chmod(stat.S_IMODE(mode) & ~stat.S_IRWXO)


def shared_files_of(user: int) -> list[str]:
    """List the files that a user has left in world-writable folders."""
    found = []
    for folder in _SHARED_FOLDERS:
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                with contextlib.suppress(OSError):
                    if entry.stat(follow_symlinks=False).st_uid == user:
                        found.append(entry.path)
    return found


def _own_capabilities() -> int:
    status = Path("/proc/self/status").read_text()
    return int(status.partition("CapEff:")[2].split()[0], 16)


def _is_mapped(number: int, table: str) -> bool:
    try:
        rows = [line.split() for line in Path("/proc/self", table).read_text().splitlines()]
    except FileNotFoundError:  # A kernel with no user namespaces.
        return True
    return any(0 <= number - int(first) < int(count) for first, _, count in rows)
