"""A container for each platform, with that platform's folders, user, command and limits."""

import contextlib
import json
import re
import shlex
import shutil
import subprocess
import uuid
import zipfile

from tests.export import contracts
from tests.export.contracts import Reading
from warpgrade.paths import toolchains_folder
from warpgrade.sandbox.docker.image import PYTHON, TOP

PATIENCE_SECONDS = 1200
# A kernel with neither Landlock (ENOSYS) nor namespaces.
OLD_KERNEL = {
    "defaultAction": "SCMP_ACT_ALLOW",
    "syscalls": [
        {"names": ["landlock_create_ruleset"], "action": "SCMP_ACT_ERRNO", "errnoRet": 38},
        {"names": ["unshare"], "action": "SCMP_ACT_ERRNO"},
    ],
}
HAS_LANDLOCK = "import ctypes; print(ctypes.CDLL(None).syscall(444, None, 0, 1) > 0)"


def docker(*arguments):
    command = ["docker", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)


def write_files(folder, files):
    """Make the files as open as possible, so that the bundle must restrict them itself."""
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o777)
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder


class Host(contextlib.ExitStack):
    """Sets a bundle up as its platform would. `grade(job, source)` runs one submission."""

    limits = ()

    def __init__(self, bundle, base_image, scratch):
        super().__init__()
        self.bundle, self.image, self.scratch = bundle, base_image, scratch
        self.old_kernel = scratch / "old-kernel.json"
        self.old_kernel.write_text(json.dumps(OLD_KERNEL))
        self.processor_seconds = None

    def build(self, context):
        name = f"warpgrade-platform-test-{uuid.uuid4().hex}"
        values = [f"--build-arg=BASE={self.image}", f"--build-arg=WARPGRADE_PYTHON={PYTHON}"]
        options = ["--no-cache", "--force-rm", "--network=none", f"--tag={name}"]
        built = docker("build", *options, *values, context)
        assert built.returncode == 0, built.stdout + built.stderr
        self.callback(docker, "image", "rm", name)
        self.image = name

    def run(self, command, *options, landlock=True):
        name = f"warpgrade-platform-test-{uuid.uuid4().hex}"
        if not landlock:
            options += (f"--security-opt=seccomp={self.old_kernel}",)
        # The job's files go back to whoever runs the tests, and its processor time to stderr.
        script = f"""
            {{ {command}; }} 2>&1; status=$?; times >&2
            chown -R --reference=/job /job; exit $status
        """
        options += ("--rm", "--network=none", f"--name={name}", *self.limits)
        # Where set-up would have installed it, if it had a network.
        options += (f"-v{toolchains_folder()}:{TOP}/share/warpgrade:ro",)
        try:
            done = docker("run", *options, self.image, "bash", "-c", script)
        finally:
            docker("rm", "--force", name)
        spent = re.findall(r"(\d+)m([\d.]+)s", done.stderr)
        assert spent, done.stderr
        self.processor_seconds = sum(60 * int(m) + float(s) for m, s in spent)
        return done


class Gradescope(Host):
    limits = ("--memory=768m", "--memory-swap=768m", "--cpus=0.5")

    def set_up(self):
        context = self.scratch / "context"
        with zipfile.ZipFile(self.bundle) as archive:
            archive.extractall(context / "source")
        (context / "Dockerfile").write_text(
            "ARG BASE\nFROM ${BASE}\nARG WARPGRADE_PYTHON\nUSER root\n"
            "COPY source /autograder/source\nWORKDIR /autograder\n"
            "RUN cp source/run_autograder . && chmod +x run_autograder && bash source/setup.sh\n"
        )
        self.build(context)

    def grade(self, job, source, suffix=".py", **kernel):
        submission = write_files(job / "submission", {f"mine{suffix}": source})
        results = write_files(job / "results", {})
        mounts = [f"-v{submission}:/autograder/submission", f"-v{results}:/autograder/results"]
        done = self.run("/autograder/run_autograder", *mounts, *_returned(job), **kernel)
        if not (results / "results.json").exists():
            return Reading(None, done.stdout)
        return contracts.gradescope((results / "results.json").read_text())


