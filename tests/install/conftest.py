import shutil

import pytest

from tests.install.environments import check


@pytest.fixture(scope="session")
def repository(pytestconfig, tmp_path_factory):
    """A git repository of the working tree as it is now, committed or not."""
    root, copy = pytestconfig.rootpath, tmp_path_factory.mktemp("repository")
    listed = check("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=root)
    for name in filter(lambda name: (root / name).is_file(), listed.split("\0")):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(root / name, copy / name)
    check("git", "init", "-q", cwd=copy)
    check("git", "add", ".", cwd=copy)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    check("git", *author, "commit", "-qm", "Snapshot", cwd=copy)
    return copy
