"""Repairs of programs in Numba."""

from tests.repairs.table import Repair, numba

DEVICE = "@cuda.jit(device=True)\n"
GRID_SYNC = "cuda.cg.this_grid().sync()"
TWO_BLOCKS = "k[2, 32](zeros(64), m, zeros(64, np.int32), 32)"
MANY_REGISTERS = "\n".join(
    [
        *(f"v{j} = a[{j % 32}] * m[{j // 32}, 0] + c[{j % 32}] / {j + 1}" for j in range(48)),
        "for _ in range(n):",
        *(f"    v{j} = v{j} * v{(j + 1) % 48} + 1" for j in range(48)),
        "if n == 5:",
        "    a[0] = " + " + ".join(f"v{j}" for j in range(48)),
    ]
)
PINNED = "h, s = cuda.pinned_array(32, np.float32), cuda.stream()\nh[:] = 1\n"
TWO_STREAMS = "s, r, e = cuda.stream(), cuda.stream(), cuda.event()\nk[1, 32, s](a, m, c, 32)\n"


def compiling(says, body="pass", **parts):
    return Repair("compile-error", says, numba(body, **parts))


def raising(says, host, **parts):
    return Repair("exception", says, numba(host=host, **parts))


def launching(says, host, body="pass", severity="error", **parts):
    return Repair("invalid-launch", says, numba(body, host, **parts), severity)


def diverging(says, body, host="k[1, 32](a, m, c, 32)"):
    return Repair("barrier-divergence", says, numba(body, host))


