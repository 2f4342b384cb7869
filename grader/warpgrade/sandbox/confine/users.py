"""Confinement by user id and file modes: under root, each job runs as a separate user."""

import contextlib
import os
import stat
import struct
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from warpgrade import paths
from warpgrade.sandbox.confine import libc
from warpgrade.sandbox.messages import Access, SupervisorConfig

_CAPABILITIES_VERSION = 0x20080522
_DAC_OVERRIDE, _DAC_READ_SEARCH = 1, 2
_KEEP_CAPABILITIES_ACROSS_SETUID = 4
_AMBIENT_RAISE = 2

# No account uses these ids. The first range is above all common ones; systemd reserves the other.
_UNUSED_USER_IDS = (range(0x70000000, 0x7FFE0000), range(61184, 65520))
_BARRED_GROUPS = (0x7FFE0000, 61183)  # Just outside those ranges.
_SHARED_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm", "/run/lock")


def unused_user() -> int | None:
    """Pick an unused user id for one job, or return None if this process cannot change user."""
    if os.geteuid() != 0 or _own_capabilities() & 0xE3 != 0xE3:  # CHOWN DAC KILL SETGID SETUID
        return None
    for spare in _UNUSED_USER_IDS:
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
def acting_as_owner(pid: int) -> Iterator[None]:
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


def is_world_readable(path: Path) -> bool:
    """Whether a user outside the path's owner and group can reach it and read it."""
    real = path.resolve()
    return _can_be_reached(real) and bool(real.stat().st_mode & stat.S_IROTH)


def _can_be_reached(path: Path) -> bool:
    return all(folder.stat().st_mode & stat.S_IXOTH for folder in path.parents)


def hide_from_others(access: Access) -> None:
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


def copy_unreadable_folders(config: SupervisorConfig) -> tuple[Path, Path]:
    """Copy Warpgrade and its kernel cache if the job's user cannot read them, as under /root.

    Returns the two folders that the job should use. Opening up their parent folders instead would
    expose everything else in those.
    """
    package, kernels = paths.PACKAGE, paths.cache_folder("virtual")
    top = Path(config.copies)
    os.umask(0o022)
    if not is_world_readable(package / "__init__.py"):
        package = _copy(package, top / "code" / package.name, config.access.hidden)
    if str(kernels.resolve()) in config.access.readable and not is_world_readable(kernels):
        kernels = _copy(kernels.resolve(), top / "cache" / kernels.name, config.access.hidden)
    return package, kernels


def _copy(source: Path, target: Path, hidden: Collection[str]) -> Path:
    target.mkdir(parents=True)
    with os.scandir(source) as entries:
        for entry in entries:
            # Another grader may be replacing this entry.
            with contextlib.suppress(FileNotFoundError):
                if entry.path in hidden or entry.is_symlink():
                    continue
                if entry.is_dir():
                    _copy(Path(entry.path), target / entry.name, hidden)
                else:
                    _copy_file(entry.path, target / entry.name)
    return target


def _copy_file(source: str, target: Path) -> None:
    """Copy with few system calls, as gVisor's are slow. Keeps the mtime, which bytecode checks."""
    reading = os.open(source, os.O_RDONLY)
    try:
        status = os.fstat(reading)
        content = os.read(reading, status.st_size)
    finally:
        os.close(reading)
    writing = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644)
    try:
        while content:
            content = content[os.write(writing, content) :]
        os.utime(writing, ns=(status.st_atime_ns, status.st_mtime_ns))
    finally:
        os.close(writing)
