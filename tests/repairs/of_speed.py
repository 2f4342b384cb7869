"""Repairs that advice on speed asks for."""

from tests.repairs.table import Repair, cupy, numba

ARRAYS = "a, out = cp.zeros(2**18, cp.float32), cp.zeros(2**18, cp.float32)\n"
COPY = "for (; i < 65536; i += gridDim.x * blockDim.x) out[i] = a[i];"
TILE = "__shared__ float s[32][«32→33»];\n"
SUM = """
    __shared__ float total;
    if (t == 0) total = 0;
    __syncthreads();
    float sum = 0;
    for (int j = 0; j < 4; j++) «atomicAdd({}, a[i + j * 65536])→sum += a[i + j * 65536]»;
    «→for (int step = 16; step; step /= 2) sum += __shfl_down_sync(~0u, sum, step);»
    «→if (t % 32 == 0) atomicAdd(&total, sum);»
    __syncthreads();
    if (t == 0) atomicAdd(out, total);
""".format
DATA = "x, y = np.arange(2**18, dtype=np.float32), np.zeros(2**18, np.float32)\n"
TWICE = "i = cuda.grid(1)\nm[i] = 2 * a[i]"
CHUNKS = """
    with cuda.pinned({}):
        for part in range({}):
            s, size = cuda.stream(), 2**18 // {}
            piece = slice(part * size, (part + 1) * size)
            d = cuda.to_device(x[piece], s)
            k[size // 256, 256, s](d, d, 0, 0)
            {}
        cuda.synchronize()
"""


def in_kernel(kind, says, body, grid="256", block="256", more="", **parts):
    host = f"{ARRAYS}{more}k(({grid},), ({block},), (a, out, n))"
    return Repair(kind, says, cupy(body, host, **parts), "advice", counted=True)


def on_host(kind, says, host, body=TWICE):
    return Repair(kind, says, numba(body, DATA + host), "advice", counted=True)


def chunks(pinned="x, y", count="8", download="d.copy_to_host(y[piece], s)"):
    return "if True:" + CHUNKS.format(pinned, count, count, download)


REPAIRS = [
    in_kernel(
        "uncoalesced", "along the array's last axis", "out[«t * 256 + blockIdx.x→i»] = a[i];"
    ),
    in_kernel("uncoalesced", "an array of its own", "out[i] = a[«4 * i→i»];"),
    in_kernel(
        "uncoalesced",
        "a whole grid apart",
        "for (int j = 0; j < 4; j++) out[«4 * i + j→i + j * 65536»] = 1;",
    ),
    in_kernel(
        "bank-conflicts",
        "one element longer",
        TILE + "for (int j = 0; j < 4; j++) s[t / 32 + 8 * j][t % 32] = a[i];\n__syncthreads();\n"
        "for (int j = 0; j < 4; j++) out[i + j * 65536] = s[t % 32][t / 32 + 8 * j];",
    ),
    in_kernel(
        "bank-conflicts",
        "use neighbouring elements",
        "__shared__ volatile float s[1024];\nfor (int j = 0; j < 64; j++) s[«4 * t→t»] = j;",
    ),
    in_kernel(
        "divergence",
        "the same path",
        "float v = a[i];\nif («t→t / 32» % 2) for (int j = 0; j < 99; j++) v = v * v + 1;\n"
        "else for (int j = 0; j < 99; j++) v = v * 3 + v * v;\nout[i] = v;",
    ),
    in_kernel("contended-atomics", "with shuffles or in a tree", SUM("&total")),
    in_kernel("contended-atomics", "few updates reach global memory", SUM("out")),
    in_kernel("float64", "0.5f in C++", "out[i] = a[i] * 0.1«→f»;"),
    on_host(
        "float64",
        "write float32(0.5)",
        "k[256, 256](zeros(2**16), 0, 0, 0)",
        "i = cuda.grid(1)\na[i] = a[i] * «0.1→float32(0.1)» + «3→float32(3)»",
    ),
    in_kernel(
        "spills",
        "loops of a fixed length",
        "float v[32];\nfor (int j = 0; j < 32; j++) v[j] = a[t] + j;\n"
        "for (int j = 0; j < «n→32»; j++) out[i] += v[j];",
    ),
    in_kernel(
        "spills",
        "lift a limit on registers",
        "float v[48];\nvolatile float* p = a + i;\nfor (int j = 0; j < 48; j++) v[j] = *p;\n"
        "for (int j = 0; j < 48; j++) *p = v[j];",
        bounds="«__launch_bounds__(1024, 2)→»",
    ),
    in_kernel("too-few-threads", "Launch more blocks", COPY, grid="«2→256»"),
    in_kernel("too-few-threads", "blocks of about 256", COPY, "«8192→256»", "«8→256»"),
    in_kernel(
        "too-few-threads",
        "Use less shared memory",
        "__shared__ volatile float s[«12000→256»];\ns[t] = a[i];\nout[i] = s[t];",
        "512",
        "128",
    ),
    on_host(
        "needless-copy",
        "Keep the array on the device",
        "d = cuda.to_device(x)\nk[1024, 256](d, d, 0, 0)\n«d = cuda.to_device(d.copy_to_host())→»\n"
        "k[1024, 256](d, d, 0, 0)",
    ),
    on_host(
        "needless-copy",
        "Copy the array once",
        "d, e = cuda.to_device(x), cuda.device_array_like(x)\n"
        "k[1024, 256](«cuda.to_device(x)→d», e, 0, 0)",
    ),
    on_host(
        "needless-copy",
        "pass it device arrays",
        "k[1024, 256](«x→cuda.to_device(x)», cuda.device_array_like(x), 0, 0)",
    ),
    on_host(
        "needless-copy",
        "Copy the result back once",
        "d = cuda.to_device(x)\nk[1024, 256](d, d, 0, 0)\ny = d.copy_to_host()\n"
        "z = «d.copy_to_host()→y»",
    ),
    on_host("pageable-copy", "straight from pinned memory", chunks(pinned="«y→x, y»")),
    on_host(
        "pageable-copy",
        "copy_to_host(out[a:b], stream=stream)",
        chunks(download="«y[piece] = d.copy_to_host(→d.copy_to_host(y[piece], »stream=s)"),
    ),
    Repair(
        "pageable-copy",
        "get(out=out[a:b], stream=stream, blocking=False)",
        cupy(
            host=f"{ARRAYS}y, s = cupyx.empty_pinned(2**18, np.float32), cp.cuda.Stream()\n"
            "«y[:] = a.get(stream=s)→a.get(out=y[:], stream=s, blocking=False)»\ns.synchronize()"
        ),
        "advice",
        counted=True,
    ),
    on_host("no-overlap", "cut the data into chunks", chunks(count="«1→8»")),
    on_host(
        "no-overlap",
        "wait only once both have their work",
        "with cuda.pinned(x):\n    streams, kept = [], []\n    for device in cuda.gpus:\n"
        "        with device:\n            streams.append(s := cuda.stream())\n"
        "            kept.append(cuda.to_device(x, s))\n            «s.synchronize()→pass»\n"
        "    for s in streams:\n        s.synchronize()",
    ),
]