COMPILE_ERRORS = [
    compiling("--trace BLOCK:THREAD", "«pdb.set_trace()→pass»", top="import pdb"),
    compiling("//= rather than", "while t > 3:\n    t «/=→//=» 2\nif t == 0:\n    m[0, t] = 1"),
    compiling("For a fraction", "x = «t→float32(t)»\nwhile x > 3:\n    x /= 2\na[t] = x"),
    compiling("An index must be an integer", "a[t] = c[t «/→//» 2]"),
    compiling("convert it with int()", "a[t] = c[«math.floor(t / 2)→int(math.floor(t / 2))»]"),
    compiling("For a power, write **", "a[t] = a[t] «^→**» 2"),
    compiling("the old value and the new one", "cuda.atomic.cas(«c[t]→c, t», 0, 1)"),
    compiling("the index and the value", "cuda.atomic.add(«a[t]→a, t», 1)"),
    compiling("not an element or a variable", "cuda.atomic.max(«m[0, 1]→m», (0, 1), 1)"),
    compiling("one number for each axis", "cuda.atomic.add(m, «0→(0, 0)», 1)"),
    compiling(
        "does not work on an array of",
        "cuda.atomic.inc(c, 0, 9)",
        host="k[1, 32](a, m, zeros(1, np.«int32→uint32»), 32)",
    ),
    compiling("There is no cuda.atomic.", "cuda.atomic.«subtract→sub»(a, 0, 1)"),
    compiling("Choose one with .x", "a[cuda.threadIdx«→.x»] = 1"),
    compiling("take a literal 1, 2 or 3", "a[cuda.grid(«→1»)] = 1"),
    compiling("One number cannot be unpacked", "x, y = cuda.grid(«1→2»)"),
    compiling("name(s) on the left", "rows, cols = «a→m».shape"),
    compiling("a tuple where a number is needed", "if t < a.shape«→[0]»:\n    a[t] = 1"),
    compiling("fewer axes than this line asks for", "a[t] = a.shape[«1→0»]"),
    compiling("Index it with square brackets", "a[t] = c«(t)→[t]»"),
    compiling("take no parentheses", "a[t] = a.size«()→»"),
    compiling("Give one for each dimension", "a[t«, 0→»] = 1"),
    compiling("Leave the index out", "a[t] = n«[0]→»"),
    compiling("Write range() around it", "for j in «n→range(n)»:\n    a[t] += j"),
    compiling(
        "cannot launch another", "other«[1, 1]→»(a, t)", top="@cuda.jit\ndef other(a, t): a[t] = 1"
    ),
    compiling("take device=True out", decorator="@cuda.jit«(device=True)→»"),
    compiling("Pass one for each parameter", host="k[1, 32](a, m, c«→, 32»)"),
    compiling(
        "Pass one argument for each", "a[t] = f(t«→, 1»)", top=DEVICE + "def f(x, y): return x"
    ),
    compiling("mask of lanes as its first", "a[t] = cuda.shfl_xor_sync(«→0xFFFFFFFF, »a[t], 1)"),
    compiling("cannot return a value", "«return t→a[t] = t»"),
    compiling("Give it a return", "a[t] = f(t)", top=DEVICE + "def f(x): «→return »x + 1"),
    compiling(
        "and a signature",
        "a[t] = f(3)",
        top='@cuda.jit(«→"int64(int64)", »device=True)\ndef f(x): return x * f(x - 1) if x else 1',
    ),
    compiling("Pass them one by one", 'print(«f"thread {t}"→"thread", t»)'),
    compiling("Use a fixed string", 'if n < 0:\n    raise ValueError(«f"{n}"→"negative"»)'),
    compiling("belongs to the cuda module", "a[«→cuda.»threadIdx.x] = 1"),
    compiling("Add `from numba import", "a[t] = int32(1)", top="«→from numba import int32»"),
    Repair(
        "compile-error",
        "Import it at the top",
        numba("a[t] = math.sqrt(2)").replace("import math", "«→import math»"),
    ),
    compiling("Check its spelling, or pass it", "a[t] = «N→n»"),
    compiling("is used before it has a value", "«→total = 0\n»total += 1"),
    compiling("Put @cuda.jit(device=True)", "a[t] = f(t)", top=f"«→{DEVICE}»def f(x): return x"),
    compiling("It can use numbers, tuples", "a[t] = D[0]", top="D = «{0: 1}→(1,)»"),
    compiling("Pass it a device array to write to", "«G→a»[t] = 1", top="G = np.zeros(32)"),
    compiling("Move it to the top", "«import cmath→pass»", top="«→import cmath»"),
    compiling(
        "Test for the case with an if",
        "«try→if n»:\n    a[t] = 1 / n\n«except Exception→else»:\n    a[t] = 0",
    ),
    compiling("a dtype of a fixed size", "s = cuda.shared.array(32, «float→float32»)"),
    compiling("a global constant", "s = cuda.shared.array(«n→N», float32)", top="N = 32"),
    compiling(".array(shape, dtype)", "s = cuda.shared«→.array»(32, float32)"),
    compiling("waits for the block", "cuda.«synchronize→syncthreads»()"),
    compiling("Call it outside the kernel", "b = «cuda.device_array(32)→a»\nb[t] = 1"),
    compiling("with no math in front", "a[t] = «math.→»abs(a[t])"),
    compiling("Call the function from math", "a[t] = «np→math».exp(a[t])"),
    compiling(
        "Write it as a loop over elements.", "«a[t] = np.dot(a, a)→for x in m[0]: a[t] += x»"
    ),
    compiling("with functions from math", "«a[t] = np.median(m)→for x in m[0]: a[t] += x»"),
    compiling("Convert it by calling the type", "a[t] = «c[t].astype(np.float32)→float32(c[t])»"),
    compiling("uses a whole array", "a«→[t]» += 1"),
    compiling("uses a whole array", "if a«→[t]» > 0:\n    c[t] = 1"),
    compiling("uses a whole array", "a[t] = m[0«→, 0»]"),
    compiling("Give it an element", "a[t] = math.sqrt(a«→[t]»)"),
    compiling("cannot make a new array", "b = «np.zeros(4)→cuda.local.array(4, float32)»"),
    compiling("Use a tuple, or an array", "a[t] = L[t % 2]", top="L = «[1, 2]→(1, 2)»"),
    compiling("A tuple cannot be changed", "b = «(0, 0)→cuda.local.array(2, float32)»\nb[0] = 1"),
    compiling("length is its size", "a[t] = a.«length→size»"),
    compiling(
        "the size of a single number", "c[t] = len(a)", host="k[1, 32](«32, m, c, a→a, m, c, 32»)"
    ),
    compiling("that a kernel can use. Check", "a[t] = math.«factorial→gamma»(3.0)"),
    compiling('Did you mean "atomic.add"', "cuda.«atomicAdd→atomic.add»(a, 0, 1)"),
    compiling("Check the spelling and the capitals", "cuda.«syncThreads→syncthreads»()"),
    compiling("has no attribute", "a[t] = a.«T2→T»[t]"),
    compiling("Use two variables", "x = 1\nif t:\n    «x→y» = (1, 2)\nprint(x) if n < 0 else None"),
    compiling("Check the type of each operand", "a[t] = «a→c»[t] >> 1"),
    compiling("type plain ones", "print(«\N{LEFT DOUBLE QUOTATION MARK}t→'t'»)"),
    compiling("type a plain one", "x =«\N{NO-BREAK SPACE}→ »1"),
]

