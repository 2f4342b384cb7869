"""Repairs of asynchronous copies, through each of CUDA's libraries. They run in both compilers."""

from tests.repairs.table import Repair, cuda, cupy

_HEADERS = {
    "block": "cooperative_groups.h",
    "cooperative_groups::memcpy_async": "cooperative_groups/memcpy_async.h",
    "cuda::": "cuda/pipeline",
    "__pipeline": "cuda_pipeline.h",
}
"""By a word that needs each. They are slow to compile, so a raw kernel gets only those it uses."""
_TOP = "__shared__ __align__(16) float s[2][64];\nfloat sum = 0;\n"
_BLOCK = "auto block = cooperative_groups::this_thread_block();\n"
_COPY = "__pipeline_memcpy_async(&s[0][t], a + t % 32, 4);"
_USE = "sum = s[0][63 - t];"
_DOUBLE_BUFFER = f"""{_COPY}
__pipeline_commit();
for (int k = 0; k < n / 8; k++) {{{{
    __pipeline_memcpy_async(&s[(k + 1) % 2][t], a + (t + k) % 32, 4);
    __pipeline_commit();
    __pipeline_wait_prior({{spared}});
    {{first}}
    sum += s[k % 2][63 - t];
    {{second}}
}}}}""".format
_BLOCK_PIPELINE = """
__shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
auto pipe = cuda::make_pipeline(block, &state);
for (int k = 0, fetched = 0; k < 4; k++) {
    for (; fetched < min(k + 2, 4); fetched++) {
        pipe.producer_acquire();
        cuda::memcpy_async(&s[fetched % 2][t], a + t % 32, sizeof(float), pipe);
        pipe.producer_commit();
    }
    pipe.consumer_wait();
    sum += s[k % 2][63 - t];
    pipe.consumer_release();
}"""
_SYNC, _ADD_SYNC = "__syncthreads();", "«→__syncthreads();»"


def _lacking(call):
    return _BLOCK_PIPELINE.replace(call, f"«→{call}»")


def _body(lines):
    return f"{_TOP}{_BLOCK * ('block' in lines)}{lines}\nif (sum) out[t % 32] = sum;"


def includes(lines=None):
    needed = (name for word, name in _HEADERS.items() if lines is None or word in lines)
    return "".join(f"#include <{name}>\n" for name in needed)


_ROWS = [
    (
        "with __pipeline_wait_prior(0)",
        f"{_COPY}\n__pipeline_commit();\n«→__pipeline_wait_prior(0);»\n{_SYNC}\n{_USE}",
    ),
    (
        "commit it with __pipeline_commit()",
        f"{_COPY}\n«→__pipeline_commit();»\n__pipeline_wait_prior(0);\n{_SYNC}\n{_USE}",
    ),
    (
        "Every thread that copies must",
        f"{_COPY}\n__pipeline_commit();\n«if (t < 32) →»__pipeline_wait_prior(0);\n{_SYNC}\n{_USE}",
    ),
    (
        "a stage of its own",
        f"{_COPY}\n__pipeline_memcpy_async(&s[«0→1»][t], a, 4);\n"
        f"__pipeline_commit();\n__pipeline_wait_prior(0);\n{_SYNC}\n{_USE}",
    ),
    ("it can leave 1", _DOUBLE_BUFFER(spared="«2→1»", first=_SYNC, second=_SYNC)),
    (
        "commit an empty group",
        f"{_COPY}\n__pipeline_commit();\nfor (int k = 0; k < n / 8; k++) {{\n"
        "if (k < 3) __pipeline_memcpy_async(&s[(k + 1) % 2][t], a, 4);\n"
        "«if (k < 3) →»__pipeline_commit();\n__pipeline_wait_prior(1);\nsum += s[k % 2][t];\n}",
    ),
    ("after the wait at line", _DOUBLE_BUFFER(spared=1, first=_ADD_SYNC, second=_SYNC)),
    ("copies into the same place", _DOUBLE_BUFFER(spared=1, first=_SYNC, second=_ADD_SYNC)),
    (
        "cooperative_groups::wait(group)",
        "cooperative_groups::memcpy_async(block, s[0], a, 128);\n"
        "«block.sync()→cooperative_groups::wait(block)»;\nsum = s[0][t % 32];",
    ),
    (
        "it can leave 0",
        "cooperative_groups::memcpy_async(block, s[0], a, 128);\n"
        "cooperative_groups::memcpy_async(block, s[1], a, 128);\n"
        "cooperative_groups::wait_prior<1>(block);\nsum = s[0][t % 32];\n"
        "cooperative_groups::wait_prior<«1→0»>(block);\nsum += s[1][t % 32];",
    ),
    (
        "or consumer_wait()",
        "auto pipe = cuda::make_pipeline();\npipe.producer_acquire();\n"
        "cuda::memcpy_async(&s[0][t], a + t % 32, sizeof(float), pipe);\n"
        f"pipe.producer_commit();\n«→pipe.consumer_wait();»\n{_SYNC}\n{_USE}",
    ),
    (
        "as with arrive_and_wait()",
        "__shared__ cuda::barrier<cuda::thread_scope_block> gate;\n"
        f"if (t == 0) init(&gate, 64);\n{_SYNC}\n"
        "cuda::memcpy_async(block, s[0], a, cuda::aligned_size_t<16>(128), gate);\n"
        "«__syncthreads()→gate.arrive_and_wait()»;\nsum = s[0][t % 32];",
    ),
    (
        "on both sides of line",
        "__shared__ cuda::barrier<cuda::thread_scope_block> gate;\n"
        f"if (t == 0) init(&gate, 64);\n{_SYNC}\nfor (int k = 0; k < n / 8; k++) {{\n"
        "cuda::memcpy_async(&s[0][t], a + t % 32, sizeof(float), gate);\n"
        "gate.arrive_and_wait();\nsum += s[0][63 - t];\n«→gate.arrive_and_wait();»\n}",
    ),
    ("put consumer_wait() before", _lacking("pipe.consumer_wait();")),
    ("producer_acquire() before", _lacking("pipe.producer_acquire();")),
]
IN_CUDA = [Repair("race", says, cuda("k<<<1, 64>>>(a, out, n);", _body(it))) for says, it in _ROWS]
IN_CUPY = [
    Repair("race", says, cupy(_body(it), "k((1,), (64,), (a, out, n))", includes(it)))
    for says, it in _ROWS
]
