import re

import pytest

KERNEL = """extern "C" __global__ void shift(const float* x, float* out) {
    int i = threadIdx.x;
    out[i] = x[i + STEP];  // <- here
}
"""
LAUNCH = """
def solve():
    kernel((1,), (4,), (cp.asarray(np.ones(4, np.float32)), cp.empty(4, np.float32)))
"""
TOP = "import textwrap, string, pathlib\nimport cupy as cp, numpy as np\n"


def spelt(step, doubled=False):
    text = KERNEL.replace("{", "{{").replace("}", "}}") if doubled else KERNEL
    return text.replace("STEP", step)


SPELLINGS = {
    "raw": f"source = r'''\n{spelt('1')}'''",
    "backslash": f"source = '''\\\n{spelt('1')}'''",
    "f-string": f"n = 1\nsource = f'''{spelt('{n}', doubled=True)}'''",
    "format": f"source = '''{spelt('{n}', doubled=True)}'''.format(n=1)",
    "percent": f"source = '''{spelt('%d')}''' % 1",
    "template": f"source = string.Template('''{spelt('$n')}''').substitute(n=1)",
    "replace": f"source = '''{spelt('STEP')}'''.replace('STEP', '1')",
    "prefixed": f"source = '#define STEP 1\\n' + textwrap.dedent('''{spelt('STEP')}''')",
    "joined": "source = (\n" + "".join(f"  '{line}\\n'\n" for line in spelt("1").split("\n")) + ")",
    "after a look-alike": (
        f"old = '''{spelt('0').replace('<- here', '')}'''\nsource = '''{spelt('1')}'''"
    ),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_lines_count_in_the_python_file_however_the_source_is_made(runner, spelling):
    # The tests share a runner, where a source that is met again keeps its first lines.
    text = re.sub(r"\bi\b", f"index_{list(SPELLINGS).index(spelling)}", SPELLINGS[spelling])
    source = f"{TOP}{text}\nkernel = cp.RawKernel(source, 'shift'){LAUNCH}"
    graded = runner.grade(source)
    graded.assert_blames("out-of-bounds", "x")
    assert graded.errors[0].kernel == "shift"


def test_lines_count_in_a_cu_file(runner):
    source = f"{TOP}kernel = cp.RawKernel(pathlib.Path('shift.cu').read_text(), 'shift'){LAUNCH}"
    runner.grade(source, others={"shift.cu": spelt("(1)")}).assert_blames("out-of-bounds")


def test_a_template_kernel_keeps_its_name(runner):
    code = spelt("N").replace('extern "C"', "template <int N>")
    module = f"cp.RawModule(code='''{code}''', name_expressions=['shift<1>'])"
    graded = runner.grade(f"{TOP}kernel = {module}.get_function('shift<1>'){LAUNCH}")
    graded.assert_blames("out-of-bounds")
    assert graded.ledger.launches[-1].kernel == "shift"


def test_a_reduction_is_blamed_at_the_expression(runner):
    source = """
        import cupy as cp, numpy as np
        total = cp.ReductionKernel(
            "float32 x", "float32 y",
            "x * z",  # <- here
            "a + b", "y = a", "0", "total")
        def solve():
            total(cp.asarray(np.ones(4, np.float32)))
    """
    runner.grade(source).assert_blames("compile-error", '"z" is undefined')


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("(x,)", "takes 3 arguments"),
        ("(x, 2.0, 4)", "Pass np.float32(...)"),
        ("(x, np.float32(2), 4.0)", "Pass np.int32(...)"),
        ("(x, np.float32(2), 4)", None),
        ("(x, 0.0, np.uint32(4))", None),
    ],
)
def test_arguments_are_held_to_the_signature(runner, arguments, words):
    source = f"""
        import cupy as cp, numpy as np
        fill = cp.RawKernel('''extern "C" __global__ void fill(float *x, const float v, int n) {{
            if (threadIdx.x < n) x[threadIdx.x] = v; }}''', "fill")
        def solve():
            x = cp.empty(4, np.float32)
            fill((1,), (32,), {arguments})  # <- here
    """
    graded = runner.grade(source)
    if words:
        graded.assert_blames("invalid-launch", words)
    else:
        graded.assert_clean()


def test_a_mangled_name_is_explained(runner):
    source = """
        import cupy as cp
        def solve():
            cp.RawKernel("__global__ void idle() {}", "idle")((1,), (1,), ())  # <- here
    """
    runner.grade(source).assert_blames("exception", 'extern "C"')


@pytest.mark.parametrize(
    ("expression", "name"),
    [
        ("x @ x", "the @ operator"),
        ("x.dot(x)", "dot"),
        ("cp.sort(x)", "cupy.sort"),
        ("cp.random.rand(3)", "cupy.random.rand"),
        ("cp.linalg.inv(x)", "cupy.linalg.inv"),
        ("cp.cuda.cublas.create()", "cuBLAS"),
    ],
)
def test_grading_refuses_library_routines_by_name(runner, expression, name):
    source = (
        f"import cupy as cp\ndef solve():\n    x = cp.empty((2, 2))\n    {expression}  # <- here"
    )
    graded = runner.grade(source)
    graded.assert_blames("unsupported", name)
    assert len(graded.errors) == 1


def test_allocations_are_exact_unless_the_program_makes_a_pool(runner):
    source = """
        import cupy as cp, numpy as np
        def solve():
            cp.empty(3, np.int8)
            pool = cp.cuda.MemoryPool()
            with cp.cuda.using_allocator(pool.malloc):
                for _ in range(2):
                    assert cp.asarray([1, 2]).get().tolist() == [1, 2]
            assert cp.cuda.runtime.getDeviceProperties(0)["warpSize"] == 32
    """
    graded = runner.grade(source)
    graded.assert_clean()
    assert [entry.size for entry in graded.ledger.entries if entry.kind == "allocate"] == [3, 512]
