"""Which races are errors and which are advice, and which errors hide others."""

import numpy as np
import pytest

from tests.device.virtual.bench import Bench
from tests.device.virtual.test_detectors import ALL, PRELUDE, findings_of
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import DeviceError
from warpgrade.protocol.order import REVERSE, Order

# The optimiser would move a load below the guard that drops its value.
LOAD = """auto load = [](int* p) {
    int v; asm volatile("ld.u32 %0, [%1];" : "=r"(v) : "l"(p) : "memory"); return v; };
"""
FLOAT_LOOP = """int old = *(volatile int*)flag, seen;
    do {{ seen = old; old = atomicCAS(flag, seen, __float_as_int({})); }} while (old != seen);"""

HARMLESS = {
    "a clamped load": ("never used", "int v = load(a + min(i, 99)); if (i < 100) a[i] = v + 1;"),
    "a clamped load, from the block that runs first": (
        "never used",
        "int v = load(a + max(i, 70)); if (i >= 70) a[i] = v + 1;",
    ),
    "the idle half of a reduction": (
        "never used",
        """s[t] = t; __syncthreads();
        for (int h = 32; h > flag[0]; h /= 2) {
            int v = load(s + (t ^ h)); if (t < h) s[t] += v; __syncthreads(); }
        a[i] = s[0];""",
    ),
    "the idle half of a warp's reduction": (
        "never used",
        """s[t] = t; __syncthreads();
        for (int h = 16; h > flag[0]; h /= 2) {
            int v = load(s + (t ^ h)); if (t % 32 < h) s[t] += v; __syncwarp(); }
        a[i] = s[t & 32];""",
    ),
    "a look before a maximum": ("minimum or maximum", "if (i > *flag) atomicMax(flag, i);"),
    "a distance that others shorten": (
        "minimum or maximum",
        "atomicMin(a + (i + 1) % 128, a[i] - 1);",
    ),
    "a look before a maximum of floats": (
        "minimum or maximum",
        "if (i > *(float*)flag) {" + FLOAT_LOOP.format("fmaxf(i, __int_as_float(seen))") + "}",
    ),
    "marking what is not yet marked": ("same value", "if (a[i / 3] == 0) a[i / 3] = 7;"),
    "marking bytes": ("same value", "char* seen = (char*)a; if (!seen[i / 3]) seen[i / 3] = 1;"),
    "a look before a claim": (
        "same value",
        "if (a[i / 3] == 0 && atomicCAS(a + i / 3, 0, 7) == 0) fresh[i / 3] = i;",
    ),
    "a level that only its owners use": (
        "same value",
        """if (i == 0) a[0] = 0; int d = a[i] + (i > 0);
        if (d == 0) for (int w = 1; w < 99; w++) a[w] = d + 5;""",
    ),
    "a search that stops early": (
        "same value",
        "for (int k = 0; k < 9 && !load(flag); k++) if (a[k] + k == i) *flag = 1;",
    ),
}

