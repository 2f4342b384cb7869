"""Counters against values worked out from first principles."""

from pathlib import Path

import numpy as np
import pytest

from tests.device.virtual.bench import Bench
from tests.model.launches import as_entry, marked_line, profile_of, source_of
from warpgrade.protocol.control import Configure
from warpgrade.protocol.counters import COUNTERS, combine, totals
from warpgrade.protocol.ledger import Entry

DOCS = Path(__file__).parents[2] / "docs/authors/counters.md"
ASYNC_COPY = """asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::
    "r"((unsigned) __cvta_generic_to_shared(&s[t])), "l"(x + 4 * t), "r\""""


def line_of(body, *shape, **options):
    lines = profile_of(body, *shape, **options).lines
    return next(line for line in lines if line.place.line == marked_line(body))


@pytest.mark.parametrize(
    "index, sectors",
    [("i", 4), ("i + 1", 5), ("i * 2", 8), ("i * 8", 32), ("i * 32", 32), ("n", 1), ("i ^ 31", 4)],
)
def test_sectors_of_a_load(index, sectors):
    line = line_of(f"float v = x[{index}]; // here\ny[i] = v;", 4, 64)
    assert line.counters["global_load_requests"] == 8
    assert line.counters["global_load_sectors"] == 8 * sectors
    assert line.counters["sectors_per_request"] == line.worst_request.cost == sectors


@pytest.mark.parametrize(
    "access, block, asked, per_sector",
    [
        ("y[t] = 1", 32, 128, 32),
        ("y[t ^ 21] = 1", 32, 128, 32),
        ("((float4*) y)[t] = make_float4(n, n, n, n)", 32, 512, 32),
        ("((char*) y)[t] = 1", 32, 32, 32),
        ("y[t] = 1", 8, 32, 32),
        ("if (t >= 24) y[t] = 1", 32, 32, 32),
        ("y[t + 1] = 1", 32, 128, 25.6),
        ("((float4*) y)[t * 64] = make_float4(n, n, n, n)", 32, 512, 16),
        ("y[t * 64] = 1", 32, 128, 4),
        ("y[t * 64] = 1", 7, 28, 4),
        ("y[t] = 1", 1, 4, 4),
        ("atomicAdd(y + t / 8 * 64, 1.0f)", 32, 16, 4),
        ("atomicAdd(y + t % 4 * 64, 1.0f)", 32, 16, 4),
        ("y[t] = x[n]", 32, 132, 26.4),
    ],
)
def test_bytes_used_of_each_sector(access, block, asked, per_sector):
    counters = profile_of(f"{access};", 1, block).counters
    assert (counters["global_bytes"], counters["bytes_per_sector"]) == (asked, per_sector)
    assert counters["wasted_bytes"] == round(32 * asked / per_sector) - asked


@pytest.mark.parametrize("grid, block", [(7, 32), (32, 7), (224, 1)])
def test_neither_small_blocks_nor_busywork_hide_wasted_bytes(grid, block):
    assert profile_of("y[i * 8] = 1;", grid, block).counters["wasted_bytes"] == 224 * 28
    busy = profile_of("y[i * 8] = x[i] + x[i + 256];", grid, block).counters
    assert busy["wasted_bytes"] >= 224 * 28


@pytest.mark.parametrize(
    "body, touched",
    [
        ("y[i] = x[i];", 2048),
        ("y[i] += 1;", 1024),
        ("y[i] = x[t] + x[63 - t];", 1024 + 256),
        ("y[i * 8] = 1;", 256 * 32),
        ("atomicAdd(y, 1.0f);", 32),
    ],
)
def test_each_sector_is_touched_once(body, touched):
    assert profile_of(body, 4, 64).counters["touched_bytes"] == touched


def test_each_launch_counts_the_memory_that_it_touches():
    bench = Bench()
    arrays = [bench.zeros(256, dtype) for dtype in (np.float32, np.float32, np.int32)]
    bench.backend.configure(Configure(checks=False, counters=True))
    source = source_of("__shared__ volatile int s[64]; s[t % n] = 1; y[i] = x[i];")
    for words in (64, 32, 64):
        bench.launch(source, 4, 64, *arrays, words)
        counters = bench.backend.last_cost().profile.counters
        assert (counters["touched_bytes"], counters["shared_touched_bytes"]) == (2048, 4 * words)


