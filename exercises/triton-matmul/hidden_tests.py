import pytest
from sample_tests import check_product


@pytest.mark.parametrize("m, k, n", [(70, 45, 133), (1201, 7, 131)])
def test_any_shape(run, rng, m, k, n):
    check_product(run, rng, m, k, n)


def test_the_kernel_is_autotuned(run, rng):
    launches = check_product(run, rng, 5, 301, 9).ledger.launches
    assert any(launch.autotuned for launch in launches), (
        "No configurations were compared. Give triton.autotune two or more."
    )
