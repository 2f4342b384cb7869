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
from dataclasses import dataclass

from warpgrade.sandbox.confine import libc

# System call numbers, as `name:x86-64:aarch64`. A blank means that the machine lacks the call.
_ALLOWED_CALLS = """
read:0:63 write:1:64 readv:19:65 writev:20:66 pread64:17:67 pwrite64:18:68 preadv:295:69
pwritev:296:70 close:3:57 close_range:436:436 lseek:8:62 dup:32:23 dup2:33: dup3:292:24 pipe:22:
pipe2:293:59 sendfile:40:71 stat:4: fstat:5:80 lstat:6: newfstatat:262:79 statx:332:291
statfs:137:43 fstatfs:138:44 access:21: faccessat:269:48 faccessat2:439:439 readlink:89:
readlinkat:267:78 getdents:78: getdents64:217:61 getcwd:79:17 chdir:80:49 fchdir:81:50 mkdir:83:
mkdirat:258:34 rmdir:84: unlink:87: unlinkat:263:35 rename:82: renameat:264:38 renameat2:316:276
link:86: linkat:265:37 symlink:88: symlinkat:266:36 ftruncate:77:46 fsync:74:82 fdatasync:75:83
flock:73:32 fadvise64:221:223 umask:95:166 brk:12:214 munmap:11:215 mremap:25:216 mprotect:10:226
madvise:28:233 msync:26:227 mincore:27:232 mlock:149:228 munlock:150:229 membarrier:324:283
get_mempolicy:239:236 set_mempolicy:238:237 mbind:237:235 poll:7: ppoll:271:73 select:23:
pselect6:270:72 epoll_create1:291:20 epoll_ctl:233:21 epoll_wait:232: epoll_pwait:281:22
eventfd2:290:19 sendto:44:206 recvfrom:45:207 sendmsg:46:211 recvmsg:47:212 shutdown:48:210
getsockname:51:204 getpeername:52:205 getsockopt:55:209 futex:202:98 set_robust_list:273:99
set_tid_address:218:96 rseq:334:293 arch_prctl:158: sched_yield:24:124 sched_getaffinity:204:123
sched_getparam:143:121 sched_getscheduler:145:120 sched_get_priority_max:146:125
sched_get_priority_min:147:126 getcpu:309:168 fork:57: vfork:58: execve:59:221 exit:60:93
exit_group:231:94 wait4:61:260 waitid:247:95 rt_sigaction:13:134 rt_sigprocmask:14:135
rt_sigreturn:15:139 rt_sigpending:127:136 rt_sigsuspend:130:133 rt_sigtimedwait:128:137
sigaltstack:131:132 restart_syscall:219:128 pause:34: alarm:37: getitimer:36:102 setitimer:38:103
nanosleep:35:101 clock_nanosleep:230:115 clock_gettime:228:113 clock_getres:229:114
gettimeofday:96:169 time:201: times:100:153 getpid:39:172 getppid:110:173 gettid:186:178
getpgrp:111: getuid:102:174 geteuid:107:175 getgid:104:176 getegid:108:177 getresuid:118:148
getresgid:120:150 getgroups:115:158 getrlimit:97:163 setrlimit:160:164 getrusage:98:165
getpriority:140:141 uname:63:160 sysinfo:99:179 getrandom:318:278
"""

_FILTERED_CALLS = """
mmap:9:222 clone:56:220 kill:62:129 tgkill:234:131 prlimit64:302:261 sched_setaffinity:203:122
open:2: openat:257:56 fcntl:72:25 ioctl:16:29 prctl:157:167 socket:41:198 socketpair:53:199
connect:42:203 bind:49:200 listen:50:201 accept4:288:242 setsockopt:54:208 setsid:112:157
setpgid:109:154 chmod:90: fchmod:91:52 fchmodat:268:53 fchmodat2:452:452 utimensat:280:88
listxattr:194:11 llistxattr:195:12 memfd_create:319:279 move_pages:279:239 mknod:133: mknodat:259:33
"""


@dataclass(frozen=True)
class Architecture:
    audit_number: int
    allowed: dict[str, int]
    """Calls that affect only the process itself, or files that Landlock or the mounts guard."""
    filtered: dict[str, int]
    """Calls that are filtered by `_rules` or `_gpu_rules`."""


_MACHINES = {"x86_64": (0xC000003E, 1), "aarch64": (0xC00000B7, 2)}


def architecture(machine: str | None = None) -> Architecture:
    machine = machine or os.uname().machine
    if machine not in _MACHINES:
        raise OSError(f"system calls can be filtered on x86-64 and aarch64, but not on {machine}")
    audit_number, column = _MACHINES[machine]
    return Architecture(
        audit_number, _numbers(_ALLOWED_CALLS, column), _numbers(_FILTERED_CALLS, column)
    )


def _numbers(table: str, column: int) -> dict[str, int]:
    rows = (entry.split(":") for entry in table.split())
    return {row[0]: int(row[column]) for row in rows if row[column]}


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
    """Branch on an argument's low 32 bits, which is all that the kernel reads of these ones."""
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
    for number in machine.allowed.values():
        program += _branch(number, _ALLOW)
    for name, rule in rules.items():
        if name in machine.filtered:
            program += _branch(machine.filtered[name], rule)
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
