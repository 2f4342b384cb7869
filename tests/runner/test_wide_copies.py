"""A `.cu` file copies and clears a struct in pieces as wide as its alignment, as nvcc does."""

import json
import subprocess
import sys

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("cuda_toolchain")]

# Each body with the loads and the stores of its one warp, and the value that is left in to[1].
CASES = [
    ("at<float4>(to) = at<float4>(from);", 1, 1, 1),
    ("double2 pair = at<double2>(from); at<double2>(to) = pair;", 1, 1, 1),
    ("at<float4>(to) = make_float4(0, 0, 0, 0);", 0, 1, 0),
    ("at<int4>(to) = make_int4(-1, -1, -1, -1);", 0, 1, -1),
    ("at<int3>(to) = at<int3>(from);", 3, 3, 1),
    ("at<Words<12, 16>>(to) = at<Words<12, 16>>(from);", 3, 3, 1),
    ("at<Words<64, 16>>(to) = at<Words<64, 16>>(from);", 16, 16, 1),
    ("at<Words<33, 4>>(to) = at<Words<33, 4>>(from);", 33, 33, 1),
    ("__shared__ int4 s[32]; s[threadIdx.x] = at<int4>(from); __syncthreads();"
     " at<int4>(to) = s[1];", 1, 1, 5),
]  # fmt: skip
PROGRAM = """\
#include <cstdio>
template <int N, int ALIGNMENT> struct alignas(ALIGNMENT) Words {{ int word[N]; }};
template <class T> __device__ T& at(int* words) {{ return ((T*)words)[threadIdx.x]; }}
{kernels}
int main() {{
    int *from, *to;
    cudaMallocManaged(&from, 8192);
    cudaMallocManaged(&to, 8192);
    for (int i = 0; i < 2048; i++) from[i] = i;
    for (auto kernel : {{{names}}}) {{
        to[1] = 99;
        kernel<<<1, 32>>>(from, to);
        cudaDeviceSynchronize();
        printf("%d\\n", to[1]);
    }}
}}
"""


def test_a_struct_moves_in_the_widest_pieces_that_it_allows(tmp_path):
    names = [f"case_{number}" for number in range(len(CASES))]
    kernels = (
        f"__global__ void {name}(int* from, int* to) {{ {body} }}"
        for name, (body, *_) in zip(names, CASES, strict=True)
    )
    source = PROGRAM.format(kernels="\n".join(kernels), names=", ".join(names))
    (tmp_path / "copies.cu").write_text(source)
    command = [sys.executable, "-m", "warpgrade", "run", "--profile", "--report", "report.json"]
    ran = subprocess.run(
        [*command, "copies.cu"], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    launches = json.loads((tmp_path / "report.json").read_text())["launches"]
    found = [
        (it["counters"]["global_load_requests"], it["counters"]["global_store_requests"], int(left))
        for it, left in zip(launches, ran.stdout.split(), strict=True)
    ]
    assert found == [case[1:] for case in CASES]
