"""Loads and copies that are in flight while a warp computes, and those that only seem to be."""

import functools

import pytest

from tests.model.launches import marked_line, profile_of

HEADER = r"""
#include <cuda/pipeline>
#include <cooperative_groups.h>
__device__ void copy(float* to, const float* from, int bytes = 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                 :: "r"((unsigned) __cvta_generic_to_shared(to)), "l"(from), "r"(bytes));
}
#define COMMIT asm volatile("cp.async.commit_group;");
#define WAIT(spared) asm volatile("cp.async.wait_group " #spared ";");
"""
TILES = """
    __shared__ __align__(16) float s[5][512];
    float v = 0, *from = x + 4 * i;
    auto tile = [&](int j) {{ return from + j * 4 * gridDim.x * blockDim.x; }};
    auto use = [&](int stage) {{
        float w = s[stage][t];
        _Pragma("unroll") for (int r = 0; r < {rounds}; ++r) v = v * v + w;
    }};
    {before}
    _Pragma("unroll 1") for (int j = 0; j < n; ++j) {{
        {each}
    }}
    y[i] = v;"""
SYNC = "__syncthreads();"
COPY = "copy(s[0] + 4 * t, tile(j)); COMMIT"
COPY_FIRST = "copy(s[0] + 4 * t, tile(0)); COMMIT"
COPY_NEXT = "copy(s[1 - j % 2] + 4 * t, tile(j + 1)); COMMIT"
ONE_STAGE = f"{COPY} WAIT(0) {SYNC} use(0); {SYNC}"
LOAD = "*(float4*) tile({})".format
STORE = "*(float4*) (s[{}] + 4 * t) = {};".format
NO_PREFETCH = f"{STORE(0, LOAD('j'))} {SYNC} use(0); {SYNC}"
BUSYWORK = "for (int r = 0; r < 20; ++r) s[2][t] = __sinf(s[2][t]);"
ALONE, CROWDED = 1, 16


@functools.cache
def profile(each, before="", rounds=100, blocks_per_sm=ALONE, shared_bytes=0, tiles=32):
    """Blocks of 128 threads go through tiles of 2 KiB. Each round takes a warp 4 cycles."""
    body = TILES.format(before=before, each=each, rounds=rounds)
    header = HEADER if "cuda::" in before else HEADER.split("h>")[1]
    room = {"shared_bytes": shared_bytes, "shared_limit": 2**17}
    blocks = 16 * blocks_per_sm
    return profile_of(body, blocks, 128, n=tiles, size=blocks * 512 * 40, header=header, **room)


def seconds(*arguments, **options):
    return profile(*arguments, **options).modelled_seconds


def pipeline(stages, **options):
    start = f"copy(s[(j + {stages - 1}) % {stages}] + 4 * t, tile(j + {stages - 1})); COMMIT"
    before = f"for (int j = {1 - stages}; j < 0; ++j) {{ {start} }}"
    each = f"{start} WAIT({stages - 1}) {SYNC} use(j % {stages}); {SYNC}"
    return seconds(each, before, **options)


def test_two_stages_hide_a_copy_that_is_shorter_than_the_work():
    no_copies = seconds(f"{SYNC} use(0); {SYNC}")
    assert pipeline(1) > 1.3 * pipeline(2)
    assert no_copies < pipeline(2) < 1.2 * no_copies
    assert pipeline(4) == pytest.approx(pipeline(2), rel=0.05)


def test_less_work_needs_more_stages():
    one, two, three, four = (pipeline(stages, rounds=8) for stages in (1, 2, 3, 4))
    assert one > 1.3 * two > 1.3 * 1.1 * three
    assert three > four


def test_occupancy_hides_what_stages_would():
    one, two = (pipeline(stages, blocks_per_sm=CROWDED) for stages in (1, 2))
    assert one == pytest.approx(two, rel=0.04)


def test_stages_lose_once_they_cost_occupancy():
    each = 20 * 2**10
    two, five = (pipeline(n, blocks_per_sm=6, shared_bytes=n * each) for n in (2, 5))
    assert five > 1.1 * two


def test_a_copy_that_is_waited_for_at_once_takes_as_long_as_a_load():
    assert seconds(ONE_STAGE) == pytest.approx(seconds(NO_PREFETCH), rel=0.05)


@pytest.mark.parametrize(
    "each, before, tiles",
    [
        (ONE_STAGE, "", 32),
        (f"{COPY} {SYNC} s[1][t] = j; WAIT(0) {SYNC} use(0); {SYNC}", "", 32),
        (f"WAIT(0) {SYNC} {COPY_NEXT} use(j % 2);", COPY_FIRST, 1),
        (f"{COPY_NEXT} WAIT(1) {SYNC} use(j % 2); {SYNC}", COPY_FIRST, 1),
        (f"{COPY_NEXT} WAIT(0) {SYNC} use(j % 2); {SYNC}", COPY_FIRST, 33),
        (NO_PREFETCH, "", 0),
    ],
    ids=["one stage", "a store between", "one barrier", "two barriers", "waits for all", "no copy"],
)
def test_a_copy_is_unhidden_unless_a_tile_is_read_while_it_flies(each, before, tiles):
    assert profile(each, before).counters["unhidden_copy_bytes"] == 16 * 2048 * tiles


