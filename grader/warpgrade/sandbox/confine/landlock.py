"""Restricts file access with Landlock, which needs no privileges."""

import contextlib
import os
import stat
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

from warpgrade.sandbox.confine import libc
from warpgrade.sandbox.messages import Access

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER = 1, 2, 4, 8
_MAKE_DEVICES = 1 << 6 | 1 << 11
_TRUNCATE, _DEVICE_IOCTL = 1 << 14, 1 << 15
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _DEVICE_IOCTL
_READ = _EXECUTE | _READ_FILE | _READ_FOLDER
_USE_DEVICE = _READ_FOLDER | _FILE_RIGHTS & ~_EXECUTE

# The number of file rights in each version. The seccomp filter covers what old versions lack.
_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}
_NEWEST_RIGHTS = 16
_SCOPED_VERSION, _SCOPE_SOCKETS_AND_SIGNALS = 6, 3


def version() -> int:
    """The Landlock ABI version, or 0 if the kernel lacks it or a container blocks it."""
    try:
        return libc.call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0


def restrict_files(access: Access, scratch: str) -> None:
    abi = version()
    handled = (1 << _RIGHTS_BY_VERSION.get(abi, _NEWEST_RIGHTS)) - 1
    scopes = _SCOPE_SOCKETS_AND_SIGNALS if abi >= _SCOPED_VERSION else 0
    attributes = struct.pack("QQQ", handled, 0, scopes)
    ruleset = libc.call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for readable in access.readable:
        for path, rights in _around_hidden(os.path.realpath(readable), access.hidden):
            _allow(ruleset, path, rights)
    for folder in access.listable:
        _allow(ruleset, folder, _READ_FOLDER)
    for device in access.devices:
        _allow(ruleset, device, _USE_DEVICE & handled)
    _allow(ruleset, scratch, handled & ~_MAKE_DEVICES)
    libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)
    libc.call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _around_hidden(path: str, hidden: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Yield the rules that allow `path`, except for the hidden paths in it.

    Landlock can only allow, so a folder that holds a hidden path is allowed entry by entry.
    """
    if path in hidden:
        return
    if not any(secret.startswith(path + "/") for secret in hidden):
        yield path, _READ
        return
    yield path, _READ_FOLDER
    with os.scandir(path) as entries:
        for entry in entries:
            if not entry.is_symlink():
                yield from _around_hidden(entry.path, hidden)


def _allow(ruleset: int, path: str, rights: int) -> None:
    with contextlib.suppress(FileNotFoundError, PermissionError):
        descriptor = os.open(path, os.O_PATH | os.O_CLOEXEC)
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            rights &= _FILE_RIGHTS
        rule = struct.pack("=Qi", rights, descriptor)
        libc.call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
        # Keep /proc entries open. Once closed, they get a new inode that no rule covers.
        if not Path(path).is_relative_to("/proc"):
            os.close(descriptor)
