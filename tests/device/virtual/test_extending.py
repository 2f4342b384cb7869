"""The two ways to extend the virtual GPU: declaring an instruction, and registering a detector."""

import importlib
import inspect
import pkgutil

import pytest

from tests.device.virtual.bench import Bench, marked_lines
from warpgrade.device.virtual import backend, detectors
from warpgrade.device.virtual.detectors.base import Detector, LaneCheck
from warpgrade.device.virtual.detectors.registry import DETECTOR_CLASSES
from warpgrade.device.virtual.instructions import table
from warpgrade.device.virtual.instructions.registry import cost_of
from warpgrade.device.virtual.ir.costs import Cost

DIVIDES = """__global__ void k(int* a, int zero_at) {
    int t = threadIdx.x;
    if (t < 40) a[t] = 1000 / (t - zero_at); // here
}"""


def test_an_instruction_cannot_be_declared_without_a_cost():
    with pytest.raises(TypeError, match="cost"):
        table.formula("frob", ["b32"])
    with pytest.raises(TypeError, match="cost"):
        table.lowering("frob")


def test_every_instruction_has_a_cost_even_with_modifiers_missing():
    opcodes = [*(f"{name}.{kind}" for name, kind in table._FORMULAS), *table._LOWERINGS, "wmma.mma"]
    assert all(isinstance(cost_of(opcode), Cost) for opcode in opcodes)


@pytest.mark.parametrize(
    "opcode, kind, flops",
    [
        ("add.s32", "integer", 0),
        ("add.f32", "float32", 1),
        ("fma.rn.f16x2", "float16", 4),
        ("div.rn.f32", "special", 1),
        ("div.rn.f64", "float64", 1),
        ("selp.f32", "integer", 0),
        ("cvt.rn.f32.s32", "conversion", 0),
        ("ld.param.u64", "move", 0),
        ("atom.global.add.f32", "memory", 0),
        ("bar.sync", "barrier", 0),
        ("bar.warp.sync", "warp", 0),
        ("wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32", "tensor", 256),
    ],
)
def test_kind_and_flops(opcode, kind, flops):
    assert (cost_of(opcode).kind, cost_of(opcode).flops) == (kind, flops)


def test_every_detector_is_registered():
    modules = pkgutil.iter_modules(detectors.__path__, f"{detectors.__name__}.")
    defined = {
        value
        for module in modules
        for _, value in inspect.getmembers(importlib.import_module(module.name), inspect.isclass)
        if issubclass(value, Detector)
    }
    assert defined - {Detector, LaneCheck} == set(DETECTOR_CLASSES)


class ZeroDivisor(LaneCheck):
    def applies_to(self, step):
        return step.handler.name == "ptx.div.s32"

    def failing_lanes(self, frame, dividend, divisor):
        return (divisor == 0).mask()

    def report(self, context, lane):
        context.run.report("exception", context.place, context.thread(lane))


def divide(zero_at, **settings):
    bench = Bench(**settings)
    a = bench.zeros(64)
    bench.launch(DIVIDES, 1, 64, a, zero_at)
    profile = bench.backend.last_cost().profile
    return bench.findings(), bench.get(a).tolist(), profile


@pytest.fixture
def with_detector(monkeypatch, tmp_path):
    def register():
        monkeypatch.setattr(backend, "DETECTOR_CLASSES", [ZeroDivisor])
        # The cache is keyed by the package's source, so code from this file must stay out of it.
        monkeypatch.setenv("WARPGRADE_CACHE", str(tmp_path))

    divide(-1)  # Loads the other handlers from the usual cache.
    return register


def test_a_lane_check_reports_its_failing_thread(with_detector):
    with_detector()
    (finding,), _, _ = divide(35)
    assert (finding.message, finding.count) == ("thread 35 of block 0", 1)
    assert {finding.line} == marked_lines(DIVIDES)


def test_a_lane_check_ignores_inactive_lanes_and_obeys_the_settings(with_detector):
    with_detector()
    assert not divide(45)[0]
    assert not divide(35, checks=False)[0]


def test_a_lane_check_changes_no_result_and_no_profile(with_detector):
    before = divide(-1, counters=True)
    with_detector()
    assert divide(-1, counters=True) == before
