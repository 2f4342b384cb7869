"""The folders of the pinned releases, and the public doors through which they are made and tried.

Nothing in this package imports a private module of Warpgrade, so moving one changes nothing here.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import requests

HERE = Path(__file__).parent
RELEASES = sorted(
    (path for path in HERE.glob("[0-9]*") if path.is_dir()),
    key=lambda path: [int(number) for number in path.name.split(".")],
)
CHECKSUMS = "SHA256SUMS"

HOME = "/home/student1"
"""In a stored file, it stands for the folder in which the file was made."""
PUBLIC_URL = "http://grader.example.test"
SEED = 7
SUBMISSIONS = {
    "right": "course/scale/solutions/reference.py",
    "slow": "course/scale/solutions/slow_one_warp.py",
    "wrong": "course/scale/solutions/wrong_no_guard.py",
    "empty": "empty.py",
}
"""Answers to `scale`, by their paths in a release's `inputs`."""

COMMAND = (sys.executable, "-m", "warpgrade")
VIRTUAL = ("--device", "virtual", "--sandbox", "local")
NO_DOCKER = {"DOCKER_HOST": "unix:///nonexistent/docker.sock"}


def command(*arguments, cwd, status=0, **variables):
    """Runs `warpgrade`, which must exit with `status`."""
    return run(*COMMAND, *arguments, cwd=cwd, status=status, **variables)


def run(*words, cwd, status=0, **variables):
    environment = os.environ | NO_DOCKER | {name: str(it) for name, it in variables.items()}
    done = subprocess.run(
        list(map(str, words)), cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert done.returncode == status, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def copy(source, target):
    """Gives `target`. Grading writes beside what it reads, so a release's files are copied."""
    ignored = shutil.ignore_patterns("__pycache__")
    return Path(shutil.copytree(source, target, ignore=ignored, dirs_exist_ok=True))


def read_json(path):
    return json.loads(path.read_text("utf-8"))


def checksums(folder):
    """In the format of `sha256sum`."""
    names = sorted(it.relative_to(folder).as_posix() for it in folder.rglob("*") if it.is_file())
    return "".join(
        f"{hashlib.sha256((folder / name).read_bytes()).hexdigest()}  {name}\n"
        for name in names
        if name != CHECKSUMS and "__pycache__" not in name
    )


class Visitor:
    """One user of a running service, with a token, a browser's cookies, or neither."""

    def __init__(self, url, token=None):
        self.url = url
        self.session = requests.Session()
        self.session.trust_env = False
        if token:
            self.session.headers["Authorization"] = f"Bearer {token}"

    def send(self, method, path, status=200, **options):
        answer = self.session.request(method, self.url + path, allow_redirects=False, **options)
        assert answer.status_code == status, f"{path}: {answer.status_code}\n{answer.text}"
        return answer

    def get(self, path, status=200, **options):
        return self.send("GET", path, status, **options)

    def api(self, path):
        return self.get(f"/api/v1/{path}").json()

    def create(self, path, status=201, **body):
        return self.send("POST", f"/api/v1/{path}", status, json=body).json()

    def submit(self, assignment, file, key="", status=202):
        return self.send(
            "POST",
            "/api/v1/submissions",
            status,
            data={"assignment": assignment},
            files={"file": ("mine.py", file.read_bytes())},
            headers={"Idempotency-Key": key},
        ).json()

    def fill_in(self, path, status=302, **fields):
        """Posts a page's form. Django needs only that the cookie and the field agree."""
        token = self.session.cookies.get("csrftoken")
        if token is None:
            self.get(path)
            token = self.session.cookies["csrftoken"]
        return self.send("POST", path, status, data=fields | {"csrfmiddlewaretoken": token})
