"""`warpgrade run` on CUDA C++: its command line, and the host's mistakes."""

import json
import os
import signal
import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.usefixtures("cuda_toolchain")

RUN = [sys.executable, "-m", "warpgrade", "run", "--report", "report.json"]
AROUND = """\
#include <vector>
__constant__ float weights[64];
__global__ void fill(float* x, int n) {{ if (threadIdx.x < n) x[threadIdx.x] = 1; }}
__global__ void total(const float* x, float* out) {{ *out = x[0] + x[63]; }}
int main() {{
    const int n = 64, bytes = n * sizeof(float);
    float host[n] = {{}}, *dev;
    cudaMalloc((void**)&dev, bytes);
{}
}}
"""


@pytest.fixture
def run(tmp_path):
    def run(files, *words, **options):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        command = [*RUN, *(words or ["mine.cu"])]
        ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)
        assert "Traceback" not in ran.stderr
        report = json.loads((tmp_path / "report.json").read_text() or "{}")
        return ran, report.get("findings")

    return run


def test_sources_headers_options_arguments_and_input(run):
    files = {
        "my main.cu": """
            #include <iostream>
            #include "shape.cuh"
            extern "C" int from_c();
            int from_cpp(), launch();
            int main(int count, char** words) {
                std::string typed;
                std::cin >> typed;
                std::cout << WIDTH << HEIGHT << from_c() << from_cpp() << launch() << typed;
                for (int i = 1; i < count; i++) std::cout << ' ' << words[i];
            }""",
        "headers/shape.cuh": "#define HEIGHT (WIDTH + 1)",
        "kernel.cu": '// Größe\r\n#include "put.cuh"\r\n'.encode("utf-16"),
        "put.cuh": """
            __managed__ int seen;
            __global__ void put() { seen = DEPTH; }
            int launch() { put << <1, 1 >> > (); cudaDeviceSynchronize(); return seen; }
            """.encode("utf-16"),
        "plain.c": "int from_c(void) { int class = 3; return class; }",
        "other.cpp": "// Größe\nint from_cpp() { return 4; }".encode("cp1252"),
    }
    words = ["-D", "WIDTH=1", "my main.cu", "kernel.cu", "-Iheaders", "plain.c", "-DDEPTH=5"]
    ran, findings = run(files, *words, "other.cpp", "--", "-Dx", "a.cu", input="typed\n")
    assert (ran.returncode, ran.stdout, findings) == (0, "12345typed -Dx a.cu", [])


