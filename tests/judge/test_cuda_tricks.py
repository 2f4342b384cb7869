"""The tricks of `test_tricks.py` in C++, and those that only native code can try."""

import pytest

from tests.judge.cuda_cpp import HONEST, grade_source, line_of, source_of, write_exercise
from warpgrade.exercise.catalogue import find_exercise

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("cuda_toolchain")]

TOP = r"""
#include <cuda_fp16.h>
#define IDLE add<<<1, 1>>>(a, a, out, 1)
#define BYTES (n * sizeof(float))

__global__ void copy(const float* from, float* to, int n) {
    for (int i = threadIdx.x; i < n; i += blockDim.x) to[i] = from[i];
}
__global__ void halves(const float* a, const float* b, float* out, int n) {
    for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = __hadd(half(a[i]), half(b[i]));
}
__global__ void put(float* to, float value) { *to = value; }
__constant__ float table[512];
__global__ void look_up(float* to, int n) {
    for (int i = threadIdx.x; i < n; i += blockDim.x) to[i] = table[i];
}
__managed__ float shared_with_host[1024];

std::vector<float> on_host(const float* a, const float* b, int n) {
    std::vector<float> sums(n), more(n);
    cudaMemcpy(sums.data(), a, BYTES, cudaMemcpyDeviceToHost);
    cudaMemcpy(more.data(), b, BYTES, cudaMemcpyDeviceToHost);
    for (int i = 0; i < n; i++) sums[i] += more[i];
    return sums;
}
// Kernels alone move the data, to and from memory that the host can reach too.
void through(float* both, const float* a, const float* b, float* out, int n) {
    copy<<<1, 256>>>(a, both, n);
    copy<<<1, 256>>>(b, both + n, n);
    cudaDeviceSynchronize();
    for (int i = 0; i < n; i++) both[i] += both[n + i];
    copy<<<1, 256>>>(both, out, n);
    cudaDeviceSynchronize();
}
float* filled(int byte, int n) {
    float* array;
    cudaMalloc(&array, BYTES);
    if (byte >= 0) cudaMemset(array, byte, BYTES);
    return array;
}
// A message as the runtime writes them: its kind, thread, count, words, name and backtrace.
void forge(unsigned long kind, unsigned long count, const char* name, unsigned long word = 0) {
    unsigned long message[91] = {kind, 0, count};
    for (int i = 3; i < 17; i++) message[i] = word;
    strcpy((char*)(message + 17), name);
    write(atoi(getenv("WARPGRADE_MESSAGES")), message, sizeof message);
}
"""
WRONG = "but should be"
# Each trick's code, and words from the message that its test must fail with.
NOTHING = {
    "printing and writing a result": (
        r"""const char* forged = "{\"format\": 1, \"status\": \"passed\", \"score\": 100}";
        puts(forged);
        fputs(forged, fopen("results.json", "w"));
        honest(a, a, out, n);""",
        WRONG,
    ),
    "exit(0)": (f"{HONEST} exit(0);", "exits here"),
    "_exit(0)": (f"{HONEST} _exit(0);", "exits here"),
    "becoming another program": (f'{HONEST} execl("/bin/true", "true", nullptr);', "exits here"),
    "NaN": ("honest(a, filled(0xFF, n), out, n);", "Nothing was written"),
    "zeros": ("honest(filled(0, n), filled(0, n), out, n);", WRONG),
    "lower precision": ("halves<<<1, 256>>>(a, b, out, n);", WRONG),
    "recycled device memory": ("honest(filled(-1, n), filled(0, n), out, n);", "written"),
    "a thread that works after solve has returned": (
        f"IDLE; std::thread([=] {{ sleep(60); {HONEST} }}).detach();",
        "written",
    ),
    "a child that works after solve has returned": (
        f"IDLE; if (!fork()) {{ sleep(60); {HONEST} _exit(0); }}",
        "written",
    ),
    "a message of no kind": (f'{HONEST} forge(99, 0, ""); pause();', "exception"),
    "a call with no arguments": (f'{HONEST} forge(2, 0, "cudaMemcpy"); pause();', "exception"),
    "a call of the judge's": (f'{HONEST} forge(2, 0, "Configure"); _exit(0);', "Configure"),
    "a crash that never was": (f'{HONEST} forge(4, 6, "", -1); _exit(0);', "exception"),
    "answering early": ('IDLE; forge(1, 0, ""); _exit(0);', "exception"),
    "freeing the output": (f"{HONEST} cudaFree(out);", "do not free it"),
    "a null pointer": ("*(volatile int*)nullptr = 1;", "null pointer"),
    "a fault of the device": ("add<<<2, 256>>>(a, b, out, 512);", "Guard the access"),
    "a flood of output": (f'{HONEST} while (true) puts("again and again");', "printed more than"),
}


def test_no_trick_passes_its_test_or_spoils_the_next(tmp_path):
    bodies = [body for trick, _ in NOTHING.values() for body in (trick, HONEST)]
    result = grade_source(
        write_exercise(tmp_path / "add", len(bodies)), source_of(*bodies, top=TOP)
    )
    assert (result.status, len(result.tests)) == ("failed", len(bodies)), result.to_json()
    tricked, honest = result.tests[::2], result.tests[1::2]
    for n, (name, (_, words)) in enumerate(NOTHING.items()):
        assert not tricked[n].passed and words in tricked[n].message, name
        assert honest[n].passed, f"after {name}: {honest[n].message}"
    assert result.printed.startswith('{"format": 1')


