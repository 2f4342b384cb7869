"""Repairs of `.cu` files."""

from tests.repairs import of_copies
from tests.repairs.in_cupy import GRID_SYNC, PAIR
from tests.repairs.table import MANY_REGISTERS, Repair, cuda

HEADERS = f"{of_copies.includes()}#include <cstdlib>\n#include <vector>\n"
"""For `RUNNING`, whose rows are each a namespace of one file, since a build takes seconds."""
BYTES = "n * sizeof(float)"
COOPERATIVE = (
    "void* arguments[] = {{&a, &out, &n}};\n"
    "cudaLaunchCooperativeKernel((void*)k, {}, {}, arguments);"
).format
DOWNLOAD = (
    "float* p;\ncudaMallocHost(&p, 128);\ncudaStream_t s;\ncudaStreamCreate(&s);\n"
    "cudaMemcpyAsync(p, a, 128, cudaMemcpyDeviceToHost, s);\n"
)


def compiling(says, **parts):
    return Repair("compile-error", says, cuda(**parts))


def misusing(says, host, **parts):
    return Repair("out-of-bounds", says, cuda(host, **parts))


def launching(says, host, body="", severity="error", **parts):
    return Repair("invalid-launch", says, cuda(host, body, **parts), severity)


def diverging(says, body):
    return Repair("barrier-divergence", says, cuda(COOPERATIVE(2, 16), body))


RUNNING = [
    *of_copies.IN_CUDA,
    misusing(
        "Use cudaMemcpyDeviceToHost",
        f"cudaMemcpy(h, a, {BYTES}, cudaMemcpy«HostToDevice→DeviceToHost»);",
    ),
    misusing(
        "which pointer is which", "float g[32];\ncudaMemcpy(«g→a», h, 128, cudaMemcpyHostToDevice);"
    ),
    misusing("Leave out the &", "cudaMemcpy(«&→»a, h, 8, cudaMemcpyHostToDevice);"),
    misusing(
        "is null. Allocate it first",
        "float* p = nullptr;\n«→cudaMalloc(&p, 128);»\n"
        "cudaMemcpy(p, h, 128, cudaMemcpyHostToDevice);",
    ),
    misusing("has room for only 128", "cudaMemcpy(h, a, «256→128», cudaMemcpyDeviceToHost);"),
    misusing(
        "Check its size, which is in bytes",
        "cudaMemcpy(out, a, «200→128», cudaMemcpyDeviceToDevice);",
    ),
    misusing("Use memset", "«cudaMemset→memset»(h, 0, sizeof h);"),
    misusing(
        "the pointer's address, with &", "float* p = nullptr;\ncudaMalloc((void**)«→&»p, 128);"
    ),
    misusing(
        "multiply it by sizeof(type)",
        "float* p;\ncudaMalloc(&p, n«→ * sizeof(float)»);\nk<<<1, 32>>>(a, p, n);",
    ),
    Repair(
        "uninitialized",
        "by the sizeof of one element",
        cuda("cudaMemset(a, 0, n«→ * sizeof(float)»);"),
    ),
    misusing("comes from cudaMalloc", "k<<<1, 32>>>(«h→a», out, n);"),
    misusing(
        "Allocate it with cudaMalloc before",
        "float* p = nullptr;\n«→cudaMalloc(&p, 128);»\nk<<<1, 32>>>(a, p, n);",
    ),
    misusing(
        "cudaFree only after its last use",
        "«cudaFree(a);→»\nk<<<1, 32>>>(a, out, n);\n«→cudaFree(a);»",
    ),
    misusing(
        "Free it after its last use",
        "«cudaFree(a);→»\ncudaMemcpy(h, a, 4, cudaMemcpyDeviceToHost);\n«→cudaFree(a);»",
    ),
    misusing(
        "copy the data with cudaMemcpy",
        "«h[0] = a[0]→cudaMemcpy(h, a, 4, cudaMemcpyDeviceToHost)»;",
    ),
    misusing(
        "allocate it with cudaMallocManaged",
        "float* p;\n«cudaMalloc→cudaMallocManaged»(&p, 4);\np[0] = 1;",
    ),
    misusing("Keep its start to free", "cudaFree(a« + 1→»);"),
    misusing("Use cudaFreeHost", "float* p;\ncudaMallocHost(&p, 4);\n«cudaFree→cudaFreeHost»(p);"),
    misusing(
        "count * sizeof(type)",
        "float* p = (float*)malloc(n«→ * sizeof(float)»);\nfor (int j = 0; j < n; j++) p[j] = 0;",
    ),
    misusing(
        "reads seen[4], but seen has 4 elements",
        "k<<<1, 32>>>(a, out, n);",
        body="«→if (t < 4) »out[t] = seen[t].high;",
        top=f"{PAIR} __device__ Pair seen[4];",
    ),
    misusing(
        "reads a[32], but a has 32 elements",
        "k<<<1, 32>>>(a, out, n);",
        body="«→if (4 * t < 32) »{ float4 v = ((float4*)a)[t]; out[t] = v.x + v.y + v.z + v.w; }",
    ),
    misusing(
        "reads a[30], but a has 30 elements",
        "cudaMalloc(&a, 120);\ncudaMemset(a, 0, 120);\nk<<<1, 32>>>(a, out, n);",
        body="if (4 * t «<→+ 3 <» 30) { float4 v = ((float4*)a)[t]; out[t] = v.x + v.w; }",
    ),
    Repair(
        "exception",
        "Put a large array on the heap",
        cuda(
            "big();",
            top="void big() { «float v[50000000]→std::vector<float> v(5000000)»; v[0] = 1; }",
        ),
    ),
    Repair("exception", "used a null pointer", cuda("float* p = «nullptr→new float»;\n*p = 1;")),
    Repair("exception", "Return from solve", cuda("«exit(0)→return»;")),
    Repair("exception", "check what it returns", cuda("«→if (»cudaSetDevice(7)«→) return»;")),
    Repair(
        "exception",
        "without quotes or &",
        cuda('cudaMemcpyToSymbol(«"scale"→scale», h, 4);', top="__constant__ float scale;"),
    ),
    Repair(
        "race",
        "Call cudaStreamSynchronize",
        cuda(DOWNLOAD + "«→cudaStreamSynchronize(s);»\nh[0] = p[0];"),
    ),
    Repair(
        "race",
        "Call cudaDeviceSynchronize",
        cuda(
            "cudaMallocManaged(&out, 128);\nk<<<1, 32>>>(a, out, n);\n"
            "«→cudaDeviceSynchronize();»\nh[0] = out[0];"
        ),
    ),
    launching(
        "cudaFuncAttributeMaxDynamicSharedMemorySize, 65536",
        "«→cudaFuncSetAttribute(k, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536);»\n"
        "k<<<1, 32, 65536>>>(a, out, n);",
    ),
    launching(
        "__launch_bounds__(1024)",
        "k<<<1, 1024>>>(a, out, n);",
        MANY_REGISTERS,
        bounds="«→__launch_bounds__(1024)»",
    ),
    launching(
        "cudaLaunchCooperativeKernel", f"«k<<<2, 32>>>(a, out, n);→{COOPERATIVE(2, 32)}»", GRID_SYNC
    ),
    launching("Round the blocks up", "k<<<«n→(n + 63)» / 64, 64>>>(a, out, n);"),
    launching("Launch fewer", COOPERATIVE("«999→9»", 1024), GRID_SYNC),
    launching(
        "dim3(blocks_x, blocks_y)",
        "int blocks = 2;\nk<<<«blocks, 4→dim3(blocks, 2), dim3(4, 2)»>>>(a, out, n);",
        "out[(blockIdx.y * blockDim.y + threadIdx.y) * 8 + i] = 1;",
        "advice",
    ),
    launching(
        "threadIdx.y is always 0",
        "dim3 grid(1), block(8«→, 1»);\nk<<<grid,\n    block>>>(a, out, n);",
        "out[threadIdx.y * 8 + t] = 1;",
        "advice",
    ),
    diverging("block 1 ends without reaching it", f"«if (blockIdx.x) return;→»\n{GRID_SYNC}"),
    diverging("Thread 0 of block", f"«if (t != a[0]) →»{GRID_SYNC}"),
    diverging(
        "skipped it and gone on", f"a[i] = 1;\n«if (t < 8) →»{GRID_SYNC}\nout[i] = a[31 - i];"
    ),
    Repair(
        "unsupported",
        "Read from an ordinary device array",
        cuda("«cudaArray_t p; cudaMallocArray(&p, nullptr, 32);→k<<<1, 32>>>(a, out, n);»"),
    ),
]