HARMFUL = {
    "a clamped load that one spare thread stores": """int v = load(a + min(i, 99));
        if (i < 100) a[i] = v + 1; if (i == 110) fresh[0] = v;""",
    "a clamped load that an earlier block stores": """int v = load(a + max(i, 70));
        if (i >= 70) a[i] = v + 1; if (i == 30) fresh[0] = v;""",
    "a racing value that is overwritten": """int v = load(a + min(i, 99)); if (i < 100) a[i] = 1;
        ((volatile int*)fresh)[i] = v; ((volatile int*)fresh)[i] = 0;""",
    "a racing value that passes through shared memory": """s[t] = load(a + min(i, 99));
        if (i < 100) a[i] = 1; __syncthreads(); if (t == 0) fresh[blockIdx.x] = s[50];""",
    "a racing value that is shuffled": f"""int v = load(a + min(i, 99)); if (i < 100) a[i] = 1;
        v = __shfl_sync({ALL}, v, 20); if (t == 32) fresh[blockIdx.x] = v;""",
    "a racing value that is summed over a warp": f"""int v = load(a + min(i, 99));
        if (i < 100) a[i] = 1; v = __reduce_add_sync({ALL}, v); if (i == 96) fresh[0] = v;""",
    "a racing value that is printed": """int v = load(a + min(i, 99)); if (i < 100) a[i] = 1;
        if (i == 110) printf("%d", v);""",
    "a racing index": "int v = load(a + min(i, 99)); if (i < 100) a[i] = 1; load(flag + v);",
    "an increment that every thread agrees on": "if (i < 32) *flag = *flag + 1;",
    "a look before a sum": "if (*flag < 50) atomicAdd(flag, 1);",
    "a look before a maximum or a sum": """if (i > *flag) atomicMax(flag, i);
        if (i == 127) atomicAdd(flag, 1);""",
    "a look before a sum of floats": "if (*(float*)flag < 50) {"
    + FLOAT_LOOP.format("__int_as_float(seen) < 9 ? 1 + __int_as_float(seen) : 60")
    + "}",
    "a look before a maximum in shared memory": """if (t == 0) s[0] = 0; __syncthreads();
        if (t > s[0]) atomicMax(s, t); __syncthreads(); a[i] = s[0];""",
    "a look before a plain maximum": "if (i + 1 > *flag) *flag = i + 1;",
    "a branch on cells that get two values": """if (load(a + (i + 1) % 128)) fresh[i] = 1;
        a[i] = i % 2;""",
    "a branch on shared memory": """s[t] = 0; __syncthreads(); if (s[t / 3] == 0) s[t / 3] = 7;
        __syncthreads(); a[i] = s[t];""",
    "a counter reset by the first to come": "if (atomicAdd(flag, 1) == 0) *flag = 0;",
    "a counter reset by the last index": "fresh[atomicAdd(flag, 1)] = i; if (i == 127) *flag = 0;",
    "a counter reset by a thread that took no ticket": """if (t == 0 && atomicAdd(flag, 1) == last)
        fresh[0] = 1; if (i == 127) *flag = 0;""",
    "a block's atomics between blocks": "atomicAdd_block(flag, 1);",
    "a block's atomic and the grid's": "if (i == 0) atomicAdd_block(flag, 1);\n"
    "if (i == 64) atomicAdd(flag, 1);",
    "a block's release between blocks": """if (i == 0) { a[0] = 1;
            asm volatile("st.release.cta.u32 [%0], 1;" :: "l"(flag) : "memory"); }
        if (i == 64) { while (!atomicAdd(flag, 0)) {} __threadfence(); fresh[0] = a[0]; }""",
}

ORDERED = {
    "the last thread resets its counter": "if (atomicAdd(flag, 1) == 127) *flag = 0;",
    "the last block reads and resets its counter": """
        if (t == 0) s[0] = atomicInc((unsigned*)flag, 9);
        __syncthreads(); if (s[0] == last) a[t] = *flag;
        __syncthreads(); if (s[0] == last && t == 5) *flag = 0;""",
    "a block's atomics on its own counter": "atomicAdd_block(flag + blockIdx.x, 1);",
    "a block's atomics, handed over": """if (i == 0) { atomicAdd_block(a, 1); __threadfence_block();
            atomicExch(flag, 1); }
        if (i == 32) { while (atomicAdd(flag, 0) != 1) {} __threadfence(); atomicExch(flag, 2); }
        if (i == 64) { while (atomicAdd(flag, 0) != 2) {} __threadfence();
            atomicAdd_block(a, 1); }""",
    "a flag that is read with acquire": """
        if (i == 0) { a[0] = 1; __threadfence(); atomicExch(flag, 1); }
        if (i == 64) { int seen = 0;
            while (!seen) asm volatile("ld.acquire.gpu.u32 %0, [%1];"
                : "=r"(seen) : "l"(flag) : "memory");
            fresh[0] = a[0]; }""",
}


in_any_order = pytest.mark.parametrize(
    "order", [None, REVERSE, Order(1), Order(2)], ids=["usual", "reverse", "1", "2"]
)


def verdicts(findings):
    return [(finding.kind, finding.severity) for finding in findings]


@in_any_order
@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_race_is_advice(name, order):
    reason, body = HARMLESS[name]
    (finding,) = findings_of(LOAD + body, order=order)
    assert (finding.kind, finding.severity) == ("race", "advice")
    assert reason in finding.message


@in_any_order
@pytest.mark.parametrize("name", HARMFUL)
def test_a_near_miss_is_an_error(name, order):
    assert verdicts(findings_of(LOAD + HARMFUL[name], order=order))[0] == ("race", "error")


@in_any_order
@pytest.mark.parametrize("name", ORDERED)
def test_no_remark(name, order):
    assert findings_of(ORDERED[name], order=order) == []


def test_a_harmless_race_does_not_excuse_a_harmful_one():
    body = "if (i > *flag) atomicMax(flag, i);\ns[t] = t;\na[i] = s[t ^ 1];"
    found = findings_of(body)
    assert [(each.severity, each.line) for each in found] == [("error", 6), ("advice", 4)]


def test_a_look_by_many_threads_is_still_advice():
    bench = Bench()
    arrays = bench.zeros(1), bench.zeros(2), bench.empty(1)
    bench.launch(PRELUDE + "if (i % 999 > *flag) atomicMax(flag, i % 999); }", 512, 256, *arrays)
    assert verdicts(bench.findings()) == [("race", "advice")]