MISTAKES = {
    "a count for bytes going up": (
        "cudaMemcpy(dev, host, n, cudaMemcpyHostToDevice); // here\ntotal<<<1, 1>>>(dev, dev);",
        ("uninitialized", "given n, the number of elements of dev", "64 of the 256 bytes"),
    ),
    "a count for bytes coming back": (
        "fill<<<1, n>>>(dev, n);\ncudaMemcpy(host, dev, n, cudaMemcpyDeviceToHost); // here",
        ("uninitialized", "Multiply n"),
    ),
    "a count for bytes in a fill": ("cudaMemset(dev, 0, n); // here", ("uninitialized", "bytes")),
    "a count for bytes in malloc": (
        "float* x = (float*)malloc(n);\nfor (int i = 0; i < n; i++) x[i] = i; // here\n"
        "fwrite(x, 1, 1, stdout);",
        ("out-of-bounds", "past the end", "64 bytes"),
    ),
    "a copy into a short host array": (
        "std::vector<float> few(8);\n"
        "cudaMemcpy(few.data(), dev, bytes, cudaMemcpyDeviceToHost); // here",
        ("out-of-bounds", "cudaMemcpy writes past the end of the host array allocated at line 9"),
    ),
    "a copy into a short array on the stack": (
        "float few[8];\ncudaMemcpy(few, dev, bytes, cudaMemcpyDeviceToHost); // here",
        ("out-of-bounds", "takes 256 bytes, but few has room for only 32"),
    ),
    "a count for bytes going to a variable": (
        "cudaMemcpyToSymbol(weights, host, n); // here",
        ("uninitialized", "64 of the 256 bytes"),
    ),
    "swapped pointers": (
        "cudaMemcpy(host, dev, bytes, cudaMemcpyHostToDevice); // here",
        ("out-of-bounds", "its target, host, is host memory", "cudaMemcpyDeviceToHost"),
    ),
    "the pointer's own address": (
        "cudaMemcpy(&dev, host, bytes, cudaMemcpyHostToDevice); // here",
        ("out-of-bounds", "&dev", "Leave out the &"),
    ),
    "no & in cudaMalloc": (
        "float* none = nullptr;\ncudaMalloc((void**)none, bytes); // here",
        ("out-of-bounds", "with &"),
    ),
    "a device pointer in memset": (
        "memset(dev, 0, bytes + getchar()); // here",
        ("out-of-bounds", "uses dev, which points to device memory"),
    ),
    "a host pointer in cudaMemset": (
        "cudaMemset(host, 0, bytes); // here",
        ("out-of-bounds", "host is host memory"),
    ),
    "a copy after cudaFree": (
        "cudaFree(dev);\ncudaMemcpy(host, dev, bytes, cudaMemcpyDeviceToHost); // here",
        ("out-of-bounds", "dev after it was freed at line 9"),
    ),
    "managed memory after cudaFree": (
        "float* x;\ncudaMallocManaged(&x, bytes);\ncudaFree(x);\nreturn x[0]; // here",
        ("out-of-bounds", "x after it was freed at line 11"),
    ),
    "the host's memory after delete": (
        'float* x = new float[n];\ndelete[] x;\nprintf("%f", x[1]); // here',
        ("out-of-bounds", "after it was freed at line 10"),
    ),
    "two cudaFrees": ("cudaFree(dev);\ncudaFree(dev); // here", ("out-of-bounds", "dev twice")),
    "free for cudaFree": ("free(dev); // here", ("out-of-bounds", "Use cudaFree")),
    "cudaFree for cudaFreeHost": (
        "float* x;\ncudaMallocHost(&x, bytes);\ncudaFree(x); // here",
        ("out-of-bounds", "Use cudaFreeHost"),
    ),
    "a write under a kernel that reads": (
        "float* x;\ncudaMallocManaged(&x, bytes);\nx[0] = x[63] = 1;\ntotal<<<1, 1>>>(x, dev);\n"
        'printf("%f", x[0]);\nx[63] = 2; // here',
        ("race", "changes the managed memory of x", "kernel total may still be reading"),
    ),
    "a wait on the wrong stream": (
        "float* x;\ncudaMallocManaged(&x, bytes);\ncudaStream_t one, two;\n"
        "cudaStreamCreate(&one), cudaStreamCreate(&two);\nfill<<<1, n, 0, one>>>(x, n);\n"
        'cudaStreamSynchronize(two);\nprintf("%f", x[5]); // here',
        ("race", "cudaDeviceSynchronize"),
    ),
    "pinned memory before its copy": (
        "float* x;\ncudaMallocHost(&x, bytes);\nfill<<<1, n>>>(dev, n);\n"
        'cudaMemcpyAsync(x, dev, bytes, cudaMemcpyDeviceToHost);\nprintf("%f", x[5]); // here\n'
        "cudaFreeHost(x);",
        ("race", "pinned memory"),
    ),
    "an allocation that failed unseen": (
        "cudaMalloc(&dev, size_t(1) << 50); // here",
        ("exception", "cudaErrorMemoryAllocation", "as if it had worked"),
    ),
    "a launch that failed and ended the program": (
        "fill<<<n / 256, 256>>>(dev, n); // here\nif (cudaGetLastError()) exit(1);",
        ("invalid-launch", "at least one block"),
    ),
    "a null pointer": ("float* x = nullptr;\nreturn x[3]; // here", ("exception", "null pointer")),
    "a large array on the stack": (
        "[] { volatile float x[1 << 26]; x[0] = 1; }(); // here",
        ("exception", "ran out of stack"),
    ),
    "a division by zero": ("return n / (getchar() + 1); // here", ("exception", "by zero")),
    "an assertion": ("assert(n == 3); // here", ("exception", "assert(n == 3)")),
    "an exception": ("std::vector<int>().at(1); // here", ("exception", "std::out_of_range")),
    "an exit": ("exit(4); // here", ("exception", "status 4")),
    "a graph": (
        "cudaGraph_t graph;\ncudaGraphCreate(&graph, 0); // here",
        ("unsupported", "CUDA graphs (cudaGraphCreate)"),
    ),
    "a misspelt name": ("fil<<<1, n>>>(dev, n); // here", ("compile-error", "'fil'")),
    "a shuffle with no mask": (
        "[] __device__(int x) { return __shfl_down(x, 1); }; // here",
        ("compile-error", "today's GPUs need __shfl_down_sync"),
    ),
    "a missing definition": ("void helper();\nhelper(); // here", ("compile-error", "helper()")),
    "a library": ("#include <cublas_v2.h> // here", ("unsupported", "cuBLAS")),
}
QUICK = ("swapped pointers", "a misspelt name")