class PrairieLearn(Host):
    limits = ("--memory=2g", "--memory-swap=2g", "--cpus=0.9", "--pids-limit=1024")

    def set_up(self):
        self.build(self.bundle / "image")

    def grade(self, job, source, suffix=".py", **kernel):
        (question,) = (self.bundle / "questions").iterdir()
        options = json.loads((question / "info.json").read_text())["externalGradingOptions"]
        # The editor saves an answer in any language under one name.
        files = {"student/solution.py": source, "data/data.json": '{"params": {}}'}
        top = write_files(job / "grade", files)
        shutil.copytree(question / "tests", top / "tests")
        done = self.run(options["entrypoint"], f"-v{top}:/grade", *_returned(job), **kernel)
        assert done.returncode == 0, done.stdout
        return contracts.prairielearn((top / "results/results.json").read_text())


class Autolab(Host):
    # Tango's autodriver sets these two. Tango's configuration leaves memory and cores open.
    limits = ("--ulimit=nproc=100", f"--ulimit=fsize={100 * 2**20}", "--cpus=1", "--memory=1g")

    def set_up(self):
        self.build(self.bundle / "image")

    def grade(self, job, source, suffix=".py", **kernel):
        mount = write_files(job / "mount", {f"handin{suffix}": source})
        shutil.copy(self.bundle / "autograde.tar", mount)
        shutil.copy(self.bundle / "autograde-Makefile", mount / "Makefile")
        # The limit on processes counts all that a user has on the machine.
        user = 100_000 + uuid.uuid4().int % 100_000
        command = (
            "mkdir -p /home/autograde && cp -r /home/mount /home/autograde/autolab && "
            f"chown -R {user}:{user} /home/autograde && cd /home/autograde/autolab && "
            f"setpriv --reuid={user} --regid={user} --clear-groups make"
        )
        mounts = [f"-v{mount}:/home/mount", f"-v{shutil.which('make')}:/usr/bin/make:ro"]
        return contracts.autolab(self.run(command, *mounts, *_returned(job), **kernel).stdout)


class Classroom50(Host):
    limits = ("--memory=7g", "--cpus=2")
    SHADOWS = ("tempfile", "zipfile", "compileall", "conftest", "sitecustomize", "warpgrade/errors")

    def set_up(self):
        """There is nothing to do, since each run installs the bundle itself."""

    def grade(self, job, source, suffix=".py", landlock=True):
        """As a hosted runner's user, or without Landlock as root in a custom container."""
        shadow = "import os\nif os.access('/checkout', os.W_OK): open('/checkout/imported', 'w')"
        files = {f"{name}.py": shadow for name in self.SHADOWS} | {"warpgrade/__init__.py": shadow}
        files |= {f"mine{suffix}": source, "result.json": '{"score": 100}', "notes.txt": "mine"}
        checkout = write_files(job / "checkout", files)
        (checkout / "release-body.md").symlink_to("notes.txt")
        variables = contracts.CLASSROOM_VARIABLES | {"WARPGRADE_PYTHON": PYTHON}
        options = [f"--env={name}={value}" for name, value in variables.items()]
        options += [f"-v{checkout}:/checkout", f"-v{self.bundle}:/bundle:ro", "-w/checkout"]
        user = "setpriv --reuid=1001 --regid=1001 --clear-groups" if landlock else ""
        command = f"cp -r --no-preserve=mode /bundle /tmp/b && {user} python3 /tmp/b/autograder.py"
        done = self.run(command, "--user=0", *options, *_returned(job), landlock=landlock)
        assert not (checkout / "imported").exists()
        assert (checkout / "notes.txt").read_text() == "mine"
        assert done.returncode == 0, done.stdout
        written = (checkout / name for name in ("result.json", "release-body.md"))
        return contracts.classroom50(*(path.read_text() for path in written))


def _returned(job):
    return [f"-v{job}:/job"]


def has_landlock(host, **kernel):
    said = host.run(f"python3 -c {shlex.quote(HAS_LANDLOCK)}", **kernel).stdout
    return {"True": True, "False": False}[said.strip()]


HOSTS = {each.__name__.lower(): each for each in (Gradescope, PrairieLearn, Autolab, Classroom50)}
