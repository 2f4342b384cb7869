"""Each effect that the time model claims, shown by two kernels that differ in it alone."""

import pytest

from tests.model.launches import profile_of
from warpgrade.model.cards import card_names, load_card
from warpgrade.model.timeline import Timeline

A100 = load_card("a100")
FULL = 128, 256
CHAIN = "{0} v = x[i]; for (int j = 0; j < 200; ++j) v = {1}; y[i] = v;".format


def seconds(*arguments, card="a100", **options):
    launch = profile_of(*arguments, card=card, **options)
    return launch.modelled_seconds - load_card(card).launch_seconds


@pytest.mark.parametrize("name", card_names())
def test_a_copy_runs_at_the_bandwidth_of_dram(name):
    profile = profile_of("y[i] = x[i];", 1024, 256, size=2**18, card=name)
    achieved = 2 * 4 * 2**18 / profile.modelled_seconds / load_card(name).dram_bytes_per_second
    assert profile.limiter == "DRAM bandwidth"
    assert 0.75 < achieved < 1


@pytest.mark.parametrize("name, teraflops", [("t4", 6.9), ("a100", 19.5), ("h100", 59.3)])
def test_multiply_adds_come_near_the_peak_and_never_pass_it(name, teraflops):
    card = load_card(name)
    assert card.peak_flops / card.scale == pytest.approx(teraflops * 1e12, rel=0.01)
    body = CHAIN("float", "v * v + 1").replace("200", "2000")
    assert 0.6 < 2 * 2000 * 128 * 256 / seconds(body, *FULL, card=name) / card.peak_flops < 1


@pytest.mark.parametrize("name, least, most", [("t4", 16, 33), ("a100", 1.5, 2.1)])
def test_float64_runs_at_its_own_rate(name, least, most):
    single, double = (seconds(CHAIN(t, "v * v + 1"), *FULL, card=name) for t in ("float", "double"))
    assert least < double / single < most


def test_division_is_a_long_sequence():
    product, quotient = (seconds(CHAIN("int", f"(v ^ j) {op} n"), *FULL, n=3) for op in "*/")
    assert quotient > 4 * product


def test_reuse_is_served_by_the_nearest_cache_that_holds_it():
    body = "float v = 0; for (int j = 0; j < 16; ++j) v += x[({}) & n]; y[i] = v;".format
    l1 = seconds(body("t + j * 256"), *FULL, n=255)
    l2 = seconds(body("i + j * 4096"), *FULL, n=2**16 - 1)
    dram = seconds(body("i + j * 32768"), *FULL, n=2**19 - 1, size=2**19)
    assert 1.2 * l1 < l2 < dram / 2


def test_one_more_block_than_a_wave_takes_longer():
    body = CHAIN("float", "v * v + 1")
    one, wave, more = (seconds(body, blocks, 1024) for blocks in (1, 16, 17))
    assert wave < 1.3 * one
    assert more > 1.4 * wave


def test_occupancy_hides_latency():
    body = "int at = i; for (int j = 0; j < 8; ++j) at += 32768 + c[at]; y[i] = at;"
    full, starved = (
        profile_of(body, *FULL, size=2**18, shared_bytes=size, shared_limit=size)
        for size in (0, 100_000)
    )
    assert starved.limiter == "latency"
    assert starved.modelled_seconds > 2 * full.modelled_seconds


def test_neighbouring_shared_loads_merge_only_where_they_are_aligned():
    body = """__shared__ float s[1024]; s[t] = x[t]; __syncthreads(); float v = 0;
        for (int j = 0; j < n; ++j) {{
            float* p = s + j * {};
            v += p[0] + p[1] + p[2] + p[3] + p[4] + p[5] + p[6] + p[7];
        }}
        y[i] = v;""".format
    aligned, odd = (seconds(body(pitch), *FULL, n=24) for pitch in (8, 9))
    assert odd > 1.3 * aligned


def test_a_shared_float_atomic_is_a_loop():
    body = """__shared__ {0} s[8]; if (t < 8) s[t] = 0; __syncthreads();
        for (int j = 0; j < 16; ++j) atomicAdd(s + t % 8, ({0}) n);
        __syncthreads(); y[i] = s[0];""".format
    assert seconds(body("float"), *FULL, n=2) > 1.5 * seconds(body("int"), *FULL, n=2)


def test_an_integer_atomic_on_one_address_is_added_up_across_the_warp():
    assert seconds("atomicAdd(y, 1.0f);", *FULL) > 20 * seconds("atomicAdd(c, 1);", *FULL)


@pytest.mark.parametrize(
    "factor, total, peak", [("half", "float", 312), ("signed char", "int", 624)]
)
def test_tensor_cores_run_at_their_own_rate(factor, total, peak):
    body = f"""using namespace nvcuda::wmma;
        fragment<matrix_a, 16, 16, 16, {factor}, row_major> a;
        fragment<matrix_b, 16, 16, 16, {factor}, row_major> b;
        fragment<accumulator, 16, 16, 16, {total}> sum;
        load_matrix_sync(a, ({factor}*) x, 16); load_matrix_sync(b, ({factor}*) x, 16);
        fill_fragment(sum, 0);
        for (int j = 0; j < 128; ++j) mma_sync(sum, a, b, sum);
        store_matrix_sync(({total}*) y + i / 32 * 256, sum, 16, mem_row_major);"""
    profile = profile_of(body, 1, 512, header="#include <mma.h>\n")
    assert profile.counters["flops"] == 16 * 128 * 2 * 16**3
    assert profile.counters["non_tensor_flops"] == 0
    one_sm = profile.counters["flops"] / profile.modelled_seconds
    assert 0.5 < one_sm / (peak * 1e12 / 108) < 1


def test_streams_overlap_copies_with_kernels():
    def finish(streams):
        timeline = Timeline()
        for stream in streams:
            timeline.create(stream, blocking=True)
            for engine in ("upload", "compute", "download"):
                timeline.enqueue(stream, engine, 1.0)
        return timeline.synchronize()

    assert (finish([1, 1, 1, 1]), finish([1, 2, 3, 4])) == (12, 6)


def test_many_small_copies_cost_more_than_one_large():
    assert 1000 * A100.bus_seconds(100, True) > 10 * A100.bus_seconds(10**5, True)
