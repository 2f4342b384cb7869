"""A filter that lets through only the system calls that compiling and computing need."""

import ctypes
import errno
import fcntl
import mmap
import os
import socket
import stat
import struct
from collections.abc import Iterable

from warpgrade.sandbox.confine import libc
from warpgrade.sandbox.confine.syscalls import Architecture, architecture

Program = list[bytes]
"""Classic BPF instructions. Every path through them ends in a return."""

_LOAD, _AND, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x54, 0x15, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # Offsets in struct seccomp_data.
_WORD = 0xFFFFFFFF
_MODE_FILTER = 2

_CLONE_NAMESPACES_OR_PARENT = 0x7E028000
_F_SETOWN_EX = 15
_SOCKET_TYPE = 0xF
_FILE_TYPE = 0o170000
_SHARED_ANONYMOUS = mmap.MAP_SHARED | mmap.MAP_ANONYMOUS
# TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX
_PLAIN_IOCTLS = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)
# The second byte of a request names its family: terminals, sockets, and two of file systems.
_NON_GPU_IOCTL_FAMILIES = (0x5400, 0x8900, 0x6600, 0x5800)
# PR_GET_DUMPABLE, PR_SET_NAME, PR_GET_NAME, PR_CAPBSET_READ, PR_SET_VMA
_PLAIN_PRCTLS = (3, 15, 16, 23, 0x53564D41)


def _instruction(code: int, value: int, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, 0, skip_if_false, value & _WORD)


def _fail(number: int) -> Program:
    return [_instruction(_RETURN, 0x50000 | number)]


_ALLOW = [_instruction(_RETURN, 0x7FFF0000)]
_DENY = _fail(errno.EPERM)
_DO_NOTHING = _fail(0)


def _branch(value: int, then: Program) -> Program:
    return [_instruction(_JUMP_IF_EQUAL, value, len(then)), *then]


def _if(
    argument: int, values: Iterable[int], then: Program, otherwise: Program, mask: int = _WORD
) -> Program:
    """Branch on an argument's low 32 bits. The kernel reads no more of the arguments tested here.
    """
    program = [_instruction(_LOAD, _ARGUMENTS + 8 * argument), _instruction(_AND, mask)]
    for value in values:
        program += _branch(value, then)
    return program + otherwise


def _opening(flags: int) -> Program:
    # Before its third version, Landlock lets a file that is opened for reading be truncated.
    unwritable = (os.O_TRUNC | os.O_RDONLY, os.O_TRUNC | os.O_ACCMODE)
    return _if(flags, unwritable, _DENY, _ALLOW, os.O_TRUNC | os.O_ACCMODE)


def _rules(pid: int) -> dict[str, Program]:
    signalling = (fcntl.F_SETOWN, _F_SETOWN_EX, fcntl.F_SETLEASE, fcntl.F_NOTIFY)
    on_itself = _if(0, (0, pid), _ALLOW, _DENY)
    return {
        "clone": _if(0, [0], _ALLOW, _DENY, _CLONE_NAMESPACES_OR_PARENT),
        "kill": _if(0, (0, pid, -pid), _ALLOW, _DENY),
        "open": _opening(1),
        "openat": _opening(2),
        "fcntl": _if(1, (*signalling, fcntl.F_SETPIPE_SZ), _DENY, _ALLOW),
        "ioctl": _if(1, _PLAIN_IOCTLS, _ALLOW, _fail(errno.ENOTTY)),
        "prctl": _if(0, _PLAIN_PRCTLS, _ALLOW, _fail(errno.EINVAL)),
        # Shared pages and sockets' buffers can hold memory that no process is charged for.
        "mmap": _if(3, [_SHARED_ANONYMOUS], _DENY, _ALLOW, _SHARED_ANONYMOUS),
        **dict.fromkeys(("socket", "socketpair", "connect"), _DENY),
        **dict.fromkeys(("tgkill", "prlimit64", "sched_setaffinity"), on_itself),
        # Keep everything that a job starts in one process group, so that one signal ends it.
        **dict.fromkeys(("setsid", "setpgid"), _DENY),
        # Landlock does not guard modes and times. Fake success, or copying a file would fail.
        **dict.fromkeys(("chmod", "fchmod", "fchmodat", "fchmodat2", "utimensat"), _DO_NOTHING),
        **dict.fromkeys(("listxattr", "llistxattr"), _DO_NOTHING),
    }


def _gpu_rules(pid: int) -> dict[str, Program]:
    """Extra rules for NVIDIA's driver, which listens on a socket and looks for an MPS daemon."""
    # A datagram socket, even one of a pair, could send to any address.
    streams = _if(1, (socket.SOCK_STREAM, socket.SOCK_SEQPACKET), _ALLOW, _DENY, _SOCKET_TYPE)
    card_ioctls = _if(1, _NON_GPU_IOCTL_FAMILIES, _fail(errno.ENOTTY), _ALLOW, 0xFF00)
    return {
        "ioctl": _if(1, _PLAIN_IOCTLS, _ALLOW, card_ioctls),
        "connect": _fail(errno.ENOENT),
        **dict.fromkeys(("socket", "socketpair"), _if(0, [socket.AF_UNIX], streams, _DENY)),
        **dict.fromkeys(("mmap", "bind", "listen", "accept4", "setsockopt"), _ALLOW),
        "memfd_create": _ALLOW,
        "move_pages": _if(0, (0, pid), _ALLOW, _DENY),
        # Allow named pipes, but no devices.
        "mknod": _if(1, [stat.S_IFIFO], _ALLOW, _DENY, _FILE_TYPE),
        "mknodat": _if(2, [stat.S_IFIFO], _ALLOW, _DENY, _FILE_TYPE),
    }


def _filter(machine: Architecture, rules: dict[str, Program]) -> Program:
    program = [
        _instruction(_LOAD, _ARCHITECTURE),
        struct.pack("HBBI", _JUMP_IF_EQUAL, 1, 0, machine.audit_number),
        *_fail(errno.ENOSYS),
        _instruction(_LOAD, _NUMBER),
    ]
    for number in machine.harmless.values():
        program += _branch(number, _ALLOW)
    for name, rule in rules.items():
        if name in machine.ruled:
            program += _branch(machine.ruled[name], rule)
    # "Not implemented" makes the C library fall back on an older call, as from clone3 to clone.
    return program + _fail(errno.ENOSYS)


def restrict_system_calls(gpu: bool) -> None:
    pid = os.getpid()
    program = _filter(architecture(), _rules(pid) | (_gpu_rules(pid) if gpu else {}))
    code = ctypes.create_string_buffer(b"".join(program))
    libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)
    libc.prctl(
        libc.PR_SET_SECCOMP, _MODE_FILTER, struct.pack("HP", len(program), ctypes.addressof(code))
    )