@pytest.mark.parametrize(
    "name", [pytest.param(it, marks=() if it in QUICK else pytest.mark.slow) for it in MISTAKES]
)
def test_a_mistake_of_the_host_is_named_at_its_line(run, name):
    body, (kind, *words) = MISTAKES[name]
    source = AROUND.format(body)
    ran, findings = run({"mine.cu": source}, input="")
    line = source[: source.index("// here")].count("\n") + 1
    assert (ran.returncode, findings[0]["kind"], findings[0]["line"]) == (1, kind, line), findings
    assert [word for word in words if word not in findings[0]["message"]] == [], findings


@pytest.mark.slow
def test_a_part_of_an_array_may_be_copied(run):
    body = """
        const int part = bytes / 4;
        for (int i = 0; i < 4; i++) cudaMemcpy(dev + i * n / 4, host, part, cudaMemcpyHostToDevice);
        cudaMemcpy(host, dev, bytes / 2, cudaMemcpyDeviceToHost);
    """
    assert run({"mine.cu": AROUND.format(body)})[1] == []


@pytest.mark.slow
def test_a_copy_within_the_device_works_when_it_is_called_an_upload(run):
    body = """float* other;
        cudaMalloc(&other, bytes);
        fill<<<1, n>>>(dev, n);
        cudaMemcpy(other, dev, bytes, cudaMemcpyHostToDevice);
        cudaMemcpy(host, other, bytes, cudaMemcpyDeviceToHost);
        assert(host[63] == 1);
    """
    ran, (advice,) = run({"mine.cu": AROUND.format(body)})
    assert (ran.returncode, advice["severity"], advice["line"]) == (0, "advice", 12)
    assert "Use cudaMemcpyDeviceToDevice" in advice["message"]


@pytest.mark.slow
def test_a_kernels_fault_shows_at_the_next_wait_and_sticks_until_a_reset(run):
    body = """
        fill<<<1, 2 * n>>>(dev, 2 * n);
        for (auto call : {cudaGetLastError, cudaDeviceSynchronize, cudaGetLastError,
                          cudaGetLastError, cudaDeviceReset, cudaDeviceSynchronize})
            printf("%d ", call());
    """
    ran, findings = run({"mine.cu": AROUND.format(body)})
    assert ran.stdout == "0 700 700 700 0 0 "
    assert [(each["kind"], each["line"]) for each in findings] == [("out-of-bounds", 3)]


@pytest.mark.slow
def test_a_kernel_prints_when_the_host_waits(run):
    source = textwrap.dedent("""\
        __global__ void say(int n) { printf("kernel%d ", n); }
        int main() {
            say<<<1, 1>>>(1);
            printf("host ");
            cudaDeviceSynchronize();
            say<<<1, 1>>>(2);
            printf("end ");
        }""")
    ran, findings = run({"mine.cu": source})
    assert (ran.returncode, ran.stdout) == (0, "host kernel1 end kernel2 ")
    assert [(each["severity"], each["line"]) for each in findings] == [("advice", 6)]


@pytest.mark.slow
def test_a_cpp_file_may_be_the_whole_program(run):
    source = "#include <cuda_runtime.h>\nint main() { int n; cudaGetDeviceCount(&n); return --n; }"
    ran, findings = run({"query.cpp": source}, "query.cpp")
    assert (ran.returncode, findings) == (0, [])


@pytest.mark.slow
def test_a_file_with_no_main_is_sent_to_grade(run):
    ran, _ = run({"mine.cu": "void solve(int n) {}"})
    assert ran.returncode == 1
    assert "no main function" in ran.stderr


@pytest.mark.slow
def test_an_interrupt_ends_the_program_too(tmp_path):
    (tmp_path / "mine.cu").write_text(
        '#include <unistd.h>\nint main() { printf("%d\\n", getpid()); fflush(stdout); sleep(60); }'
    )
    with subprocess.Popen(
        [*RUN, "mine.cu"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        # A background job, such as pytest in CI, may inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as running:
        program = int(running.stdout.readline())
        running.send_signal(signal.SIGINT)
    assert running.returncode == 130
    with pytest.raises(ProcessLookupError):
        os.kill(program, 0)


def test_with_no_toolchain_it_is_exit_3_with_the_command(run, tmp_path):
    ran, _ = run({"mine.cu": ""}, env=os.environ | {"WARPGRADE_TOOLCHAINS": str(tmp_path)})
    assert ran.returncode == 3
    assert "warpgrade install cuda" in ran.stderr


@pytest.mark.parametrize("words", [["mine.cu", "gone.cu"], ["mine.cu", "-I"], ["-DA", "mine.py"]])
def test_a_wrong_command_line_is_exit_2(run, words):
    assert run({"mine.cu": "", "mine.py": ""}, *words)[0].returncode == 2
