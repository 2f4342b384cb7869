"""Hints to the caches change no value, no finding and no traffic."""

import numpy as np
import pytest

from tests.device.virtual.bench import Bench, compiled
from warpgrade.device.assembler import assemble

FRACTIONAL = "createpolicy.fractional.L2::evict_last.b64 policy, 1.0;"
POLICIES = [
    FRACTIONAL,
    "createpolicy.fractional.L2::evict_first.L2::evict_unchanged.b64 policy, 0.25;",
    "createpolicy.fractional.L2::evict_normal.b64 policy;",
    "createpolicy.range.L2::evict_last.L2::evict_first.b64 policy, [%0], 128, 256;",
    "mov.b64 policy, 0; createpolicy.cvt.L2.b64 policy, policy;",
]
# Each adds 1 to the thread's element.
ADD = " add.s32 v, v, 1; "
UPDATES = [
    f"ld.global.L2::cache_hint.b32 v, [%0], policy;{ADD}"
    "st.global.L2::cache_hint.b32 [%0], v, policy;",
    f"ld.global.L1::evict_last.L2::cache_hint.L2::128B.b32 {{v}}, [%0], policy;{ADD}"
    "st.global.L1::evict_first.L2::cache_hint.b32 [%0], {v}, policy;",
    f"ld.global.nc.L1::no_allocate.L2::256B.b32 v, [%0];{ADD}st.global.wt.b32 [%0], v;",
    f"ld.global.cg.L2::64B.b32 v, [%0];{ADD}st.global.L1::evict_unchanged.b32 [%0], v;",
    "atom.global.add.L2::cache_hint.s32 v, [%0], 1, policy;",
    "red.relaxed.gpu.global.add.L2::cache_hint.s32 [%0], 1, policy;",
    "prefetch.global.L2::evict_last [%0]; prefetch.global.L1 [%0]; prefetchu.L1 [%0]; "
    "applypriority.global.L2::evict_normal [%1], 128; red.global.add.s32 [%0], 1;",
]


def kernel(policy, update):
    return f"""__global__ void k(int* a) {{
        asm volatile("{{ .reg .b64 policy; .reg .b32 v; {policy} {update} }}"
                     :: "l"(a + threadIdx.x), "l"(a) : "memory");
    }}"""


@pytest.mark.parametrize(
    "policy, update",
    [*((FRACTIONAL, each) for each in UPDATES), *((each, UPDATES[0]) for each in POLICIES[1:])],
)
def test_values_are_as_without_hints(bench, policy, update):
    source, values = kernel(policy, update), np.arange(64, dtype=np.int32)
    assert assemble(compiled(source), (8, 0)).kernels
    bench.launch(source, 1, 64, held := bench.put(values))
    assert np.array_equal(bench.get(held), values + 1)


@pytest.mark.parametrize("update", [UPDATES[0], UPDATES[4]])
def test_a_hinted_access_is_still_checked(update):
    bench = Bench()
    bench.launch(kernel(FRACTIONAL, update), 1, 64, bench.zeros(63))
    assert [finding.kind for finding in bench.findings()] == ["out-of-bounds"]
