"""A minimal kernel for each fault, and for each correct idiom that looks like one."""

import numpy as np
import pytest

from tests.device.virtual.bench import HOST_LINE, Bench, marked_lines
from warpgrade.findings import Place
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import DeviceError

PRELUDE = """__global__ void k(int* a, int* flag, int* fresh) {
    __shared__ int s[64];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t, last = gridDim.x - 1;
"""
ALL = "0xffffffff"

FAULTY = {
    "global overrun": ("out-of-bounds", "a[i + 1] = 1; // here"),
    "global underrun": ("out-of-bounds", "fresh[i] = a[i - 1]; // here"),
    "far overrun": ("out-of-bounds", "fresh[i] = a[i * 1000000]; // here"),
    "null pointer": ("out-of-bounds", "*(int*)(long long)flag[0] = 1; // here"),
    "garbage in another lane of a reduction": (
        "uninitialized",
        """if (t != 5) s[t] = 1;
        int sum = __reduce_add_sync(~0u, s[t]); // here
        if (t == 0) a[i] = sum;""",
    ),
    "one shared array into the next": (
        "out-of-bounds",
        """__shared__ int u[64]; u[t] = 1;
        s[t + 1] = 2; // here
        __syncthreads(); a[i] = s[63 - t] + u[63 - t];""",
    ),
    "local overrun": (
        "out-of-bounds",
        """int own[8] = {};
        own[t % 9] = 1; // here
        a[i] = own[flag[0]];""",
    ),
    "no dynamic shared memory": (
        "out-of-bounds",
        "extern __shared__ int d[];\nd[t] = 1; // here\n__syncthreads(); a[i] = d[63 - t];",
    ),
    "misaligned": ("misaligned", "if (i == 0) *(int2*)(a + 1) = make_int2(1, 2); // here"),
    "write then read": ("race", "s[t] = t; // here\na[i] = s[63 - t]; // here"),
    "read then write": (
        "race",
        "s[t] = t; __syncthreads();\na[i] = s[63 - t]; // here\ns[t] = a[i]; // here\n"
        "__syncthreads(); a[i] = s[t ^ 1];",
    ),
    "read by the last writer's neighbour": (
        "race",
        "fresh[i] = a[0]; // here\nif (i == 127) a[0] = 1; // here",
    ),
    "within a warp": ("race", "s[t] = t; // here\na[i] = s[t ^ 1]; // here"),
    "a shuffle in place of syncwarp": (
        "race",
        f"s[t] = t; // here\nint v = __shfl_xor_sync({ALL}, t, 1);\na[i] = s[v]; // here",
    ),
    "syncwarp across warps": (
        "race",
        "s[t] = t; // here\n__syncwarp();\na[i] = s[t ^ 32]; // here",
    ),
    "syncwarp of the wrong half": (
        "race",
        "s[t] = t; // here\n__syncwarp(0xffffu << (t & 16));\na[i] = s[t ^ 16]; // here",
    ),
    "volatile in place of syncwarp": (
        "race",
        """volatile int* v = s; s[t] = t; __syncthreads();
        if (t < 16) { v[t] += v[t + 16]; v[t] += v[t + 8]; } // here
        __syncthreads(); a[i] = s[0];""",
    ),
    "syncthreads across blocks": (
        "race",
        "a[i] = i; // here\n__syncthreads();\nfresh[i] = a[127 - i]; // here",
    ),
    "different values": ("race", "flag[0] = i; // here"),
    "an atomic and a plain write": (
        "race",
        "if (i == 0) flag[0] = 0; // here\natomicAdd(flag, 1); // here",
    ),
    "an atomic and a plain read": ("race", "atomicAdd(flag, 1); // here\na[i] = flag[0]; // here"),
    "bytes": ("race", "((char*)a)[i / 2] = i; // here"),
    "a flag read by a thread that did not set it": (
        "race",
        "if (i % 7 == 1) flag[0] = 1; // here\nif (i == 126) a[i] = flag[0]; // here",
    ),
    "handover with no fence": (
        "race",
        """if (t == 0) {
            a[blockIdx.x] = 5; // here
            if (atomicAdd(flag, 1) == last) fresh[0] = ((volatile int*)a)[0]; // here
        }""",
    ),
    "handover with a block's fence": (
        "race",
        """if (t == 0) {
            a[blockIdx.x] = 5; // here
            __threadfence_block();
            if (atomicAdd(flag, 1) == last) fresh[0] = ((volatile int*)a)[0]; // here
        }""",
    ),
    "a write after the fence": (
        "race",
        """if (t == 0) {
            __threadfence();
            a[blockIdx.x] = 5; // here
            if (atomicAdd(flag, 1) == last) fresh[0] = ((volatile int*)a)[0]; // here
        }""",
    ),
    "unwritten to the output": ("uninitialized", "a[i] = fresh[i] + 1; // here"),
    "unwritten in a branch": ("uninitialized", "if (fresh[i] > 0) atomicAdd(a, 1); // here"),
    "unwritten as an index": ("uninitialized", "a[i] = flag[fresh[i] & 1]; // here"),
    "unwritten shared bins": (
        "uninitialized",
        "atomicAdd(s + t % 4, 1); // here\n__syncthreads(); a[i] = s[t % 4];",
    ),
    "unwritten through a shuffle": (
        "uninitialized",
        f"if (t < 63) s[t] = 1; __syncthreads();\nint v = s[t]; // here\n"
        f"v = __shfl_sync({ALL}, v, 31); if (t == 32) a[i] = v;",
    ),
    "barriers in both branches": (
        "barrier-divergence",
        """if (t < 40) { s[t] = 1;
            __syncthreads(); // here
            a[i] = s[39 - t]; }
        __syncthreads(); // here
        fresh[i] = 1;""",
    ),
    "a lane outside its mask": (
        "barrier-divergence",
        "a[i] = __shfl_xor_sync(0xffff, t, 1); // here",
    ),
    "a mask with absent lanes": (
        "barrier-divergence",
        f"if (t < 16) a[i] = __shfl_xor_sync({ALL}, t, 1); // here\n__syncthreads(); fresh[i] = 1;",
    ),
    "a shuffle from a lane that left": (
        "barrier-divergence",
        f"if (t < 20) a[i] = __shfl_down_sync({ALL}, t, 16); // here",
    ),
    "an endless outer loop": (
        "hang",
        """int x = t;
        while (x != flag[0] - 1) { // here
            for (int j = 0; j < 50 + t; j++)
                x = (x * 3 + j) & 1023;
        } a[i] = x;""",
    ),
    "a flag that is never set": ("hang", "while (atomicAdd(flag, 0) == 0) {} // here"),
    "an assertion": ("exception", "assert(t < 5); // here"),
    "malloc": ("unsupported", "a[i] = (long long)malloc(4); // here"),
    "a named barrier": ("unsupported", 'asm volatile("bar.arrive 1, 64;"); // here'),
}

