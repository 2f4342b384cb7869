import pytest

from tests.device.virtual.bench import Bench, card_bench


@pytest.fixture(params=["virtual", pytest.param("card", marks=pytest.mark.gpu)])
def bench(request):
    """The virtual GPU, and then a real card. The test must leave no finding."""
    bench = Bench() if request.param == "virtual" else card_bench()
    yield bench
    assert bench.findings() == []