def test_a_race_in_an_array_too_large_to_save_stays_an_error():
    bench = Bench()
    arrays = bench.zeros(2**21), bench.zeros(2), bench.empty(1)
    bench.launch(PRELUDE + "if (i > *a) atomicMax(a, i); }", 2, 64, *arrays)
    assert verdicts(bench.findings()) == [("race", "error")]


def test_the_second_run_leaves_no_trace():
    def outcome(checks):
        bench = Bench(checks=checks, counters=True)
        a, flag = bench.put(np.arange(128, dtype=np.int32)), bench.zeros(2)
        body = 'if (i == 0) printf("once"); a[i] += 1; if (i > *flag) atomicMax(flag, i); }'
        printed = bench.launch(PRELUDE + body, 2, 64, a, flag, bench.empty(1))
        profile = bench.backend.last_cost().profile
        assert verdicts(bench.findings()) == [("race", "advice")] * checks
        return printed, bench.get(a).tolist(), profile

    assert outcome(checks=True) == outcome(checks=False)


RACE = "s[t] = t;\nint v = s[t ^ 1];\n"
TWO_FAULTS = {
    "a race, then a branch on garbage": (
        RACE + "a[i] = v; if (fresh[i] > 0) atomicAdd(flag, 1);",
        ["race", "uninitialized"],
    ),
    "a race, and garbage in the output": (RACE + "fresh[i] += v;", ["race", "uninitialized"]),
    "a race, then a lock that was never zeroed": (
        RACE + "while (atomicCAS(fresh, 0, 1)) {}\na[i] = v;",
        ["race", "uninitialized", "hang"],
    ),
    "an overrun, then a race in shared memory": (
        "a[i + 1] = 1;\n" + RACE + "fresh[i] = v;",
        ["race", "out-of-bounds"],
    ),
    "a histogram with no guard and no atomics": (
        "flag[a[i + 1] & 1] += t;",
        ["race", "out-of-bounds"],
    ),
    "an overrun, then a sum with no atomics": (
        "int v = a[i - 1];\n*flag += v + i;",
        ["out-of-bounds", "race"],
    ),
    "an overrun, and garbage in the output": (
        "fresh[i] += a[i + 1];",
        ["out-of-bounds", "uninitialized"],
    ),
    "an overrun, then a split barrier": (
        "a[i - 1] = 1;\nif (t < 9) { __syncthreads(); s[t] = 1; }\n"
        "__syncthreads(); fresh[i] = s[0];",
        ["out-of-bounds", "barrier-divergence"],
    ),
}
ONE_FAULT = {
    "rows that overlap, and overrun": ("a[blockIdx.x * 40 + t + 30] = i;", ["out-of-bounds"]),
    "an element that a shifted store misses": (
        "s[t + 1] = t; __syncthreads();\na[i] = s[t];",
        ["out-of-bounds"],
    ),
    "indices from beyond an array": ("fresh[a[i + 128] & 1] = i;", ["out-of-bounds"]),
    "garbage as an index, which collides": ("a[fresh[i] + 1] = i;", ["uninitialized"]),
    "garbage as an index, which overruns": ("a[fresh[i]] = 1;", ["uninitialized"]),
}


@pytest.mark.parametrize("name", TWO_FAULTS | ONE_FAULT)
def test_each_cause_is_reported_and_no_symptom(name):
    body, kinds = (TWO_FAULTS | ONE_FAULT)[name]
    assert [finding.kind for finding in findings_of(body)] == kinds


@pytest.mark.parametrize("array, kinds", [("a", ["race"]), ("fresh", ["race", "uninitialized"])])
def test_a_faulty_launch_explains_garbage_only_in_what_it_wrote(array, kinds):
    bench = Bench()
    arrays = bench.empty(128), bench.zeros(2), bench.empty(128)
    bench.launch(PRELUDE + "a[(*flag)++] = i; }", 2, 64, *arrays)
    bench.launch(PRELUDE + f"\nif ({array}[i] > 0) atomicAdd(flag, 1); }}", 2, 64, *arrays)
    assert [finding.kind for finding in bench.findings()] == kinds


def test_a_failed_copy_explains_garbage_anywhere():
    bench = Bench()
    arrays = bench.zeros(128), bench.zeros(2), bench.empty(128)
    with pytest.raises(DeviceError):
        bench.execute(cmd.Upload(arrays[2].address, bytes(1024)))
    bench.launch(PRELUDE + "a[i] = fresh[i] + 1; }", 2, 64, *arrays)
    bench.get(arrays[0])
    assert [finding.kind for finding in bench.findings()] == ["out-of-bounds"]
