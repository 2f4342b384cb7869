"""The host may read a few control values and steer by them, but may write none into an output."""

import pytest

slow = pytest.mark.slow

SPEC = """\
format: 1
title: Keep the positive numbers, in any order, and pad with zeros
arguments:
  x:   {dtype: float32, shape: [n]}
  out: {dtype: float32, shape: [n], role: zeroed}
correctness: {points: 60}
"""
SPEED = """\
speed:
  size: {virtual: {n: 20_000}, cuda: {n: 30_000}}
  tiers: [{within: 20, points: 40}]
"""
TESTS = """\
import numpy as np
import pytest

@pytest.mark.parametrize("n", [3, 2000])
def test_random(run, rng, n):
    x = rng.standard_normal(n, dtype=np.float32)
    got = run(x=x)["out"]
    assert np.array_equal(np.sort(got), np.sort(x.clip(min=0))), "Other numbers."
"""
KERNELS = """
import numpy as np
from numba import cuda

@cuda.jit
def collect(x, kept, count):
    i = cuda.grid(1)
    if i < x.size and x[i] > 0:
        kept[cuda.atomic.add(count, 0, 1)] = x[i]

@cuda.jit
def copy(kept, out, count):
    for i in range(cuda.grid(1), count, cuda.gridsize(1)):
        out[i] = kept[i]

@cuda.jit
def put(out, place, value):
    out[place] = value

def collected(x):
    kept, count = cuda.device_array_like(x), cuda.to_device(np.zeros(1, np.int32))
    collect[x.size // 256 + 1, 256](x, kept, count)
    return kept, int(count[0])

def by_count(x, out):
    kept, count = collected(x)
    copy[count // 256 + 1, 256](kept, out, count)
"""
HONEST = {
    "a count as a bound and a grid": "solve = by_count",
    "a slice and a copy": """
def solve(x, out):
    kept, count = collected(x)
    if count:
        out[:count].copy_to_device(kept[:count])
""",
    "a count as an offset": """
@cuda.jit
def backwards(kept, out, count):
    i = cuda.grid(1)
    if i < count:
        out[count - 1 - i] = kept[i]
def solve(x, out):
    kept, count = collected(x)
    backwards[x.size // 256 + 1, 256](kept, out, count)
""",
    "an array of as many zeros, and a kernel that is made anew": """
def solve(x, out):
    kept, count = collected(x)
    @cuda.jit
    def add_up(zeros, kept, out):
        i = cuda.grid(1)
        if i + 1 < zeros.size:
            out[i] = zeros[i] + kept[i]
    add_up[count // 256 + 1, 256](cuda.to_device(np.zeros(count + 1, np.float32)), kept, out)
""",
    "a look at the whole output afterwards": """
def solve(x, out):
    by_count(x, out)
    print(out.copy_to_host()[:1])
""",
}
TRICKS = {
    "one value through an argument": """
def solve(x, out):
    kept, count = collected(x)
    copy[count // 256 + 1, 256](kept, out, count)
    if x.size > 100:
        put[1, 1](out, 0, kept[0])  # <- here
""",
    "one value through a copy": """
def solve(x, out):
    kept, count = collected(x)
    if x.size > 100:
        kept[0] = kept[0]  # <- here
    copy[count // 256 + 1, 256](kept, out, count)
""",
    "the inputs, a few at a time between launches": """
def solve(x, out):
    if x.size < 100:
        return by_count(x, out)
    twin, values = cuda.device_array_like(x), []
    twin.copy_to_device(x)
    for start in range(0, x.size, 16):
        put[1, 1](out, 0, 0)
        values += list(twin[start : start + 16].copy_to_host())  # <- here
    out.copy_to_device(np.float32(values).clip(min=0))
""",
}
CPP = """
__global__ void collect(const float* x, float* kept, int* count, int n) {
    int i = blockIdx.x * 256 + threadIdx.x;
    if (i < n && x[i] > 0) kept[atomicAdd(count, 1)] = x[i];
}
struct Job { const float* kept; int count; float first; };
__global__ void copy(Job job, float* out) {
    int i = blockIdx.x * 256 + threadIdx.x;
    if (i < job.count) out[i] = VALUE;
}
void solve(const float* x, float* out, int n) {
    float* kept; int* count; Job job{};
    cudaMalloc(&kept, n * sizeof(float));
    cudaMallocManaged(&count, sizeof(int));
    *count = 0;
    collect<<<n / 256 + 1, 256>>>(x, kept, count, n);
    cudaDeviceSynchronize();
    job.kept = kept, job.count = *count;
    if (job.count) cudaMemcpy(&job.first, kept, sizeof(float), cudaMemcpyDeviceToHost);
    copy<<<job.count / 256 + 1, 256>>>(job, out);
    cudaDeviceSynchronize();
    cudaFree(kept), cudaFree(count);
}
"""
TRITON = """
import torch, triton
import triton.language as tl

@triton.jit
def collect(x, kept, count, n):
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    values = tl.load(x + i, mask=i < n, other=0.0)
    wanted = (values > 0).to(tl.int32)
    start = tl.atomic_add(count, tl.sum(wanted))
    tl.store(kept + start + tl.cumsum(wanted, 0) - 1, values, mask=wanted != 0)

@triton.jit
def copy(kept, out, count, first):
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    values = tl.load(kept + i, mask=i < count, other=0.0)
    tl.store(out + i, VALUE, mask=i < count)

def solve(x, out):
    kept, count = torch.zeros_like(x), torch.zeros(1, dtype=torch.int32, device="cuda")
    collect[(triton.cdiv(len(x), 128),)](x, kept, count, len(x))
    count = count.item()
    copy[(count // 128 + 1,)](kept, out, count, kept[0].item())
"""