SOUND = {
    "a barrier": "s[t] = t; __syncthreads(); a[i] = s[63 - t];",
    "a syncwarp": "s[t] = t; __syncwarp(); a[i] = s[t ^ 1];",
    "a write after a shuffle of what was read": f"""s[t] = t; __syncthreads();
        s[t] = __shfl_xor_sync({ALL}, s[t ^ 3], 1); __syncthreads(); a[i] = s[63 - t];""",
    "garbage in a reduction that is dropped": """if (t != 21) s[t] = 1;
        int sum = __reduce_add_sync(0xffffu << (t & 16), s[t]); if (t == 0) a[i] = sum;""",
    "a syncwarp of half": "s[t] = t; __syncwarp(0xffffu << (t & 16)); a[i] = s[t ^ 8];",
    "syncwarps that chain": """s[t] = t; __syncwarp(3u << (t & 30));
        __syncwarp(5u << (t & 29)); a[i] = s[t ^ 3];""",
    "syncwarp in both branches": """if (t & 1) { s[t] = 1; __syncwarp(); a[i] = s[t ^ 1]; }
        else { s[t] = flag[0]; __syncwarp(); fresh[i] = s[t ^ 1]; }""",
    "neighbouring bytes": "((char*)a)[i] = i; ((short*)fresh)[i] = ((char*)a)[i];",
    "neighbouring shared bytes": "((char*)s)[t] = t; __syncthreads(); a[i] = ((char*)s)[63 - t];",
    "one value by all, read back": "((volatile int*)s)[0] = 7; a[i] = ((volatile int*)s)[0];",
    "an early return": "if (t >= 40) return; s[t] = t; __syncthreads(); a[i] = s[39 - t];",
    "a loop of compare-and-swap": """int old = *flag, seen;
        do { seen = old; old = atomicCAS(flag, seen, seen * 3 + 1); } while (old != seen);""",
    "a lock": """while (atomicCAS(flag, 0, 1)) {} __threadfence();
        a[0] += 1; __threadfence(); atomicExch(flag, 0);""",
    "the last block reads the rest": """a[i] = i; __threadfence(); __syncthreads();
        if (t == 0) s[0] = atomicAdd(flag, 1) == last;
        __syncthreads(); __threadfence(); if (s[0]) fresh[t] = a[t];""",
    "a block waits for a later one": """if (blockIdx.x == last) {
            a[t] = t; __syncthreads(); if (t == 0) { __threadfence(); *(volatile int*)flag = 1; }
        } else {
            if (t == 0) while (!*(volatile int*)flag) {}
            __syncthreads(); __threadfence(); fresh[t] = a[t];
        }""",
    "an unwritten value that is dropped": """int v = ((volatile int*)fresh)[i];
        a[i] = flag[0] ? v : 3;""",
    "an unwritten value that is only copied about": "s[t] = fresh[i]; __syncthreads(); "
    "if (flag[0]) a[i] = s[63 - t];",
    "an unused shuffle from a lane that left": f"""if (t < 20) {{
        int v = __shfl_down_sync({ALL}, t, 16); if (t < 4) a[i] = v; }}""",
    "an instruction that no thread reaches": 'if (flag[0]) asm volatile("bar.arrive 1, 64;");',
}


