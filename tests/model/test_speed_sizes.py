"""The bundled speed sizes fill the virtual GPU, even with the large tiles that suit a real card."""

import pytest

import warpgrade
from warpgrade.exercise.catalogue import bundled_exercise


@pytest.mark.slow
@pytest.mark.usefixtures("cuda_toolchain")
def test_a_larger_register_tile_models_no_slower():
    path = bundled_exercise("matmul-registers").solutions / "good_large_patch.cu"
    result = warpgrade.grade("matmul-registers", path, device="virtual", seed=1)
    assert result.status == "passed"
    assert result.speed.ratio <= 1
