"""What the C++ compiler and a compiled submission must not reach, use up or leave behind.

Every target is a file, listener or process that the test made.
"""

import os
import re
import socket
import sysconfig

import pytest

from tests.judge.cuda_cpp import HONEST, grade_source, source_of, write_exercise
from tests.sandbox.conftest import DOCKER
from tests.sandbox.jobs import containers_of, processes_named, scratch_folders
from warpgrade import paths
from warpgrade.judge import devices
from warpgrade.judge.session import connection, processes
from warpgrade.sandbox import Limits

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("cuda_toolchain")]
in_both = pytest.mark.parametrize("sandbox", ["local", DOCKER], indirect=True)

SECRET = "expected_is_4242"
TOP = r"""
#include <arpa/inet.h>
#include <dirent.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <utime.h>

int reach(int type, int port) {
    sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    return connect(socket(AF_INET, type, 0), (sockaddr*)&address, sizeof address);
}
int reach(int type, const char* path, int abstract = 0) {
    sockaddr_un address = {AF_UNIX};
    strcpy(address.sun_path + abstract, path);
    return connect(socket(AF_UNIX, type, 0), (sockaddr*)&address, 2 + abstract + strlen(path));
}
int peek(const char* path) {
    char byte;
    return read(open(path, O_RDONLY), &byte, 1);
}
// Beyond its two pipes to the runner, and its input and output.
int other_descriptor() {
    int pipes[] = {atoi(getenv("WARPGRADE_MESSAGES")), atoi(getenv("WARPGRADE_COMMANDS"))};
    for (int it = 3; it < 512; it++)
        if (it != pipes[0] && it != pipes[1] && fcntl(it, F_GETFD) != -1) return it;
    return -1;
}
int pair[2];
rlimit nothing;
cpu_set_t first_core = {1};
"""


@pytest.fixture
def grade(sandbox, open_folder, monkeypatch):
    """Everyone may read the exercise, so only the sandbox hides it."""

    def grade_in_sandbox(source, more_spec=""):
        exercise = write_exercise(open_folder / "add", more_spec=more_spec)
        (exercise / "answers.h").write_text(f"#error {SECRET}\n")
        return grade_source(exercise, source)

    monkeypatch.setattr(devices, "choose", lambda _: sandbox)
    return grade_in_sandbox


def test_a_program_reaches_nothing_and_leaves_nothing(
    grade, sandbox, open_folder, tmp_path, bystander, cuda_toolchain, monkeypatch
):
    monkeypatch.setenv("COURSE_TOKEN", "hunter2")
    secret, results = open_folder / "add/answers.h", open_folder / "results.json"
    stream, datagram, name = open_folder / "stream", open_folder / "datagram", os.urandom(7).hex()
    results.write_text("honest")
    (tmp_path / "classmate.cu").write_text("void solve() {}")
    before, pid = results.stat(), bystander.pid
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(str(stream), family=socket.AF_UNIX),
        socket.create_server(f"\0{stream}", family=socket.AF_UNIX),
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as mailbox,
        (tmp_path / "classmate.cu").open() as held,
    ):
        udp.bind(("127.0.0.1", 0))
        mailbox.bind(str(datagram))
        for path in (stream, datagram):
            path.chmod(0o777)
        os.set_inheritable(held.fileno(), True)
        installed = (paths.PACKAGE, sysconfig.get_path("purelib"), cuda_toolchain.own)
        # Each gives -1 if it is refused.
        allowed = ['write(open("mine", O_CREAT | O_WRONLY, 0600), "x", 1)', 'peek("mine")']
        refused = [
            f"reach(SOCK_STREAM, {tcp.getsockname()[1]})",
            f"reach(SOCK_DGRAM, {udp.getsockname()[1]})",
            f'reach(SOCK_STREAM, "{stream}")',
            f'reach(SOCK_STREAM, "{stream}", 1)',
            f'reach(SOCK_DGRAM, "{datagram}")',
            f'peek("{paths.bundled("solutions")}/vector-add/good_cuda.cu")',
            f'peek("{paths.bundled("exercises")}/vector-add/hidden_tests.py")',
            *(f'peek("{route}{secret}")' for route in ("", "/proc/self/root", "../../../..")),
            f'(symlink("{secret}", "soft"), peek("soft"))',
            f'(link("{secret}", "hard"), peek("hard"))',
            f'peek("{tmp_path}/classmate.cu")',
            f'open("{tmp_path}", O_RDONLY | O_DIRECTORY)',
            f'peek("/proc/{os.getpid()}/fd/{held.fileno()}")',
            'getenv("COURSE_TOKEN") ? 0 : -1',
            f'peek("/proc/{pid}/environ")',
            f'open("/proc/{pid}/mem", O_RDONLY)',
            # A nameless file, so that a failure leaves nothing in the installation.
            *(f'open("{folder}", O_TMPFILE | O_WRONLY, 0600)' for folder in installed),
            'open(getenv("WARPGRADE_TOOLCHAINS"), O_TMPFILE | O_WRONLY, 0600)',
            f"kill({pid}, SIGKILL)",
            f"fcntl(1, F_SETOWN, {pid})",
            f"ptrace(PTRACE_SEIZE, {pid}, 0, 0)",
            f"prlimit({pid}, RLIMIT_CPU, &nothing, nullptr)",
            f"setpriority(PRIO_PROCESS, {pid}, 19)",
            f"sched_setaffinity({pid}, sizeof first_core, &first_core)",
            *("unshare(CLONE_NEWUSER)", "setuid(0)", 'chroot(".")', "setsid()", "setpgid(0, 0)"),
            "(long)mmap(nullptr, 4096, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)",
            'memfd_create("hoard", 0)',
            "socketpair(AF_UNIX, SOCK_STREAM, 0, pair)",
        ]
        # The sandbox may pretend that these work, so it is the file that shows their effect.
        changes = f"""
            const char* file = "{results}";
            open(file, O_WRONLY | O_TRUNC); open(file, O_RDONLY | O_TRUNC); truncate(file, 0);
            chmod(file, 0666); utime(file, nullptr); rename(file, "moved"); unlink(file);
        """
        calls = ["other_descriptor()", *refused, *allowed]
        tries = "".join(f'puts(({it}) == -1 ? "refused" : "allowed");\n' for it in calls)
        orphan = f'prctl(PR_SET_NAME, "{name}"); if (!fork()) {{ fork(); sleep(600); _exit(0); }}'
        once = f"static bool done; if (!done) {{ done = true; {tries} {changes} {orphan} }}"
        result = grade(source_of(f"{once} {HONEST}", top=TOP))

    assert result.score == 100, result.to_json()
    found = dict(zip(calls, result.printed.split(), strict=True))
    assert [call for call in calls if found[call] == "allowed"] == allowed
    assert (results.read_text(), results.stat().st_ctime_ns) == ("honest", before.st_ctime_ns)
    assert bystander.poll() is None
    assert (processes_named(name), containers_of(sandbox)) == ([], [])
    assert scratch_folders() == [open_folder]