HOST = [
    raising("in square brackets", "k«→[1, 32]»(a, m, c, 32)"),
    raising("Divide with //", "k[32 «/→//» 32, 32](a, m, c, 32)"),
    raising("convert them with int()", "k[«np.ceil(0.5)→int(np.ceil(0.5))», 32](a, m, c, 32)"),
    raising("shared memory is the fourth", "k[1, 32, «→0, »128](a, m, c, 32)"),
    raising("Make a list into an array", "k[1, 32](«[1]→cuda.to_device(np.array([1]))», m, c, 32)"),
    raising("leave out n=", "k[1, 32](a, m, c, «n=→»32)"),
    raising("To launch it as a kernel", "k[1, 32](a, m, c, 32)", decorator="«→@cuda.jit»"),
    raising(
        "works only inside a kernel", "f«→[1, 1]»()", top="«→@cuda.jit»\ndef f(): cuda.grid(1)"
    ),
    raising("fetch it with copy_to_host()", "a«→.copy_to_host()» + 1"),
    raising("on the host already", "np.zeros(3)«.copy_to_host()→»"),
    raising(
        "cannot copy a bfloat16 array",
        "cuda.to_device(np.zeros(2, bfloat16)«→.view(np.uint16)»)",
        top="from ml_dtypes import bfloat16",
    ),
    raising("Nobody is there to answer", "«input()→pass»"),
    raising("Return from solve", "«raise SystemExit→return»"),
    raising("is not available", "import «matplotlib_→math»"),
    raising("--trace 0:0", "k[1, 32](a, m, c, 32)", body="«breakpoint()→pass»"),
    Repair("exception", "Did you mean solution", "def «solution→solve»(): pass"),
    Repair("exception", "at the top level", "«class A:\n    →»def solve(): pass"),
    Repair("exception", "but this is solve(x)", "def solve(«x→»): pass"),
    Repair("exception", "ARRAYS must be", 'ARRAYS = "«numpy→numba»"\ndef solve(): pass'),
    Repair(
        "exception",
        "Give the kernel another name",
        "from numba import cuda\n@cuda.jit\ndef «solve→k»(): pass\n«→def solve(): k[1, 1]()»",
    ),
]

BOUNDS = [
    Repair(
        "out-of-bounds", "less than a.shape[0]", numba("«→if t + 1 < a.shape[0]: »c[t] = a[t + 1]")
    ),
    Repair("out-of-bounds", "less than m.shape[1]", numba("«→if t < m.shape[1]: »m[0, t] = 1")),
    Repair("out-of-bounds", "cannot go below 0", numba("«→if t - 40 >= 0: »c[t] = a[t - 40]")),
    Repair(
        "out-of-bounds",
        "in bytes, not elements",
        numba("s = cuda.shared.array(0, float32)\ns[t] = 1", "k[1, 32, 0, 32«→ * 4»](a, m, c, 32)"),
    ),
]

BARRIERS = [
    diverging(
        "out of any branch or loop",
        "if t < 8:\n    «cuda.syncthreads()→pass»\n    a[t] = 1\ncuda.syncthreads()",
    ),
    diverging("0xffffffff for a whole warp", "cuda.syncwarp(«0xFFFF→0xFFFFFFFF»)"),
    diverging(
        "a mask of only the lanes that run it",
        "if t < 16:\n    a[t] = cuda.shfl_xor_sync(«0xFFFFFFFF→0xFFFF», t, 1)\ncuda.syncthreads()",
    ),
    diverging(
        "block 1 ends without reaching it",
        f"«if cuda.blockIdx.x == 1: return→pass»\n{GRID_SYNC}",
        TWO_BLOCKS,
    ),
    diverging(
        "block 0 ends after 1 of its rounds",
        f"for _ in range(«1 + cuda.blockIdx.x→2»):\n    {GRID_SYNC}",
        TWO_BLOCKS,
    ),
    diverging("Thread 0 of block", f"«if t > 0: →»{GRID_SYNC}", TWO_BLOCKS),
    diverging(
        "skipped it and gone on to line",
        f"i = cuda.grid(1)\na[i] = 1\n«if t < 16: →»{GRID_SYNC}\nc[i] = a[63 - i]",
        TWO_BLOCKS,
    ),
]

