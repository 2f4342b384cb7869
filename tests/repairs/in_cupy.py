"""Repairs of programs that use CuPy."""

from tests.repairs.table import MANY_REGISTERS, Repair, cupy

GROUPS = "#include <cooperative_groups.h>"
GRID_SYNC = "cooperative_groups::this_grid().sync();"
COOPERATIVE = ", enable_cooperative_groups=True"
COPY = "out[t] = a[t];"
PAIR = "struct Pair { float low, high; };"
ELEMENTWISE = 'cp.ElementwiseKernel("float32 {0}", "float32 y", "y = {0}", "{1}")(a)'.format


def compiling(says, body="", **parts):
    return Repair("compile-error", says, cupy(body, **parts))


def launching(says, host, body="", severity="error", **parts):
    return Repair("invalid-launch", says, cupy(body, host, **parts), severity)


def overrunning(says, body, **parts):
    return Repair("out-of-bounds", says, cupy(body, **parts))


def diverging(says, body):
    host = "k((2,), (32,), (cp.zeros(64, cp.float32), cp.zeros(64, cp.float32), n))"
    return Repair("barrier-divergence", says, cupy(body, host, GROUPS, options=COOPERATIVE))


def refused(says, host, body=COPY):
    return Repair("unsupported", says, cupy(body, f"«{host}→k((1,), (32,), (a, out, n))»"))


COMPILE_ERRORS = [
    compiling("Declare it before this line", "«→int »j = t; out[j] = 1;"),
    compiling("the statement before it", "int j = t«→;»\nout[j] = 1;"),
    compiling("only C's and CUDA's headers", top="#include <«iostream→stdio.h»>"),
    compiling("short is a keyword", host=ELEMENTWISE("x", "«short→my_short»")),
    compiling("long is a keyword", host=ELEMENTWISE("«long→my_long»", "f")),
    compiling("new is a keyword", "float «new→my_new» = a[t];"),
    compiling(
        "double is a keyword",
        host="cp.RawKernel('extern \"C\" __global__ void «double→twice»() {}', 'twice').compile()",
    ),
    compiling("CUDA has a function of that name", host=ELEMENTWISE("x", "«sqrt→root»")),
    Repair("exception", 'declare it extern "C"', cupy().replace('extern "C"', '«→extern "C"»')),
    Repair("exception", "the source has k", cupy().replace('"k"', '"«kernel→k»"')),
]

BOUNDS = [
    overrunning("less than 32", "«→if (t + 1 < 32) »out[t] = a[t + 1];"),
    overrunning("cannot go below 0", "«→if (t > 0) »out[t] = a[t - 1];"),
    overrunning(
        "outside its [4]", "__shared__ float s[8][4];\n«→if (t % 8 < 4) »s[t / 8][t % 8] = 1;"
    ),
    overrunning(
        "against its own extent",
        "«→if (t < 4) »AT(t, 0) = 1;",
        top="__device__ float s[4][4];\n#define AT(r, c) s[r][c]",
    ),
    overrunning(
        "writes seen[4], but seen has 4 elements",
        "__shared__ Pair seen[4];\n«→if (t < 4) »seen[t].high = 1;",
        top=PAIR,
    ),
    overrunning(
        "writes far[4], but far has 4 elements",
        "__shared__ Pair far[FEW];\nPair* p = far;\n«→if (t < 4) »p[t].high = 1;",
        top=f"{PAIR}\n#define FEW 4",
    ),
    overrunning(
        "writes out[32], but out has 32 elements",
        "«→if (4 * t < 32) »((float4*)out)[t] = make_float4(1, 2, 3, 4);",
    ),
    overrunning(
        "reads mine[2], but mine has 2 elements",
        "Pair mine[2] = {};\n«→if (t < 2) »out[t] = mine[t].high;",
        top=PAIR,
    ),
    overrunning(
        "reads seen[4], but seen has 4 elements",
        "«→if (t < 4) »out[t] = seen[t].high;",
        top=f"{PAIR} __device__ Pair seen[4];",
    ),
    Repair(
        "out-of-bounds",
        "reads a[16], but a has 16 elements",
        cupy("«→if (t < 16) »out[t] = a[t].high;", top=PAIR).replace("(float* a", "(Pair* a"),
    ),
    overrunning(
        "reads a[30], but a has 30 elements",
        "if (4 * t «<→+ 3 <» 30) { float4 v = ((float4*)a)[t]; out[t] = v.x + v.w; }",
        host="k((1,), (32,), (cp.zeros(30, cp.float32), out, n))",
    ),
    overrunning(
        "in bytes, not elements",
        "extern __shared__ float s[];\ns[t] = 1;",
        host="k((1,), (32,), (a, out, n), shared_mem=32«→ * 4»)",
    ),
    overrunning(
        "hold on to the array itself",
        COPY,
        host="address = a.data.ptr\n«del a→pass»\nk((1,), (32,), (address, out, n))",
    ),
    overrunning("each pointer is a device array", COPY, host="k((1,), (32,), («12345→a», out, n))"),
    Repair(
        "misaligned",
        "multiples of 16",
        cupy("if (t == 0) ((float4*)out)[0] = *(float4*)(a + «1→4»);"),
    ),
]