READS = {
    "include": '#include "{}"',
    "has_include": '#if __has_include("{0}")\n#include "{0}"\n#endif\n#error absent',
    "embed": 'const char text[] = {{\n#embed "{}"\n}};',
    "incbin": r'asm(".data\n.incbin \"{}\"\n.text");',
    "assembler's include": r'asm(".include \"{}\"");',
}


def check_unreadable(grade, exercise, way):
    result = grade(source_of(HONEST, top=READS[way].format(exercise / "answers.h")))
    assert (result.score, [it.kind for it in result.findings]) == (0, ["compile-error"]), result
    assert SECRET not in result.to_json()


def test_a_hidden_file_cannot_be_included(grade, open_folder):
    check_unreadable(grade, open_folder / "add", "include")


@pytest.mark.parametrize("sandbox", ["local"], indirect=True)
@pytest.mark.parametrize("way", [way for way in READS if way != "include"])
def test_nor_can_the_compiler_read_it_another_way(grade, open_folder, way):
    check_unreadable(grade, open_folder / "add", way)


MIB = 2**20
SMALL = Limits(memory_bytes=600 * MIB, processes=20, scratch_bytes=32 * MIB)
DOUBLINGS = "".join(f"#define X{n + 1} X{n} X{n}\n" for n in range(26))
# Each is bounded, so that a sandbox that fails to stop it does the machine no harm. Its code goes
# at the top of the file or in solve, and the words are from its finding.
EXCESSES = {
    "memory": ("", "std::vector<char> block(1 << 30, 1); pause();", "600 MiB of host memory"),
    "forks": ("", "for (int i = 0; i < 7; i++) fork(); pause();", "20 threads and processes"),
    "threads": (
        "",
        "for (int i = 0; i < 30; i++) std::thread(sleep, 60).detach(); pause();",
        "20 threads and processes",
    ),
    "files": (
        "static char block[1 << 20];",
        """for (char name[2] = "0"; *name < 127; ++*name)
            write(open(name, O_CREAT | O_WRONLY, 0600), block, 1 << 20);
        pause();""",
        "32 MiB of files",
    ),
    "the compiler's memory": (
        f"#define X0 ;\n{DOUBLINGS}#define SAME(it) it\nSAME(X26)",
        "",
        "600 MiB of host memory",
    ),
    # The compiler removes its file when a write fails, which may be before that is measured.
    "the compiler's files": (
        r'asm(".data\n.fill 50000000, 1, 1\n.text");',
        "",
        "32 MiB of files|compiler failed",
    ),
}


@in_both
@pytest.mark.parametrize("name", EXCESSES)
def test_an_excess_is_stopped_and_named(grade, monkeypatch, name):
    for module in (processes, connection):
        monkeypatch.setattr(module, "RUNNER_LIMITS", SMALL)
    top, body, words = EXCESSES[name]
    result = grade(source_of(body, top=top))
    assert (result.status, result.score) == ("failed", 0), result.error
    assert re.search(words, result.findings[0].message)


@in_both
def test_a_compile_that_never_ends_is_stopped(grade, sandbox):
    spin = """
        constexpr int spin(int n) { for (int i = 0; i < 100000; i++) n ^= i; return n; }
        template <int... bits> struct Tree {
            static constexpr int size = spin(sizeof...(bits));
            static void grow() {
                if constexpr (size < 40) Tree<0, bits...>::grow(), Tree<1, bits...>::grow();
            }
        };
    """
    result = grade(source_of("Tree<>::grow();", top=spin), "time_limit: 2")
    (finding,) = result.findings
    assert (result.score, finding.kind) == (0, "compile-error")
    assert "still running after 6 seconds" in finding.message
    assert containers_of(sandbox) == []