BUILDING = [
    compiling("Declare it before this line", body="«→int »j = t;"),
    compiling("the statement before it", body="int j = t«→;»\nout[j] = 1;"),
    compiling("Check its name", top="#include <«stdoi→stdio».h>"),
    compiling("marked __device__", body="out[t] = f();", top="«→__device__ »int f() { return 1; }"),
    compiling("The host cannot call", host="f();", top="«→__host__ »__device__ void f() {}"),
    compiling("no initial values", body="__shared__ float s« = 0→»;"),
    compiling("kernel<<<blocks, threads>>>", host="k«→<<<1, 32>>>»(a, out, n);"),
    compiling("declare it __constant__", body="out[t] = g;", top="«→__constant__ »float g;"),
    compiling("extern __shared__", body="«→extern »__shared__ float s[«n→»];"),
    compiling("type plain ones", host='printf(«\N{LEFT DOUBLE QUOTATION MARK}→"»a");'),
    compiling("double is a keyword", top="__global__ void «double→my_double»(float* x) {}"),
    compiling("no source file defines it", host="f(1);", top="void f(int); void f(«float→int») {}"),
    Repair("compile-error", "The exercise calls void solve()", "void solve(«int n→») {}"),
    Repair("compile-error", "outside any class or namespace", "void «solution→solve»() {}"),
    Repair(
        "unsupported",
        "Launch it from the host",
        cuda(
            body="«other<<<1, 1>>>();→»",
            host="other<<<1, 1>>>();",
            top="__global__ void other() {}",
        ),
    ),
]
