import ast

import pytest

from warpgrade.authoring.mutation import choose, cpp_mutants_of, mutants_of, triton_mutants_of
from warpgrade.authoring.mutation.edits import OPERATORS
from warpgrade.exercise.catalogue import bundled_exercise, bundled_ids

NUMBA = """\
@cuda.jit
def kernel(a, out):  # Größe
    col, row = cuda.grid(2)
    if row >= a.shape[0]:
        return
    if (0 < col
            and col < "é".count(1,
                                2)):
        old = cuda.atomic.add(out, (row, col),
                              a[row, col])
    cuda.syncthreads()
    cuda.atomic.max(out, 0, old)
    cuda.syncthreads()

def solve(a, out):
    if a.size:
        kernel[1, 1](a, out)
"""
CPP = '''\
"""A docstring with __global__ void no(int* a) { a[0] = 1; }"""
source = r"""
#define AT(i) a[i]
extern "C" __global__ void __launch_bounds__(256) kernel(const float* a, float* out, int n) {
    __shared__ __align__(16) float tile[32][33];
    float sums[4], more[2];  // if (n) a[9]
    int x = threadIdx.x, y = threadIdx.y;
    if (x >= n) return;
    if (x < n &&
        (y < n || n == 1)) tile[y][x] = a[x << 1];
    else out[y] = x < n ? 1 : 0;
    __syncthreads();
    atomicAdd(&out[0], fmaxf(1, 2));
    int old = atomicAdd(out, 1);
}
"""
'''


def changes(source, operator):
    return [it.signature.becomes for it in mutants_of(source) if it.operator == operator]


def test_each_mistake_in_numba():
    assert changes(NUMBA, "drop a barrier") == ["pass", "pass"]
    assert changes(NUMBA, "drop a guard") == ["if False:", "if (True", "and True ):"]
    assert changes(NUMBA, "make an atomic plain") == [
        "old = out[row, col]; out[row, col] += a[row, col]",
        "out[0] = max(out[0], old)",
    ]
    assert changes(NUMBA, "swap axes") == [
        "row, col = cuda.grid(2)",
        "old = cuda.atomic.add(out, (col, row),",
        "a[col, row])",
    ]
    assert changes(NUMBA, "shift an index")[-3:] == [
        "a[row + 1, col])",
        "a[row, col + 1])",
        "cuda.atomic.max(out, 0 + 1, old)",
    ]


def test_each_mistake_in_cuda_cpp():
    assert {mutant.signature.function for mutant in mutants_of(CPP)} == {"kernel"}
    assert changes(CPP, "drop a barrier") == [";"]
    assert changes(CPP, "drop a guard") == [
        "if (false) return;",
        "if (true &&",
        "true) tile[y][x] = a[x << 1];",
        "else out[y] = true ? 1 : 0;",
    ]
    assert changes(CPP, "make an atomic plain") == [
        "*(&out[0]) += (fmaxf(1, 2));",
        "int old = ((*(out) += (1)) - (1));",
    ]
    assert "(y < n || n == 1)) tile[x][y] = a[x << 1];" in changes(CPP, "swap axes")
    shifted = [it for it in mutants_of(CPP) if it.operator == "shift an index"]
    assert [it.line for it in shifted] == [10, 10, 10, 11, 13]
    assert "a[(x << 1) + 1]" in shifted[2].text


def test_host_code_is_mutated_only_when_there_is_no_kernel():
    assert "solve" not in {mutant.signature.function for mutant in mutants_of(NUMBA)}
    assert changes("def solve(n):\n    return 1 if n else 2\n", "drop a guard")


def test_a_signature_outlasts_edits_elsewhere_and_tells_twins_apart():
    signatures = [mutant.signature for mutant in mutants_of(NUMBA)]
    assert len(set(signatures)) == len(signatures)
    moved = "import os\n\n" + NUMBA.replace("syncthreads()", "syncthreads()  # All wait.")
    assert [mutant.signature for mutant in mutants_of(moved)] == signatures
    chosen = [[it.signature for it in choose(mutants_of(text), 5)] for text in (NUMBA, moved)]
    assert chosen[0] == chosen[1]


def test_the_operators_take_turns():
    in_numba = set(OPERATORS) - {"drop a load's other"}
    assert {mutant.operator for mutant in choose(mutants_of(NUMBA), 5)} == in_numba
    assert choose(mutants_of(NUMBA), 1000) == mutants_of(NUMBA)


@pytest.mark.parametrize("name", ["numba", "cpp", *bundled_ids()])
def test_a_mutant_changes_its_own_line_and_moves_none(name):
    source = {"numba": NUMBA, "cpp": CPP}.get(name) or bundled_exercise(name).reference.read_text()
    is_cu = name not in ("numba", "cpp") and bundled_exercise(name).reference.suffix == ".cu"
    in_python = triton_mutants_of if "@triton.jit" in source else mutants_of
    for mutant in choose((cpp_mutants_of if is_cu else in_python)(source), 16):
        assert is_cu or ast.dump(ast.parse(mutant.text)) != ast.dump(ast.parse(source))
        pairs = zip(source.split("\n"), mutant.text.split("\n"), strict=True)
        assert [old == new for old, new in pairs].index(False) + 1 == mutant.line
