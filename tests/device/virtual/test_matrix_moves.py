"""`ldmatrix` and `movmatrix`: the PTX ISA's layouts, the detectors, and bank conflicts."""

import numpy as np
import pytest

from tests.device.virtual.bench import Bench, compiled, marked_lines
from tests.device.virtual.garbage import garbage_words, with_hole
from tests.model.launches import as_entry, profile_of
from warpgrade.advice.kernels import kernel_advice
from warpgrade.device.assembler import assemble
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.tracing import Thread

LANE = np.arange(32)
FORMS = [(matrices, trans) for matrices in (1, 2, 4) for trans in ("", ".trans")]


def kernel(matrices, trans="", space=".shared", at="tile + starts[t]", between="__syncthreads();"):
    """Fill `tile` from `given`, and store the registers that ldmatrix gives each lane."""
    results = ", ".join(f"%{i}" for i in range(matrices))
    outputs = ", ".join(f'"=r"(r[{i}])' for i in range(matrices))
    address = f'"r"((unsigned) __cvta_generic_to_shared({at}))' if space else f'"l"({at})'
    instruction = f"ldmatrix.sync.aligned.m8n8.x{matrices}{trans}{space}.b16"
    return f"""__global__ void k(unsigned* given, int* starts, unsigned* out) {{
        __shared__ __align__(16) unsigned short tile[2048];
        int t = threadIdx.x;
        for (int i = t; i < 1024; i += blockDim.x) ((unsigned*) tile)[i] = given[i];
        {between}
        unsigned r[{matrices}];
        asm volatile("{instruction} {{{results}}}, [%{matrices}];" : {outputs} : {address} : "memory");  // here
        for (int i = 0; i < {matrices}; i++) out[t * {matrices} + i] = r[i];
    }}"""  # noqa: E501


def expected(tile, starts, matrices, trans):
    """By the ISA: lanes 8j to 8j + 7 give matrix j's rows, and four lanes in turn get each row."""
    found = np.empty((32, matrices, 2), tile.dtype)
    for j in range(matrices):
        matrix = np.array([tile[start : start + 8] for start in starts[8 * j : 8 * j + 8]])
        found[:, j] = (matrix.T if trans else matrix).reshape(32, 2)
    return found


def run(bench, source, starts, matrices=4, tile=None):
    tile = tile or bench.zeros(2048, np.uint16)
    out = bench.empty((len(starts), matrices, 2), np.uint16)
    bench.launch(source, 1, len(starts), tile, bench.put(starts.astype(np.int32)), out)
    return out


@pytest.mark.parametrize("space", [".shared", ""])
@pytest.mark.parametrize("matrices, trans", FORMS)
def test_layouts(bench, matrices, trans, space):
    source = kernel(matrices, trans, space)
    assert assemble(compiled(source), (8, 0)).kernels
    for seed in range(4):
        rng = np.random.default_rng(seed)
        tile, starts = (
            rng.integers(2**16, size=2048, dtype=np.uint16),
            rng.integers(256, size=32) * 8,
        )
        out = run(bench, source, starts, matrices, bench.put(tile))
        assert np.array_equal(bench.get(out), expected(tile, starts, matrices, trans))


def test_movmatrix_transposes(bench):
    source = """__global__ void k(unsigned* m) {
        asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(m[threadIdx.x]));
    }"""
    assert assemble(compiled(source), (8, 0)).kernels
    matrix = np.random.default_rng(0).integers(2**16, size=(8, 8), dtype=np.uint16)
    bench.launch(source, 1, 32, held := bench.put(matrix))
    assert np.array_equal(bench.get(held), matrix.T)