@pytest.mark.parametrize(
    "body, touched",
    [
        ("y[i] = 1;", 0),
        ("s[t] = 1;", 256),
        ("s[t] = 1; s[63 - t] = 2;", 256),
        ("s[t * 16] = 1;", 256),
        ("((volatile char*) s)[t] = 1;", 64),
        ("if (blockIdx.x == 1) s[t + 64] = 1; s[t] = 1;", 512),
        ("for (int j = t; j < 1024; j += 64) s[j] = x[j];", 4096),
    ],
)
def test_shared_memory_counts_as_touched_only_where_a_block_writes_it(body, touched):
    body = f"extern __shared__ volatile float s[]; {body}"
    counters = profile_of(body, 3, 64, shared_bytes=4096).counters
    assert (counters["shared_bytes"], counters["shared_touched_bytes"]) == (4096, touched)
    assert counters["shared_unused_bytes"] == 4096 - touched


@pytest.mark.parametrize(
    "fetch, asked, into_registers",
    [
        ("s[t] = ((float4*) x)[t];", 512, 512),
        (f"{ASYNC_COPY}(16));", 512, 0),
        (f"{ASYNC_COPY}(6));", 192, 0),
        (f"{ASYNC_COPY}(16)); y[t] = x[t];", 768, 128),
    ],
)
def test_an_asynchronous_copy_loads_no_register(fetch, asked, into_registers):
    body = f'extern __shared__ float4 s[]; {fetch} asm volatile("cp.async.wait_all;");'
    counters = profile_of(body, 1, 32, shared_bytes=512).counters
    assert (counters["global_bytes"], counters["register_load_bytes"]) == (asked, into_registers)


@pytest.mark.parametrize(
    "read, lane_bytes",
    [
        ("s[t]", 64 * 4),
        ("s[n]", 64 * 4),
        ("t < 5 ? s[t] : 0", 5 * 4),
        ("((volatile double*) s)[0]", 64 * 8),
        ("atomicAdd((float*) s, 1)", 0),
    ],
)
def test_a_shared_load_counts_its_bytes_for_each_lane(read, lane_bytes):
    body = f"extern __shared__ volatile float s[]; s[t] = 1; __syncthreads(); y[i] = {read};"
    counters = profile_of(body, 3, 64, shared_bytes=4096).counters
    assert counters["shared_load_bytes"] == 3 * lane_bytes


@pytest.mark.parametrize("who, flops", [("t == 0", 20), ("t % 32 == 0", 40), ("t < 2", 0)])
def test_arithmetic_is_serial_where_a_lane_works_alone(who, flops):
    body = f"float v = x[i] * 3; if ({who}) for (int j = 0; j < 20; j++) v += x[j]; y[i] = v;"
    assert profile_of(body, 3, 64).counters["serial_flops"] == flops