def test_a_copy_that_goes_past_l1_does_not_hit_in_it():
    body = """__shared__ float4 s[2][32];
        for (int j = 0; j < 2; ++j)
            asm volatile("cp.async.{}.shared.global [%0], [%1], 16;"
                         :: "r"((unsigned) __cvta_generic_to_shared(s[j] + t)), "l"(x + 4 * t));"""
    sectors = [profile_of(body.format(hint)).counters["l2_sectors"] for hint in ("ca", "cg")]
    assert sectors == [16, 32]


@pytest.mark.parametrize(
    "each",
    [
        f"{STORE(0, 'next')} {SYNC} next = {LOAD('j + 1')}; use(0); {SYNC}",
        f"{STORE(0, 'next')} {SYNC} if (j + 1 < n) next = {LOAD('j + 1')}; use(0); {SYNC}",
        f"next = {LOAD('j + 1')}; use(j % 2); {STORE('1 - j % 2', 'next')} {SYNC}",
    ],
    ids=["past a barrier", "under a guard", "within a basic block"],
)
def test_a_prefetch_into_registers_pays(each):
    assert seconds(NO_PREFETCH) > 1.3 * seconds(each, f"float4 next = {LOAD(0)};")


def test_a_second_buffer_alone_hides_no_latency():
    late = seconds(f"{STORE('1 - j % 2', LOAD('j + 1'))} use(j % 2); {SYNC}")
    assert late > 0.9 * seconds(NO_PREFETCH)


def test_a_pipeline_of_barrier_objects_pays_too():
    def staged(stages):
        start = f"""pipe.producer_acquire();
            cuda::memcpy_async(s[(j + {stages - 1}) % {stages}] + 4 * t, tile(j + {stages - 1}),
                               cuda::aligned_size_t<16>(16), pipe);
            pipe.producer_commit();"""
        before = f"""
            __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, {stages}> state;
            auto pipe = cuda::make_pipeline(cooperative_groups::this_thread_block(), &state);
            for (int j = {1 - stages}; j < 0; ++j) {{ {start} }}"""
        each = f"{start} pipe.consumer_wait(); use(j % {stages}); pipe.consumer_release();"
        return profile(each, before)

    one, two = staged(1), staged(2)
    assert one.modelled_seconds > 1.1 * two.modelled_seconds
    unhidden = [it.counters["unhidden_copy_bytes"] / (16 * 2048) for it in (one, two)]
    assert unhidden == [32, 1]


@pytest.mark.parametrize(
    "each",
    [
        f"{COPY} copy(s[1] + 4 * t, x, n < 0); COMMIT WAIT(1) {SYNC} use(0); {SYNC}",
        f"{COPY} copy(s[1] + 4 * t, x); COMMIT WAIT(1) {SYNC} use(0); {SYNC}",
        f"{COPY} COMMIT COMMIT WAIT(2) {SYNC} use(0); {SYNC}",
        f"{COPY} {SYNC} {SYNC} WAIT(0) {SYNC} use(0); {SYNC}",
        f"copy(s[1] + 4 * t, x); COMMIT {NO_PREFETCH}",
        f"{COPY} {BUSYWORK} WAIT(0) {SYNC} use(0); {SYNC}",
    ],
    ids=["no bytes", "unused copy", "empty groups", "idle barriers", "beside a load", "busywork"],
)
@pytest.mark.parametrize("blocks_per_sm", [1, 2])
def test_what_only_looks_like_a_pipeline_gains_nothing(each, blocks_per_sm):
    plain = min(seconds(it, blocks_per_sm=blocks_per_sm) for it in (ONE_STAGE, NO_PREFETCH))
    assert seconds(each, blocks_per_sm=blocks_per_sm) > 0.99 * plain


def test_a_block_waits_for_its_copies_before_it_ends():
    waited, left = (seconds(f"{COPY} {wait}", tiles=1) for wait in ("WAIT(0)", ""))
    assert left == pytest.approx(waited, rel=0.05)


def test_predicated_loads_are_in_flight_together():
    body = """float v[8] = {{}};
        _Pragma("unroll") for (int j = 0; j < 8; ++j)
            asm volatile("{{ .reg .pred p; setp.lt.s32 p, %2, %3; {} ld.global.f32 %0, [%1]; }}"
                         : "+f"(v[j]) : "l"(x + 32 * j + t), "r"(j), "r"(n));
        for (int j = 1; j < 8; ++j) v[0] += v[j];
        y[t] = v[0];""".format
    plain, guarded = (profile_of(body(guard), n=8).modelled_seconds for guard in ("", "@p"))
    assert guarded < 1.2 * plain


def test_more_loads_than_registers_are_not_all_in_flight():
    body = """float v = 0;
        _Pragma("unroll") for (int j = 0; j < {}; ++j)
            asm volatile("{{ .reg .pred p; setp.gt.s32 p, %2, 0; @p ld.global.f32 %0, [%1]; }}"
                         : "+f"(v) : "l"(x + 32 * j + t), "r"(n));
        y[t] = v;""".format
    few, more, too_many = (profile_of(body(n), n=1).modelled_seconds for n in (400, 500, 600))
    assert too_many - more > 1.2 * (more - few)


def test_a_load_still_waits_for_its_address():
    body = "float v = x[{}]; __syncthreads(); y[t] = v;".format
    direct, gathered = (profile_of(body(at)).modelled_seconds for at in ("t", "c[t]"))
    assert gathered > 1.2 * direct


def test_the_wait_is_charged_to_the_line_of_the_load():
    body = "float v = x[t]; // here\n__syncthreads();\ny[t] = v;"
    slowest = max(profile_of(body).lines, key=lambda line: line.modelled_seconds)
    assert slowest.place.line == marked_line(body)
