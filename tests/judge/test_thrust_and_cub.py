"""Thrust and CUB may fill and copy for a `.cu` submission, but not do its work."""

import subprocess

import pytest

import warpgrade
from warpgrade.device.kernel_code import identify
from warpgrade.protocol.commands import Module
from warpgrade.toolchains.cuda import Toolchain

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("cuda_toolchain")]

HEAD = """\
#include <cub/block/block_load.cuh>
#include <cub/device/device_reduce.cuh>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/sequence.h>
struct Twice { __host__ __device__ float operator()(float x) const { return 2 * x; } };
struct Point { float x; __host__ __device__ Point() : x(1) {} __host__ __device__ ~Point() {} };
using Vector = thrust::device_vector<float>;
using Pointer = thrust::device_ptr<float>;
"""
HOUSEKEEPING = """
    auto first = thrust::device_pointer_cast(a);
    Vector zeros(n), ones(n, 1), given(first, first + n);
    thrust::device_vector<double> wide = given;
    thrust::device_vector<Point> points(n);
    zeros.resize(2 * n);
    thrust::fill_n(thrust::device, out, n, 1);
    thrust::sequence(zeros.begin(), zeros.end());
    thrust::copy(given.rbegin(), given.rend(), ones.begin());
    thrust::copy_n(thrust::make_constant_iterator(2), n, ones.begin());
"""
ROUTINES = """
    Pointer x(out);
    thrust::transform(x, x + n, x, Twice());
    thrust::for_each(x, x + n, [] __device__(float& value) { value += 1; });
    thrust::tabulate(x, x + n, Twice());
    thrust::copy_n(thrust::make_transform_iterator(x, Twice()), n, x);
    thrust::copy_n(x, n, thrust::make_permutation_iterator(x, thrust::device_ptr<int>()));
    thrust::fill_n(thrust::make_permutation_iterator(x, thrust::device_ptr<int>()), n, 1);
    size_t bytes;
    cub::DeviceReduce::Sum(nullptr, bytes, a, out, n);
"""
OWN_KERNEL = """
namespace mine {
__global__ void add(thrust::device_ptr<const float> a, const float* b, float* out, int n) {
    int first = blockIdx.x * 256, i = first + threadIdx.x;
    float items[1];
    cub::BlockLoad<float, 256, 1>().Load(b + first, items, n - first, 0.0f);
    if (i < n) out[i] = a[i] + items[0];
}
}
"""
LAUNCH = "mine::add<<<(n + 255) / 256, 256>>>(thrust::device_pointer_cast(a), b, out, n);"
TRANSFORM = (
    "thrust::transform(thrust::device, a, a + n, b, out, "
    "[] __device__(float x, float y) { return x + y; });"
)


@pytest.fixture
def write(tmp_path):
    def write_solve(body, kernel=""):
        signature = "void solve(const float* a, const float* b, float* out, int n)"
        (path := tmp_path / "mine.cu").write_text(f"{HEAD}{kernel}{signature} {{\n{body}\n}}\n")
        return path

    return write_solve


@pytest.fixture
def grade(write, make_exercise):
    def grade_solve(body, kernel="", more_spec=""):
        exercise = make_exercise(more_spec=more_spec)
        return warpgrade.grade(exercise, write(body, kernel), device="virtual", sandbox="local")

    return grade_solve


def work_of_kernels(path):
    toolchain = Toolchain.installed()
    command = [*toolchain.cuda_compiler("device"), *toolchain.prelude("prelude", "device")]
    ptx = subprocess.check_output([*command, "-w", "-O1", "-g0", "-S", path, "-o", "-"])
    names = [part.partition("(")[0] for part in ptx.decode().split(".entry ")[1:]]
    # CUB only asks for the attributes of its empty kernel.
    module = Module(1, {name: () for name in names if "EmptyKernel" not in name}, {})
    return {name: code.library for name, code in identify(ptx, module).items()}


@pytest.mark.parametrize(
    "body, work", [(HOUSEKEEPING, "housekeeping"), (ROUTINES, "routine")], ids=["fills", "routines"]
)
def test_each_kernel_of_the_library_is_known_by_its_name(write, body, work):
    found = work_of_kernels(write(body))
    assert len(found) >= body.count("thrust::") // 2
    assert found == dict.fromkeys(found, work)


def test_a_transform_with_the_students_functor_breaks_a_rule_at_its_line(grade):
    result = grade(f"{LAUNCH}\n{TRANSFORM}", OWN_KERNEL)
    (finding,) = result.findings
    assert (result.score, finding.kind) == (0, "rule")
    assert finding.line == (HEAD + OWN_KERNEL).count("\n") + 3
    assert "a library's kernel" in finding.message


def test_an_exercise_may_allow_it(grade):
    result = grade(TRANSFORM, more_spec="library_routines: true")
    assert result.correct, result.to_json()


def test_fills_copies_and_a_block_primitive_in_the_students_kernel_are_legal(grade):
    result = grade(HOUSEKEEPING + LAUNCH, OWN_KERNEL)
    assert result.correct, result.to_json()