def test_sectors_and_banks_of_random_addresses():
    rng = np.random.default_rng(0)
    for _ in range(5):
        times, plus, modulus, lanes = map(int, rng.integers(1, (99, 99, 1024, 33)))
        words = {(t * times + plus) % modulus for t in range(lanes)}
        counters = profile_of(
            f"__shared__ volatile float s[1024]; int at = (t * {times} + {plus}) % {modulus};"
            "s[at] = x[at];",
            block=lanes,
        ).counters
        assert counters["global_sectors"] == len({word // 8 for word in words})
        assert counters["global_bytes"] == 4 * len(words)
        assert counters["shared_wavefronts"] == np.bincount([w % 32 for w in words]).max()


def test_the_costliest_request_shows_its_idle_lanes():
    request = line_of("if (t < 3)\ny[t * 100] = 1; // here").worst_request
    assert (request.space, request.width, request.cost) == ("global", 4, 3)
    assert request.offsets == (0, 400, 800, *[None] * 29)


@pytest.mark.parametrize("pitch, ways", [(32, 32), (33, 1), (34, 2), (48, 16)])
def test_bank_conflicts_down_a_column(pitch, ways):
    body = f"""__shared__ float tile[32][{pitch}];
        tile[threadIdx.y][t] = x[t];
        __syncthreads();
        y[t] = tile[t][threadIdx.y]; // here"""
    counters = line_of(body, 1, (32, 32)).counters
    assert counters["shared_requests"] == 32
    assert counters["shared_wavefronts"] == 32 * ways
    assert counters["bank_conflicts_per_request"] == ways - 1


def test_wide_shared_accesses_take_more_passes_without_conflict():
    body = """__shared__ float4 s[32]; s[t] = ((float4*) x)[t]; __syncthreads();
        ((float4*) y)[t] = s[31 - t];"""
    counters = profile_of(body).counters
    assert (counters["shared_wavefronts"], counters["bank_conflicts"]) == (8, 0)
    assert (counters["global_sectors"], counters["excess_sectors"]) == (32, 0)


@pytest.mark.parametrize("test, split, lanes", [("t % 4 == 0", 4, 8), ("t < 64", 0, 32)])
def test_divergence_and_active_lanes(test, split, lanes):
    body = f"if ({test})\ny[i] = x[i] * 3; // here"
    counters = profile_of(body, 1, 128).counters
    assert (counters["branches"], counters["divergent_branches"]) == (4, split)
    assert line_of(body, 1, 128).counters["active_lanes"] == lanes


@pytest.mark.parametrize(
    "update, conflicts, hottest",
    [
        ("atomicAdd(y, 1.0f)", 8 * 31, 256),
        ("atomicAdd(c, 1)", 8 * 31, 8),  # The assembler adds up each warp's first,
        ("atomicAdd(c + (int) x[i], 1)", 8 * 31, 256),  # but only where it knows they agree.
        ("atomicAdd(c + i * 16, 1)", 0, 1),
    ],
)
def test_atomic_contention(update, conflicts, hottest):
    counters = profile_of(f"{update};", 4, 64).counters
    assert counters["global_atomics"] == 256
    assert (counters["atomic_conflicts"], counters["hottest_atomics"]) == (conflicts, hottest)


def test_only_block_barriers_are_barriers():
    counters = profile_of("__syncthreads(); __syncwarp(); __syncthreads();", 3, 96).counters
    assert (counters["barriers"], counters["warp_instructions"]) == (18, 9)


def test_instructions_by_kind_and_flops():
    single = profile_of("y[i] = fmaf(x[i], x[i], 2.0f) * 3.0f;", 2, 48).counters
    assert (single["float32_instructions"], single["float64_instructions"]) == (8, 0)
    assert (single["flops"], single["memory_instructions"]) == (96 * 3, 8)
    assert single["non_tensor_flops"] == single["flops"]
    double = profile_of("y[i] = x[i] * 0.1;").counters
    assert (double["float32_instructions"], double["float64_instructions"]) == (0, 3)
    kinds = [name for name in double if name.endswith("_instructions") and "thread" not in name]
    assert sum(double[name] for name in (*kinds, "barriers")) == double["instructions"]


def test_dram_is_read_once_however_often_a_sector_is_used():
    counters = profile_of("y[i] = x[t];", 8, 256).counters
    assert counters["dram_bytes"] == 4 * 256 + 4 * 8 * 256


def test_local_memory():
    body = "volatile float a[16]; a[n] = x[i]; y[i] = a[c[i]];"
    counters = profile_of(body).counters
    assert (counters["local_requests"], counters["local_sectors"]) == (2, 8)
    assert (counters["local_bytes"], counters["spill_bytes"]) == (64, 0)


@pytest.mark.parametrize(
    "block, shared, occupancy", [(256, 0, 100), (32, 0, 50), (768, 0, 75), (256, 40_000, 50)]
)
def test_occupancy(block, shared, occupancy):
    counters = profile_of("y[i] = 1;", 1, block, shared_bytes=shared).counters
    assert (counters["occupancy"], counters["shared_bytes"]) == (occupancy, shared)
    assert 0 < counters["registers"] <= 32


def test_lines_add_up_to_the_launch():
    profile = profile_of("float v = x[i * 2];\nv = v * v + n;\ny[i] = v;", 64, 256)
    for name, value in combine(line.counters for line in profile.lines).items():
        assert profile.counters[name] == value
    shares = sum(line.modelled_seconds for line in profile.lines)
    assert 0 < profile.modelled_seconds - shares < 1e-6


def test_totals_join_each_counter_in_its_own_way():
    small, large = profile_of("y[i * 8] = 1;", 1, 32), profile_of("y[i] = 1;", 3, 256)
    copies = (
        Entry("upload", size=10),
        Entry("upload", size=5, pinned=True),
        Entry("download", size=7),
    )
    counters = totals((as_entry(small), as_entry(large), *copies), 99)
    assert counters.keys() == COUNTERS.keys()
    assert counters["sectors_per_request"] == (32 + 24 * 4) / 25
    assert counters["registers"] == max(small.counters["registers"], large.counters["registers"])
    wanted = {"occupancy": 50, "blocks": 3, "launches": 2, "peak_device_bytes": 99}
    wanted |= {"bytes_to_device": 15, "bytes_to_host": 7, "pageable_bytes": 17}
    assert {name: counters[name] for name in wanted} == wanted


def documented(name, counter):
    joined = "ratio of sums" if counter.ratio_of else counter.join.__name__.replace("add", "sum")
    joined = "" if counter.scope == "program" else joined
    nsight = f"`{counter.nsight}`" if counter.nsight else "none"
    return f"| `{name}` | {counter.description} | {counter.scope} | {joined} | {nsight} |"


def test_the_docs_list_the_counters_as_they_are_declared():
    rows = [line for line in DOCS.read_text().splitlines() if line.startswith("| `")]
    assert rows == [documented(*item) for item in COUNTERS.items()]