def findings_of(*bodies, order=None, **options):
    bench = Bench(instruction_budget=2_000_000, order=order)
    arrays = bench.zeros(128), bench.zeros(2), bench.empty(128)
    try:
        for body in bodies:
            bench.launch(PRELUDE + body + "\n}", 2, 64, *arrays, **options)
    except DeviceError:
        pass
    else:
        for array in arrays:
            bench.get(array)
    return bench.findings()


@pytest.mark.parametrize("name", FAULTY)
def test_one_mistake_gives_one_finding_at_its_line(name):
    kind, body = FAULTY[name]
    (finding,) = findings_of(body)
    assert finding.kind == kind
    marked = marked_lines(PRELUDE + body)
    named = {finding.line, finding.other_line}
    assert named >= marked if kind == "race" else finding.line in marked


@pytest.mark.parametrize("name", SOUND)
def test_no_false_alarm(name):
    assert findings_of(SOUND[name]) == []


def test_a_message_names_array_index_thread_and_repair():
    (finding,) = findings_of("s[t] = t;\na[i] = s[t ^ 1];")
    assert finding.message == (
        "s[1] is written by thread 1 of block 0 and read by thread 0 of block 0, with no barrier "
        "in between. Add __syncthreads() between lines 4 and 5, so that the write is done before "
        "it is read."
    )


def test_an_update_in_place_is_told_that_a_barrier_orders_one_block_only():
    (finding,) = findings_of("int next = a[t ^ 1];\na[t] = next;")
    assert finding.message.endswith("if others read it too, store into a second array.")


def test_repeats_are_counted():
    (finding,) = findings_of("a[i + 28] = 1;")
    assert finding.count == 28


FILL = "__global__ void fill(int* a, int step, int first) { a[threadIdx.x * step + first] = 1; }"


@pytest.mark.parametrize(
    "grid, block, shared, words",
    [
        (0, 32, 0, "at least one block"),
        (1, (64, 32), 0, "2,048 threads"),
        (1, (1, 1, 128), 0, "limit there is 64"),
        ((1, 70_000), 32, 0, "65,535"),
        (1, 32, 50_000, "49,152"),
    ],
)
def test_invalid_launch(grid, block, shared, words):
    bench = Bench()
    with pytest.raises(DeviceError):
        bench.launch(FILL, grid, block, bench.zeros(1), 0, 0, shared_bytes=shared)
    (finding,) = bench.findings()
    assert (finding.kind, finding.line) == ("invalid-launch", HOST_LINE.line)
    assert words in finding.message


def test_use_after_free_is_seen_even_when_the_memory_could_have_been_reused():
    bench = Bench()
    stale = bench.zeros(32)
    bench.execute(cmd.Free(stale.address, origin=Place("host.py", 9)))
    bench.zeros(32)
    bench.launch(FILL, 1, 32, stale, 1, 0)
    (finding,) = bench.findings()
    assert "after it was freed at line 9" in finding.message


@pytest.mark.parametrize(
    "between, second_first, races",
    [
        ([], 0, True),
        ([], 1, False),
        ([cmd.RecordEvent(1, 1, timed=False), cmd.WaitEvent(1, 2)], 0, False),
        ([cmd.RecordEvent(1, 2, timed=False), cmd.WaitEvent(1, 1)], 0, True),
        ([cmd.Synchronize(stream=1)], 0, False),
        ([cmd.Synchronize(stream=2)], 0, True),
        ([cmd.RecordEvent(1, 0, timed=False)], 0, False),
    ],
    ids=["nothing", "interleaved", "event", "wrong event", "sync", "wrong sync", "default stream"],
)
def test_streams(between, second_first, races):
    bench = Bench()
    array = bench.zeros(64)
    for command in (cmd.CreateStream(1), cmd.CreateStream(2)):
        bench.execute(command)
    bench.launch(FILL, 1, 32, array, 2, 0, stream=1)
    for command in between:
        bench.execute(command)
    bench.launch(FILL, 1, 32, array, 2, second_first, stream=2, origin=Place("host.py", 2))
    expected = [("race", 2, 1)] if races else []
    assert [(f.kind, f.line, f.other_line) for f in bench.findings()] == expected


def test_a_copy_races_with_a_kernel_on_another_stream():
    bench = Bench()
    array = bench.zeros(32)
    for command in (cmd.CreateStream(1), cmd.CreateStream(2)):
        bench.execute(command)
    bench.launch(FILL, 1, 32, array, 1, 0, stream=1)
    bench.execute(cmd.Download(array.address, 128, stream=2, pinned=True, blocking=False))
    assert [finding.kind for finding in bench.findings()] == ["race"]


def test_partly_written_memory_may_be_downloaded():
    bench = Bench()
    array = bench.empty(64)
    bench.launch(FILL, 1, 32, array, 1, 0)
    assert np.array_equal(bench.get(array), [1] * 32 + [-1] * 32)
    assert bench.findings() == []