BARRIERS = [
    diverging("block 1 ends without reaching it", f"«if (blockIdx.x) return;→»\n{GRID_SYNC}"),
    diverging("after 1 of its rounds", f"for (int j = 0; j <= «blockIdx.x→1»; j++) {GRID_SYNC}"),
    diverging("Thread 0 of block", f"«if (t > 0) →»{GRID_SYNC}"),
    diverging(
        "skipped it and gone on", f"a[i] = 1;\n«if (t < 16) →»{GRID_SYNC}\nout[i] = a[63 - i];"
    ),
    Repair(
        "hang",
        "arrive_and_drop()",
        cupy(
            """
            __shared__ cuda::barrier<cuda::thread_scope_block> gate;
            if (t == 0) init(&gate, 32);
            __syncthreads();
            if (t >= 20) { «→gate.arrive_and_drop(); »return; }
            gate.arrive_and_wait();
            """,
            top="#include <cuda/barrier>",
        ),
    ),
]

ROWS = "out[t] = a[t / 4 * 4 + t % 4];"
LAUNCHES = [
    launching("as tuples", "k(«1, 32→(1,), (32,)», (a, out, n))"),
    launching("but the launch gives it 2", "k((1,), (32,), (a, out«→, n»))"),
    launching("Pass np.int32(...)", "k((1,), (32,), (a, out, «32.0→np.int32(32.0)»))"),
    launching(
        "dtype=cp.float32", "k((1,), (32,), (cp.zeros(32«→, cp.float32»), out, n))", COPY, "advice"
    ),
    launching(
        "as a transpose is",
        "k((1,), (32,), («→cp.ascontiguousarray»(a.reshape(4, 8).T), out, n))",
        COPY,
        "advice",
    ),
    launching(
        "The array for a, of shape (16,), is not contiguous",
        "k((1,), (16,), («→cp.ascontiguousarray»(a[::2]), out, n))",
        COPY,
        "advice",
    ),
    launching(
        "kernel((blocks_x, blocks_y), (threads_x, threads_y), arguments)",
        "k(«(2,), (4,)→(2, 2), (4, 2)», (a, out, n))",
        "out[(blockIdx.y * blockDim.y + threadIdx.y) * 8 + i] = 1;",
        "advice",
    ),
    launching(
        "kernel.max_dynamic_shared_size_bytes = 65536",
        "«→k.max_dynamic_shared_size_bytes = 65536\n»k((1,), (32,), (a, out, n), shared_mem=65536)",
    ),
    launching(
        "the limit is 166,912. Use smaller tiles",
        "k.max_dynamic_shared_size_bytes = 2**17\n"
        "k((1,), (32,), (a, out, n), shared_mem=2**«18→17»)",
    ),
    launching(
        "Use smaller arrays",
        "k((1,), (1,), (a, out, n))",
        "float big[«140000→1400»];\nbig[n] = 1;\nout[t] = big[n + (int)a[t]];",
    ),
    launching(
        "enable_cooperative_groups=True",
        "k((2,), (32,), (a, out, n))",
        GRID_SYNC,
        top=GROUPS,
        options=f"«→{COOPERATIVE}»",
    ),
    launching(
        "__launch_bounds__(1024)",
        "k((1,), (1024,), (a, out, n))",
        MANY_REGISTERS,
        bounds="«→__launch_bounds__(1024)»",
    ),
    Repair(
        "invalid-launch",
        "registers",
        cupy(MANY_REGISTERS, "k((1,), (1024,), (a, out, n))").replace(
            '"-std=c++17",', '"-std=c++17", «→"--maxrregcount=64"»'
        ),
    ),
]

UNSUPPORTED = [
    refused("Write a kernel for it", "cp.fft.fft(a)"),
    refused("Launch the kernels directly", "cp.cuda.Stream().begin_capture()"),
    refused("Allocate in the ordinary way", "cp.cuda.runtime.deviceGetDefaultMemPool(0)"),
    refused("Keep the work in one process", "cp.cuda.runtime.ipcGetMemHandle(a.data.ptr)"),
    Repair(
        "unsupported",
        "pass the pointer",
        cupy("float* p = «(float*)malloc(128)→a»;\np[t] = 1;\nout[t] = p[t];"),
    ),
]

REPAIRS = [*COMPILE_ERRORS, *BOUNDS, *BARRIERS, *LAUNCHES, *UNSUPPORTED]
