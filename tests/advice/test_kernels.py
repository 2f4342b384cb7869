"""Each kind of advice names the right line of a slow kernel, and is absent once it is fixed."""

import pytest

from tests.device.virtual.bench import HOST_LINE
from tests.model.launches import as_entry, marked_line, profile_of
from warpgrade.advice import advise

FULL = 256, 256
TILE = """__shared__ float tile[32][{}];
    for (int j = 0; j < 4; ++j) tile[t / 32 + 8 * j][t % 32] = x[i + j * 65536];
    __syncthreads();
    for (int j = 0; j < 4; ++j)
        y[i + j * 65536] = tile[t % 32][t / 32 + 8 * j]; // here""".format
PATHS = """float v = x[i];
    if ({}) // here
        for (int j = 0; j < 99; ++j) v = v * v + 1;
    else
        for (int j = 0; j < 99; ++j) v = v * 3 + v * v;
    y[i] = v;""".format
SHARED_SUM = """__shared__ float s[256]; s[t] = 0; __syncthreads();
    atomicAdd(s + {}, x[i]); // here
    __syncthreads(); y[i] = s[t];""".format
TABLE = """float a[32];
    for (int j = 0; j < 32; ++j) a[j] = x[t] + j; // here
    y[i] = a[{}];""".format
MANY_VALUES = """float a[48]; volatile float* v = x;
    for (int j = 0; j < 48; ++j) a[j] = v[t]; for (int j = 0; j < 48; ++j) v[t] = a[j]; // here"""


def advice_for(body, *shape, **options):
    return advise([as_entry(profile_of(body, *(shape or FULL), size=2**19, **options))])


@pytest.mark.parametrize(
    "kind, slow, mended, words",
    [
        (
            "uncoalesced",
            "y[t * 256 + blockIdx.x] = x[i]; // here",
            "y[i] = x[i];",
            "store touches 32 sectors for each warp, where 4 would do: neighbouring threads "
            "write 1,024 bytes apart",
        ),
        ("uncoalesced", "y[i] = x[i * 4]; // here", "y[i] = x[i + 1];", "an array of its own"),
        ("uncoalesced", "y[i] = x[i * i % 65521]; // here", "y[i] = x[i];", "grouping it by place"),
        ("bank-conflicts", TILE(32), TILE(33), "takes 32 passes for each warp, where 1 would do"),
        ("divergence", PATHS("t % 2"), PATHS("t / 32 % 2"), "only 16 of its 32 lanes"),
        ("contended-atomics", "atomicAdd(y, x[i]); // here", "atomicAdd(y + i, x[i]);", "65,536"),
        ("contended-atomics", SHARED_SUM("t / 32"), SHARED_SUM("t"), "32 threads of a warp"),
        ("float64", "y[i] = x[i] * 0.1; // here", "y[i] = x[i] * 0.1f;", "3 float64 instructions"),
        ("spills", TABLE("c[t]"), TABLE("7"), "128 bytes for each thread"),
    ],
    ids=lambda value: value[:18],
)
def test_advice_at_the_line(kind, slow, mended, words):
    first, *_ = advice_for(slow)
    assert (first.kind, first.severity, first.kernel) == (kind, "advice", "k")
    assert (first.file, first.line) == ("kernel.cu", marked_line(slow))
    assert words in first.message
    assert "modelled" in first.message
    assert advice_for(mended) == ()


def test_registers_that_spill():
    (finding,) = advice_for(MANY_VALUES, attribute="__launch_bounds__(1024, 2)")
    assert (finding.kind, finding.line) == ("spills", marked_line(MANY_VALUES))
    assert "more than its 32 registers" in finding.message
    assert "spills" not in {finding.kind for finding in advice_for(MANY_VALUES)}


@pytest.mark.parametrize(
    "shape, options, words",
    [
        ((1, 1), {}, "This launch has 1 thread,"),
        ((2, 256), {}, "This launch has 512 threads"),
        ((8192, 8), {}, "These blocks have 8 threads each"),
        (FULL, {"shared_bytes": 10**5, "shared_limit": 10**5}, "Only 256 threads"),
    ],
)
def test_too_few_threads_is_said_at_the_launch(shape, options, words):
    body = "for (; i < 65536; i += gridDim.x * blockDim.x) y[i] = x[i];"
    first, *_ = advice_for(body, *shape, **options)
    assert (first.kind, first.file, first.line) == ("too-few-threads", HOST_LINE.file, 1)
    assert words in first.message


def test_a_launch_with_little_to_do_is_not_told_to_spread_it():
    assert advice_for("y[i] = x[i];", 1, 256) == ()


def test_float64_that_is_stored_is_meant():
    assert advice_for("((double*) y)[i] = x[i] * 0.1;") == ()


def test_a_small_launch_hears_what_would_matter_in_a_large_one():
    (finding,) = advice_for("y[t * 64] = x[i];", 1, 32)
    assert "on a full card" in finding.message


def test_the_larger_saving_comes_first():
    body = "y[t * 256 + blockIdx.x] = x[i] * 0.1;"
    assert [finding.kind for finding in advice_for(body)] == ["uncoalesced", "float64"]
    body += "float v = x[i]; for (int j = 0; j < 400; ++j) v = v * 0.3 + 0.1; x[i] = v;"
    assert advice_for(body)[0].kind == "float64"


@pytest.mark.parametrize(
    "slow, mended",
    [
        (TILE(32), TILE(33)),
        ("y[t * 256 + blockIdx.x] = x[i];", "y[i] = x[i];"),
        (PATHS("t % 2"), PATHS("t / 32 % 2")),
    ],
    ids=["banks", "sectors", "paths"],
)
def test_the_saving_foretold_is_what_the_mended_kernel_gains(slow, mended):
    before, after = (profile_of(body, *FULL, size=2**19) for body in (slow, mended))
    foretold = max(waste.seconds for waste in before.wastes)
    assert foretold == pytest.approx(before.modelled_seconds - after.modelled_seconds, rel=0.2)
