import pytest

from tests.released.releases import RELEASES, copy

collect_ignore_glob = ["[0-9]*"]


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.name)
def release(request, tmp_path_factory):
    """A copy of a pinned release's folder, which the tests of one file share."""
    return copy(request.param, tmp_path_factory.mktemp("release") / request.param.name)