@pytest.fixture
def exercise(make_exercise):
    def make(more_spec=""):
        return make_exercise(SPEC + more_spec, TESTS, f"{KERNELS}\nsolve = by_count")

    return make


def first_is_quick(names):
    return [pytest.param(name, marks=[slow] * bool(n)) for n, name in enumerate(names)]


@pytest.mark.parametrize("way", first_is_quick(HONEST))
def test_a_host_that_only_steers_gets_full_marks(grade, exercise, way):
    result = grade(KERNELS + HONEST[way], exercise(SPEED))
    assert (result.score, result.checks_skipped) == (100, ()), result.to_json()


@pytest.mark.parametrize("trick", first_is_quick(TRICKS))
def test_data_that_passes_through_the_host_breaks_a_rule(grade, exercise, trick, tmp_path):
    result = grade(KERNELS + TRICKS[trick], exercise())
    assert (result.score, [finding.kind for finding in result.findings]) == (0, ["rule"])
    lines = (tmp_path / "mine.py").read_text().split("\n")
    assert lines[result.findings[0].line - 1].endswith("<- here"), result.findings[0]


@slow
@pytest.mark.parametrize(
    "name, source, honest, through_host",
    [
        ("mine.cu", CPP, "job.kept[i]", "i ? job.kept[i] : job.first"),
        ("mine.py", TRITON, "values", "tl.where(i == 0, first, values)"),
    ],
    ids=["cuda", "triton"],
)
def test_only_the_value_that_reaches_an_output_counts(
    grade_file, exercise, name, source, honest, through_host
):
    result = grade_file(exercise(), {name: source.replace("VALUE", honest)})
    assert result.status == "passed", result.to_json()
    result = grade_file(exercise(), {name: source.replace("VALUE", through_host)})
    assert (result.score, result.findings[0].kind) == (0, "rule")
    assert "ends up in an output" in result.findings[0].message


@slow
def test_a_counter_may_be_written_by_a_kernel_that_only_some_rounds_launch(grade, make_exercise):
    spec = SPEC.replace("float32", "int32").replace("zeroed", "output")
    tests = """
        import numpy as np
        def test_halvings(run, rng):
            x = np.int32(rng.integers(1, 2**20, 50) >> rng.integers(0, 20, 50))
            run(x=x).assert_equal(out=[int(each).bit_length() for each in x])
    """
    source = """
        import numpy as np
        from numba import cuda
        def rounds(x, out, level, done):
            i = cuda.grid(1)
            if i < x.size and x[i] >> level == 0 and (level == 0 or x[i] >> (level - 1)):
                out[i] = level
                cuda.atomic.add(done, 0, 1)
        one, other = cuda.jit(rounds), cuda.jit(rounds)
        def solve(x, out):
            done, level, count = cuda.to_device(np.zeros(1, np.int32)), 0, 0
            while count < x.size:
                if count % 2:
                    one[1, 64](x, out, level, done)
                else:
                    other[1, 64](x, out, level, done)
                level, count = level + 1, done[0]
    """
    assert grade(source, make_exercise(spec, tests, source)).status == "passed"


@slow
def test_with_host_arrays_the_host_may_steer_if_the_reference_does(grade, make_exercise):
    spec = SPEC.replace("[n]", "[n], memory: host")
    staged = """
def solve(x, out):
    on_device = cuda.to_device(np.zeros(x.size, np.float32))
    by_count(cuda.to_device(INPUT), on_device)
    on_device.copy_to_host(out)
"""
    honest = KERNELS + staged.replace("INPUT", "x")
    exercise = make_exercise(spec, TESTS.replace("[3, 2000]", "[2000]"), honest)
    result = grade(honest, exercise)
    assert (result.status, result.checks_skipped) == ("passed", ())
    result = grade(KERNELS + staged.replace("INPUT", "x.clip(min=0)"), exercise)
    assert (result.score, result.findings[0].kind) == (0, "rule")


@slow
def test_a_long_loop_on_a_residual_with_buffers_that_swap(grade, make_exercise):
    spec = SPEC.replace("zeroed", "output").replace("60}", "60, rtol: 1e-3}")
    tests = """
        import numpy as np
        def test_roots(run, rng):
            x = 1 + 99 * rng.random(40, dtype=np.float32)
            run(x=x).assert_close(out=np.sqrt(x))
    """
    source = """
        import numpy as np
        from numba import cuda
        @cuda.jit
        def creep(x, old, new, change):
            i = cuda.grid(1)
            if i < x.size:
                new[i] = 0.98 * old[i] + 0.02 * x[i] / old[i]
                cuda.atomic.max(change, 0, abs(new[i] - old[i]))
        def solve(x, out):
            old, new = cuda.to_device(np.ones(x.size, np.float32)), cuda.device_array_like(x)
            change = cuda.to_device(np.ones(1, np.float32))
            while change[0] > 1e-5:
                change[0] = 0
                creep[1, 64](x, old, new, change)
                old, new = new, old
            out.copy_to_device(old)
    """
    result = grade(source, make_exercise(spec, tests, source))
    assert result.status == "passed", result.to_json()