@pytest.mark.parametrize("matrices, trans", FORMS)
def test_an_unwritten_word_spoils_only_the_registers_that_get_it(matrices, trans):
    bench, starts = Bench(), LANE * 8
    word = np.random.default_rng(matrices).integers(32 * matrices)
    tile = with_hole(bench, np.zeros(2048, np.uint16), 4 * word, 4)
    out = run(bench, kernel(matrices, trans), starts, matrices, tile)
    reached = expected(np.arange(2048) // 2 == word, starts, matrices, trans).any(axis=2)
    assert garbage_words(bench, out) == np.flatnonzero(reached).tolist()


@pytest.mark.parametrize("space", [".shared", ""])
def test_lanes_that_give_no_address_may_hold_anything(space):
    bench, source = Bench(), kernel(2, space=space)
    starts = with_hole(bench, LANE.astype(np.int32) * 8, 4 * 16, 4 * 16)
    bench.launch(source, 1, 32, bench.zeros(1024), starts, out := bench.empty(64))
    assert (set(bench.get(out)), bench.findings()) == ({0}, [])


FAULTY = {
    "a row past the end": ("out-of-bounds", kernel(4), LANE * 8 + 1800),
    "rows padded by one element": ("misaligned", kernel(4), LANE * 33),
    "no barrier after the fill": ("race", kernel(4, between=""), np.arange(64) * 8),
    "half a warp": ("barrier-divergence", kernel(2, between="if (t > 15) return;"), LANE * 8),
}


@pytest.mark.parametrize("kind, source, starts", FAULTY.values(), ids=FAULTY)
def test_faults(kind, source, starts):
    bench = Bench()
    run(bench, source, starts)
    (finding,) = bench.findings()
    assert finding.kind == kind
    assert marked_lines(source) <= {finding.line, finding.other_line}


def test_the_rows_must_be_in_shared_memory():
    bench = Bench()
    with pytest.raises(cmd.DeviceError, match=r"outside shared memory\. Copy the tile"):
        run(bench, kernel(4, space="", at="(unsigned short*) given + starts[t]"), LANE * 8)
    assert [finding.kind for finding in bench.findings()] == ["exception"]
    run(bench, kernel(4, space=""), LANE * 8)
    assert bench.findings() == []


def test_a_store_races_with_another_warps_ldmatrix():
    source = kernel(4).replace(
        "for (int i = 0; i < 4;", "tile[8 * t ^ 256] = 1; for (int i = 0; i < 4;"
    )
    bench = Bench()
    run(bench, source, np.arange(64) * 8)
    assert [(it.kind, it.severity) for it in bench.findings()] == [("race", "error")]


@pytest.mark.parametrize("matrices", [1, 2, 4])
def test_each_matrix_takes_as_many_passes_as_its_busiest_bank_has_rows(matrices):
    rng, bench = np.random.default_rng(0), Bench(counters=True)
    # Pairs of lanes that coincide halve the phases of an ordinary wide load, but not of this.
    patterns = [LANE, LANE * 8, LANE // 2, LANE * 0, *rng.integers(256, size=(6, 32))]
    for pieces in patterns:
        run(bench, source := kernel(matrices), pieces * 8, matrices)
        lines = bench.backend.last_cost().profile.lines
        (counters,) = (it.counters for it in lines if {it.place.line} == marked_lines(source))
        rows = pieces.reshape(4, 8)[:matrices]
        passes = sum(np.bincount(np.unique(each) % 8).max() for each in rows)
        assert (counters["shared_requests"], counters["shared_wavefronts"]) == (1, passes)
        assert counters.get("bank_conflicts", 0) == passes - matrices


def bank_advice(pitch, piece):
    body = f"""__shared__ __align__(16) unsigned short tile[32][{pitch}];
        unsigned sum = 0, a, b, c2, d;
        for (int j = 0; j < 64; j++) {{
            unsigned at = __cvta_generic_to_shared(&tile[t % 32][8 * ({piece})]);
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {{%0, %1, %2, %3}}, [%4];"
                         : "=r"(a), "=r"(b), "=r"(c2), "=r"(d) : "r"(at));
            sum += a + b + c2 + d;
        }}
        c[i] = sum;"""
    advice = kernel_advice([as_entry(profile_of(body, 32, 256))])
    return [it.finding.message for it in advice if it.finding.kind == "bank-conflicts"]


def test_both_repairs_of_bank_conflicts_work():
    (message,) = bank_advice(64, "j % 8")
    assert "takes 32 passes for each warp, where 4 would do" in message
    assert "odd multiple of 16 bytes" in message
    assert bank_advice(72, "j % 8") == []
    assert "XOR the number of each 16-byte piece with its row's" in message
    assert bank_advice(64, "j % 8 ^ t % 8") == []


@pytest.mark.parametrize("thread, words", [(3, range(12, 16)), (20, [])])
def test_a_trace_shows_the_row_that_the_thread_addressed(thread, words):
    bench, source = Bench(), kernel(2)
    bench.backend.follow(Thread((0, 0, 0), (thread, 0, 0)))
    run(bench, source, LANE * 8, 2)
    (trace,) = bench.backend.follow(None)
    visits = [it for it in trace.visits if {it.place.line} == marked_lines(source)]
    shown = [action.text for visit in visits for action in visit.actions if "tile" in action.text]
    assert not any("bounds" in action.text for visit in visits for action in visit.actions)
    assert shown == [f"tile[{word}] = 0" for word in words]
