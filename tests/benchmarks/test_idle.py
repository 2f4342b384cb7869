import re

import pytest

from tests.benchmarks import idle

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("target", "status"), [("inf", 0), ("0", 1)])
def test_every_part_is_measured_and_the_status_follows_the_target(capsys, target, status):
    small = ["--crowd", "5", "--seconds", "0.3", "--wakings", "1"]
    assert idle.main([*small, "--target", target]) == status
    assert re.sub(r"[\d.]+", "N", capsys.readouterr().out).splitlines() == [
        "asleep: N% of a core (judge N, supervisors N, runner N, device N)",
        "spinning: N% of a core (judge N, supervisors N, device N)",
        "past the memory limit: median N ms, most N",
    ]
