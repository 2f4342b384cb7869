"""A mount namespace that holds only the files that a job may see, and a tmpfs for scratch."""

import os
import struct
from collections.abc import Iterable
from pathlib import Path

from warpgrade.sandbox.confine import libc
from warpgrade.sandbox.messages import Access

_NEW_MOUNTS, _NEW_USERS = 0x20000, 0x10000000
_READ_ONLY, _NO_SUID, _NO_DEVICES, _NO_EXECUTE = 1, 2, 4, 8
_REMOUNT, _BIND, _RECURSIVE, _PRIVATE = 0x20, 0x1000, 0x4000, 0x40000
_DETACH = 2
_MOUNT_SETATTR, _AT_CWD, _AT_RECURSIVE = 442, -100, 0x8000


def available() -> bool:
    """Try every step in a child process, since some kernels refuse only one of them."""
    child = os.fork()
    if child == 0:
        try:
            unshare()
            mount_scratch("/dev", size=4096, files=16)
            enter_view(Access(readable=(f"/proc/{os.getpid()}",)), "/dev")
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def unshare() -> None:
    user, group = os.geteuid(), os.getegid()
    libc.call("unshare", _NEW_MOUNTS | (_NEW_USERS if user else 0))
    if user:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    libc.call("mount", None, "/", None, _RECURSIVE | _PRIVATE, None)


def mount_scratch(folder: str, size: int, files: int) -> None:
    _mount_tmpfs(folder, f"size={size},nr_inodes={files},mode=700")


def unmount(folder: str) -> None:
    libc.call("umount2", folder, _DETACH)


def enter_view(access: Access, scratch: str) -> None:
    """Make a root of bind mounts, each at its path on the host, and move into it."""
    # Unshare again, so that the supervisor never has the host's files mounted under scratch.
    libc.call("unshare", _NEW_MOUNTS)
    real_scratch = os.open(scratch, os.O_PATH)
    root = scratch
    _mount_tmpfs(root, "size=1m,mode=755")
    os.umask(0o022)
    for path in _outermost(access.devices):
        _bind(path, _mount_point(root, path), writable=True)
    for path in _outermost(set(access.readable) - set(access.devices)):
        _bind(path, _mount_point(root, path), writable=False)
        _cover_hidden(root + path, os.path.realpath(path), access.hidden)
    _bind(f"/proc/self/fd/{real_scratch}", _mount_point(root, scratch), True, recursive=False)
    os.close(real_scratch)
    Path(root, "proc/self").symlink_to(str(os.getpid()))
    libc.call("mount", None, root, None, _REMOUNT | _BIND | _READ_ONLY | _NO_SUID, None)
    os.chroot(root)
    os.chdir("/")


def _outermost(paths: Iterable[str]) -> list[str]:
    """The paths that exist and their links' targets, without those that lie inside another."""
    existing = [path for path in paths if os.path.exists(path)]  # noqa: PTH110 (never raises)
    kept: list[str] = []
    for path in sorted({*existing, *map(os.path.realpath, existing)}):
        if not any(path.startswith(outer + "/") for outer in kept):
            kept.append(path)
    return kept


def _mount_point(root: str, path: str) -> str:
    point = Path(root + path)
    if Path(path).is_dir():
        point.mkdir(parents=True, exist_ok=True)
    elif not point.exists():
        point.parent.mkdir(parents=True, exist_ok=True)
        point.touch()
    return str(point)


def _cover_hidden(mounted: str, source: str, hidden: Iterable[str]) -> None:
    for secret in hidden:
        cover = mounted + secret.removeprefix(source)
        if not (secret + "/").startswith(source + "/") or not os.path.lexists(cover):
            continue
        if Path(cover).is_dir():
            _mount_tmpfs(cover, "size=4k,mode=555", _READ_ONLY)
        else:
            _bind("/dev/null", cover, writable=False)


def _mount_tmpfs(folder: str, options: str, flags: int = 0) -> None:
    libc.call("mount", "tmpfs", folder, "tmpfs", _NO_SUID | _NO_DEVICES | flags, options)


def _bind(source: str, target: str, writable: bool, recursive: bool = True) -> None:
    libc.call("mount", source, target, None, _BIND | _RECURSIVE * recursive, None)
    if writable:
        return
    change = struct.pack("QQQQ", _READ_ONLY, 0, 0, 0)
    try:
        libc.call("syscall", _MOUNT_SETATTR, _AT_CWD, target, _AT_RECURSIVE, change, len(change))
    except OSError:
        # Before Linux 5.12. A remount must repeat the flags that the mount came with.
        kept = os.statvfs(target).f_flag & (_NO_SUID | _NO_DEVICES | _NO_EXECUTE)
        libc.call("mount", None, target, None, _REMOUNT | _BIND | _READ_ONLY | kept, None)