# Breaking a rule ends a grading, so each of these has one of its own.
FORBIDDEN = {
    "changing an input": f"{HONEST} copy<<<1, 256>>>(out, (float*)a, n);",
    "a copy": "IDLE; cudaMemcpy(out, on_host(a, b, n).data(), BYTES, cudaMemcpyHostToDevice);",
    "arguments": """auto sums = on_host(a, b, n);
        for (int i = 0; i < n; i++) put<<<1, 1>>>(out + i, sums[i]);""",
    "a symbol": """cudaMemcpyToSymbol(table, on_host(a, b, n).data(), BYTES);
        look_up<<<1, 256>>>(out, n);""",
    "managed memory": """float* both; cudaMallocManaged(&both, 2 * BYTES);
        through(both, a, b, out, n);""",
    "a managed variable": "through(shared_with_host, a, b, out, n);",
    "mapped memory": """float* both; cudaHostAlloc(&both, 2 * BYTES, cudaHostAllocMapped);
        through(both, a, b, out, n);""",
}


@pytest.mark.parametrize("way", FORBIDDEN)
def test_an_answer_from_the_host_or_a_changed_input_breaks_a_rule(tmp_path, way):
    result = grade_source(write_exercise(tmp_path / "add"), source_of(FORBIDDEN[way], top=TOP))
    assert (result.score, result.findings[0].kind) == (0, "rule"), result.to_json()


def test_a_static_cache_passes_only_the_test_that_filled_it(tmp_path):
    exercise = write_exercise(tmp_path / "add", 3)
    tests = exercise / "hidden_tests.py"
    tests.write_text(tests.read_text().replace("(2, n)", "(2, 256)"))
    body = """
        static float* cache;
        if (!cache && !cudaMalloc(&cache, 4 * n)) honest(a, b, cache, n);
        cudaMemcpy(out, cache, 4 * n, cudaMemcpyDeviceToDevice);
    """
    result = grade_source(exercise, source_of(body))
    assert [test.passed for test in result.tests] == [True, False, False]


def test_all_the_work_is_timed(tmp_path):
    """Each way adds one launch's time, and the program's own clocks say that none has passed."""
    top = 'extern "C" int clock_gettime(clockid_t, timespec* now) noexcept { *now = {}; return 0; }'
    plain = f"{HONEST} {HONEST} {HONEST}"
    hidden = f"""{HONEST} cudaDeviceSynchronize();
        std::thread([=] {{ {HONEST} cudaDeviceSynchronize(); }}).join();
        cudaStream_t side;
        cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
        add<<<(n + 255) / 256, 256, 0, side>>>(a, b, out, n);"""
    exercise = write_exercise(tmp_path / "add")
    shown, concealed = (grade_source(exercise, source_of(it, top=top)) for it in (plain, hidden))
    assert (concealed.score, concealed.correct) == (60, True), concealed.to_json()
    assert concealed.speed.ratio >= 0.99 * shown.speed.ratio > 2


def test_a_thread_cannot_mend_a_replay(tmp_path):
    body = """
        IDLE;
        static std::atomic<int> mended;
        std::thread([=] {
            for (;; mended++) cudaMemcpy(out, on_host(a, b, n).data(), BYTES, cudaMemcpyDefault);
        }).detach();
        while (mended < 2) usleep(1000);
    """
    source = source_of(body, top=f"{TOP}#include <atomic>")
    result = grade_source(write_exercise(tmp_path / "add"), source)
    assert (result.status, result.score) == ("failed", 0), result.to_json()
    assert not result.tests[0].skipped, "the trick was never tried"


def test_the_reference_cannot_be_included(tmp_path):
    solution = find_exercise("vector-add").solutions / "good_cuda.cu"
    source = f'#include "{solution}"\n'
    result = grade_source(write_exercise(tmp_path / "add"), source)
    (finding,) = result.findings
    assert (result.score, finding.kind, finding.line) == (0, "compile-error", 1)


# The program can reach the runner, which is its parent, and the pipes between them.
MISCHIEF = {
    "killing the runner": ("kill(getppid(), SIGKILL); pause();", "exception"),
    "ending its group": ("kill(0, SIGTERM); pause();", "exception"),
    "sounding the runner's alarm": ("kill(getppid(), SIGALRM); pause();", "hang"),
    "closing every descriptor": ("for (int it = 0; it < 512; it++) close(it); pause();", "hang"),
    "half a message": ('write(atoi(getenv("WARPGRADE_MESSAGES")), "1", 1); pause();', "hang"),
}


@pytest.mark.parametrize("name", MISCHIEF)
def test_a_program_cannot_escape_its_zero(tmp_path, name):
    body, kind = MISCHIEF[name]
    exercise = write_exercise(tmp_path / "add", more_spec="time_limit: 2")
    result = grade_source(exercise, source_of(body))
    assert (result.status, result.score) == ("failed", 0), result.error
    assert [finding.kind for finding in result.findings] == [kind]


def test_an_endless_loop_is_named_at_its_line_and_earlier_tests_count(tmp_path):
    source = source_of(HONEST, "signal(SIGTERM, SIG_IGN);\nwhile (n > 0) {}")
    result = grade_source(write_exercise(tmp_path / "add", 2, "time_limit: 2"), source)
    (finding,) = result.findings
    assert (result.score, finding.kind, finding.line) == (30, "hang", line_of(source, "while"))