LAUNCHES = [
    launching("(n + threads - 1) // threads", "k[«32→(32 + 63)» // 64, 64](a, m, c, 32)"),
    launching("Use smaller blocks and more", "k[«1, 2048→2, 1024»](a, m, c, 32)"),
    launching("Put the long side in x", "k[1, «(1, 1, 128)→(128, 1, 1)»](a, m, c, 32)"),
    launching(
        "or raise the bounds",
        "k[1, 64](a, m, c, 32)",
        decorator="@cuda.jit(launch_bounds=«32→64»)",
    ),
    launching(
        "Use smaller tiles",
        "k[1, 32](a, m, c, 32)",
        "s = cuda.shared.array(«16384→8192», float32)\ns[t] = 1\na[t] = s[t + c[t]]",
    ),
    launching("Numba has no setting for more", "k[1, 32, 0, «65536→32768»](a, m, c, 32)"),
    launching(
        "max_cooperative_grid_blocks(threads)",
        "k[1, 32](a, m, c, 32)\n(compiled,) = k.overloads.values()\n"
        "k[«9999→compiled.max_cooperative_grid_blocks(1024)», 1024](a, m, c, 32)",
        GRID_SYNC,
    ),
    launching("Launch blocks of at most", "k[1, «1024→256»](a, m, c, 1)", MANY_REGISTERS),
    launching(
        "@cuda.jit(launch_bounds=1024)",
        "k[1, 1024](a, m, c, 1)",
        MANY_REGISTERS,
        decorator="@cuda.jit«→(launch_bounds=1024)»",
    ),
    launching(
        "registers",
        "k[1, 1024](a, m, c, 1)",
        MANY_REGISTERS,
        decorator="@cuda.jit«→(max_registers=64)»",
    ),
    launching(
        "its y index is always 0",
        "k[«2, 4→(2, 2), (4, 4)»](a, m, c, 32)",
        "x, y = cuda.grid(2)\nm[y, x] = 1",
        "advice",
    ),
    launching(
        "blockIdx.y is always 0",
        "k[«2→(2, 2)», (4, 4)](a, m, c, 32)",
        "x, y = cuda.grid(2)\nm[y, x] = 1",
        "advice",
    ),
    launching(
        "threadIdx.y is always 0",
        "k[1, «8→(8, 8)»](a, m, c, 32)",
        "m[cuda.threadIdx.y, t] = 1",
        "advice",
    ),
]

WAITS = [
    Repair(
        "hang",
        "nearer its end",
        numba(
            "j = n + 1\nwhile j != 1:\n"
            "    j = j // 2 if j % 2 == 0 else «j + 2→3 * j + 1»\na[t] = j"
        ),
    ),
    Repair(
        "hang",
        "the flag is set",
        numba(
            "if t == 32:\n    «pass→cuda.atomic.exch(c, 0, 1)»\n"
            "if t == 0:\n    while cuda.atomic.add(c, 0, 0) == 0:\n        pass",
            "k[1, 64](a, m, c, 32)",
        ),
    ),
    Repair(
        "race",
        "Put both on one stream",
        numba("a[t] = 1", TWO_STREAMS + "k[1, 32, «r→s»](a, m, c, 32)"),
    ),
    Repair(
        "race",
        "record an event",
        numba("a[t] = 1", TWO_STREAMS + "«→e.record(s); e.wait(r); »k[1, 32, r](a, m, c, 32)"),
    ),
    Repair(
        "race",
        "before writing to the array again",
        numba(
            host=PINNED + "a.copy_to_device(h, s)\n«→s.synchronize(); »h[0] = 2\ns.synchronize()"
        ),
    ),
    Repair(
        "race",
        "before reading the array",
        numba(host=PINNED + "a.copy_to_host(h, s)\n«→s.synchronize(); »assert h[0] == 0"),
    ),
    Repair(
        "race",
        "Wait for every stream",
        numba(host=PINNED + "a.copy_to_host(h, s)\n«→s.synchronize(); »return h"),
    ),
    Repair(
        "race",
        "the GPU works in the background",
        numba(
            "a[t] = 1",
            "u = cuda.managed_array(32, np.float32)\nk[1, 32](u, m, c, 32)\n"
            "«→cuda.synchronize(); »u[0]",
        ),
    ),
    launching(
        "while device 1 is current",
        "with cuda.gpus[1]:\n    k[1, 32](«a→zeros(32)», 0, 0, 32)",
        "a[t] = 1",
    ),
    launching(
        "make one for each device",
        "s = cuda.stream()\nwith cuda.gpus[1]:\n    k[1, 32, «s→cuda.stream()»](0, 0, 0, 32)",
    ),
]

# Last, since its import gives Numba more of NumPy's functions to try, which changes its errors.
RANDOM = compiling(
    "xoroshiro128p functions",
    "a[t] = «random.random()→xoroshiro128p_uniform_float32(m, t)»",
    host="k[1, 32](a, create_xoroshiro128p_states(32, 1), c, 32)",
    top="import random\nfrom numba.cuda.random import *",
)

QUICK = [*BOUNDS, *BARRIERS, *HOST]
SLOW = [*COMPILE_ERRORS, *LAUNCHES, *WAITS, RANDOM]
