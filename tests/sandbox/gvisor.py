"""Command prefixes for a host like gVisor: root, with no Landlock, namespaces or subreaper.

    subprocess.run([*under_gvisor(venv), venv / "bin/python", "-m", "warpgrade", ...])

As a script, this file refuses those three to the command in its arguments, and runs it.
"""

import ctypes
import errno
import os
import shlex
import shutil
import struct
import sys
from pathlib import Path

# The numbers of prctl, unshare and clone.
_CALLS = {"x86_64": (157, 272, 56), "aarch64": (167, 97, 220)}
_CLONE3, _LANDLOCK_CREATE_RULESET = 435, 444
_NEW_MOUNTS_OR_USERS = 0x10020000
_PR_SET_SECCOMP, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 22, 36, 38
_MODE_FILTER = 2
_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER, _FIRST_ARGUMENT = 0, 16


def without_kernel_features():
    """A prefix for this kernel, at full speed. A grading under it chmods the checkout's course."""
    _require(os.geteuid() == 0, "needs root")
    return [sys.executable, "-I", __file__]


def under_gvisor(*installations):
    """In real gVisor, with no network, and without those features whatever its version offers.

    The command sees this machine's files, environment and working folder, but what it writes is
    lost: take its output through a pipe. This Python, and each of `installations`, is opened to
    every user there, as if it were under /opt.
    """
    _require(shutil.which("runsc"), "needs gVisor's runsc")
    folders = [Path(each).resolve() for each in (sys.prefix, sys.base_prefix, *installations)]
    above = {each for folder in folders for each in (folder, *folder.parents)}
    closed = [str(each) for each in above if not each.stat().st_mode & 0o001]
    opening = f"chmod o+rx {shlex.join(closed)} && " if closed else ""
    # The shell stays as process 1, and reaps orphans as a host's init does.
    shell = ["/bin/sh", "-c", f'{opening}"$@"; exit', "sh"]
    return ["runsc", "--network=none", "do", *shell, *without_kernel_features()]


def _require(condition, reason):
    from tests.machine import lacking  # Not at the top: the script runs without the tests.

    if not condition:
        lacking(reason)


def _instruction(code, value, skip_if_false=0):
    return struct.pack("HBBI", code, 0, skip_if_false, value)


def _refuse(call, number, test=None, argument=0):
    """Fail the call with that error: always, or if its first argument passes the test."""
    refusal = [_instruction(_RETURN, 0x50000 | number)]
    if test:
        refusal = [_instruction(_LOAD, _FIRST_ARGUMENT), _instruction(test, argument, 1), *refusal]
    return [_instruction(_LOAD, _NUMBER), _instruction(_IF_EQUAL, call, len(refusal)), *refusal]


def _withhold_features():
    prctl, unshare, clone = _CALLS[os.uname().machine]
    program = [
        *_refuse(_LANDLOCK_CREATE_RULESET, errno.ENOSYS),
        *_refuse(_CLONE3, errno.ENOSYS),
        *_refuse(clone, errno.EPERM, _IF_ANY_BIT, _NEW_MOUNTS_OR_USERS),
        *_refuse(unshare, errno.EPERM, _IF_ANY_BIT, _NEW_MOUNTS_OR_USERS),
        *_refuse(prctl, errno.EINVAL, _IF_EQUAL, _PR_SET_CHILD_SUBREAPER),
        _instruction(_RETURN, 0x7FFF0000),
    ]
    code = ctypes.create_string_buffer(b"".join(program))
    described = struct.pack("HP", len(program), ctypes.addressof(code))
    libc = ctypes.CDLL(None, use_errno=True)
    libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_long, (1, 0, 0, 0)))
    if libc.prctl(_PR_SET_SECCOMP, ctypes.c_long(_MODE_FILTER), described):
        raise OSError(ctypes.get_errno(), "the filter was refused")


if __name__ == "__main__":
    _withhold_features()
    os.execvp(sys.argv[1], sys.argv[1:])
