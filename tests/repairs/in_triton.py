"""Repairs that messages about Triton name."""

import textwrap

from tests.repairs.table import Repair, indented

LAUNCH = "k[(4,)](x, y, c, 1000, 256)"
LOCKED = """
    while tl.atomic_cas(c, 0, 1{0}) == 1:
        pass
    tl.store(y, tl.load(y) + 1)
    tl.atomic_xchg(c, 0{0})
"""
TUNED = """@triton.autotune(
    [triton.Config({{}}, num_warps=2), triton.Config({{}}, num_warps=4)], key=[]{}
)"""
LIBDEVICE = "from triton.language.extra import libdevice"
BLOCK = "tl.make_block_ptr(y, (n,), (1,), (p * B,), (B,), (0,))"
LARGE = "x, y = (torch.zeros(2**18, device='cuda') for _ in range(2))\n"


def triton(body="pass", host=LAUNCH, top=""):
    """`x` and `y` have 1,000 floats and `c` 4 ints, all zero. `i` is the program's offsets."""
    return f"""import math
import torch
import triton
import triton.language as tl
{textwrap.dedent(top)}
@triton.jit
def k(x, y, c, n, B: tl.constexpr):
    p, j = tl.program_id(0), tl.arange(0, B)
    i = p * B + j
{indented(body)}

def solve():
    x, y = torch.zeros(1000, device="cuda"), torch.zeros(1000, device="cuda")
    c = torch.zeros(4, dtype=torch.int32, device="cuda")
{indented(host)}
    y.cpu()
"""


def row(kind, says, *parts, severity="error", **more):
    return Repair(kind, says, triton(*parts, **more), severity)


def refused(says, *parts, **more):
    return row("compile-error", says, *parts, **more)


def slow(kind, says, body, launch):
    return Repair(kind, says, triton(body, LARGE + launch), "advice", counted=True)


COPY = "tl.store(y + i, tl.load(x + i, mask=i < n), mask=i < n)"
WHOLE = "tl.store(y + i, tl.load(x + i))"

FAULTS = [
    row("out-of-bounds", "mask=offsets < n", "tl.store(y + i, 1.0«→, mask=i < n»)"),
    row(
        "out-of-bounds",
        "offsets >= 0",
        "tl.store(y + i, tl.load(x + i - 1, «i < n→(i < n) & (i >= 1)», 0.0), i < n)",
    ),
    row(
        "out-of-bounds",
        "reads x + 100, which is no element of x",
        "tl.store(y + p, tl.sum(tl.load(x + p * 200 + j«→, j < n, 0.0»)))",
        "k[(4,)](x.view(5, 200)[:4, :100], y, c, 100, 128)",
    ),
    row(
        "out-of-bounds",
        "writes y + 1, which is no element of y",
        "tl.store(y + i«→ * 2», 1.0, i < n)",
        "k[(2,)](x, y[::2], c, 500, 256)",
    ),
    row(
        "out-of-bounds",
        "reads x - 1, which",
        "tl.store(y + i, tl.load(x + i - 1, «i < n→(i < n) & (i >= 1)», 0.0), i < n)",
        "k[(2,)](x[500:], y, c, 500, 256)",
    ),
    row("out-of-bounds", "writes y[1000]", f"tl.store({BLOCK}, 1.0«→, boundary_check=(0,)»)"),
    row(
        "out-of-bounds",
        "it repeats its elements",
        COPY,
        "k[(4,)](x[:1].clone().expand(1000)«→.contiguous()», y, c, 1000, 256)",
    ),
    row(
        "uninitialized",
        "decides a branch",
        "if tl.sum(tl.load(x + i, i < n«→, other=0.0»)) > 0:\n    tl.store(y + p, 1.0)",
        severity="advice",
    ),
    row(
        "uninitialized",
        "ends up in the output",
        "tl.store(y + p, tl.sum(tl.log(1 + tl.load(x + i, i < n«→, other=0.0»))))",
        severity="advice",
    ),
    row(
        "uninitialized",
        "other=0.0",
        "v = tl.load(x + i, i < n«→, other=0.0»).to(tl.float8e5)\n"
        "tl.store(y + p, tl.sum(v.to(tl.float32)))",
        "k[(4,)](x, y, c, 1000, 256, num_warps=1)",
        severity="advice",
    ),
    row(
        "uninitialized",
        "make it with torch.zeros",
        "tl.store(y + i, tl.load(y + i, i < n) + tl.load(x + i, i < n), i < n)",
        f"y = torch.«empty→zeros»(100, device='cuda')\n{LAUNCH.replace('1000', '100')}",
    ),
    row(
        "uninitialized",
        "other=0.0",
        "tl.store(y + p, tl.sum(tl.load(x + i, mask=i < n«→, other=0.0»)))",
        severity="advice",
    ),
    row(
        "uninitialized",
        "other=0.0",
        "tl.store(c + p, tl.min(tl.load(x + i, mask=i < n«→, other=0»).to(tl.int32)))",
        "k[(4,)](x.to(torch.int16), y, c, 1000, 256)\nc.cpu()",
        severity="advice",
    ),
    row("race", "use tl.atomic_add", "«tl.store(y, tl.load(y) + 1)→tl.atomic_add(y, 1)»"),
    row(
        "race",
        "store into a second tensor",
        "tl.store(«x→y» + i, tl.load(x + n - 1 - i, i < n, 0.0) + 1, i < n)",
        "k[(32,)](x, y, c, 1000, 32, num_warps=1)",
    ),
    row("race", "depend on tl.program_id", "tl.store(y + «j→i», p, i < n)"),
    row(
        "race",
        "holds that address more than once",
        "tl.«store→atomic_add»(y + j // 2, j)",
        "k[(1,)](x, y, c, 1000, 256)",
    ),
    row(
        "race",
        "holds that address more than once",
        "at = y + j % 10\nv = tl.load(at)\ntl.debug_barrier()\n"
        "«tl.store(at, v + 1)→tl.atomic_add(at, 1)»",
        "k[(1,)](x, y, c, 1000, 256)",
    ),
    row(
        "uninitialized",
        "check that the grid covers the data",
        COPY,
        "y = torch.empty_like(x)\nk[(«3→4»,)](x, y, c, 1000, 256)\ny = y.half()",
    ),
    row(
        "race",
        "Put tl.debug_barrier() between lines 10 and 12",
        "tl.store(x + j, j)\n«pass→tl.debug_barrier()»\ntl.store(y + j, tl.load(x + B - 1 - j))",
        "k[(1,)](x, y, c, 1000, 256)",
    ),
    row(
        "race",
        "Put tl.debug_barrier() between lines 10 and 12",
        "old = tl.load(x + p)\n«pass→tl.debug_barrier()»\ntl.store(x + p, old + 1)\n"
        "tl.store(y + i, old, i < n)",
    ),
    row(
        "race",
        "Load into a variable",
        "«tl.store(x + j, tl.load(x + B - 1 - j) + j)→"
        "v = tl.load(x + B - 1 - j); tl.debug_barrier(); tl.store(x + j, v + j)»",
        "k[(1,)](x, y, c, 1000, 256)",
    ),
    row(
        "race",
        "and after line 13 too",
        """
        for step in range(n):
            tl.store(x + j, j + step)
            «pass→tl.debug_barrier()»
            tl.atomic_add(y + j, tl.load(x + B - 1 - j), sem="relaxed")
            «pass→tl.debug_barrier()»
        """,
        "k[(1,)](x, y, c, 3, 256)",
    ),
    row("race", 'the default sem="acq_rel"', LOCKED.format('«, sem="relaxed"→»')),
    row("race", "Leave scope out", 'tl.atomic_add(y, 1«, scope="cta"→»)'),
    row(
        "race",
        "runs without the lock",
        """
        while tl.atomic_cas(c, 0, 1) == 1:
            pass
        tl.store(y, tl.load(y) + 1)
        «tl.atomic_xchg(c, 0)→tl.debug_barrier()»
        tl.store(x + p, tl.load(y))
        «pass→tl.atomic_xchg(c, 0)»
        """,
    ),
    row("hang", "released on every path", LOCKED.format("").replace("xchg(c, 0", "xchg(c, «1→0»")),
    row("invalid-launch", "triton.cdiv", COPY, "k[(«1000 / 256→4»,)](x, y, c, 1000, 256)"),
    row("invalid-launch", "cannot be negative", COPY, "k[(«-4→4»,)](x, y, c, 1000, 256)"),
    row(
        "invalid-launch",
        "is on the CPU",
        COPY,
        "k[(4,)](torch.ones(1000)«→.cuda()», y, c, 1000, 256)",
    ),
    row(
        "invalid-launch",
        "pass its .contiguous()",
        COPY,
        "k[(4,)](x.view(20, 50).t()«→.contiguous()», y, c, 1000, 256)",
        severity="advice",
    ),
    row(
        "invalid-launch",
        'restore_value=["y"]',
        "tl.store(y + i, tl.load(y + i, i < n) + 1, i < n)",
        top=TUNED.format('«→, restore_value=["y"]»'),
        severity="advice",
    ),
    row(
        "invalid-launch",
        "1,024 elements for each of its 32 threads",
        "tl.store(y + i, 1.0)",
        LARGE + "k[(«1→32»,)](x, y, c, 0, «32768→1024», num_warps=1)",
        severity="advice",
    ),
    row("invalid-launch", "the grid is a tuple", COPY, "k[«4→(4,)»](x, y, c, 1000, 256)"),
    row("invalid-launch", "its grid in square brackets", COPY, "k«→[(4,)]»(x, y, c, 1000, 256)"),
    row("invalid-launch", "gives no value for B", COPY, "k[(4,)](x, y, c, 1000«→, 256»)"),
    row(
        "invalid-launch",
        "The value for x is a NumPy array",
        COPY,
        "a = x.cpu().numpy()\nk[(4,)](«a→torch.from_numpy(a).cuda()», y, c, 1000, 256)",
    ),
    row(
        "invalid-launch",
        "lower num_stages",
        """
        square = j[:, None] * B + j[None, :]
        total = tl.zeros((B, B), tl.float32)
        for step in range(n):
            total += tl.dot(tl.load(x + square + step * 16), tl.load(y + square + step * 16))
        tl.store(c, tl.sum(total))
        """,
        LARGE + "k[(1,)](x, y, c, 2, 64, num_stages=«8→2»)",
    ),
]

COMPILE_ERRORS = [
    refused("triton.next_power_of_2", COPY, "k[(4,)](x, y, c, 1000, «250→256»)"),
    refused("of type tl.constexpr", "tl.store(y + p, tl.sum(tl.arange(0, «n→B»)))"),
    refused("of type tl.constexpr", "tl.store(y + p, tl.sum(tl.zeros((«n→B»,), tl.float32)))"),
    refused("Pass it to the kernel", "tl.store(y + p, «SCALE→n»)", top="SCALE = 2"),
    refused("boundary_check=(0, 1)", f"tl.store({BLOCK}, 1.0, «mask=i < n→boundary_check=(0,)»)"),
    refused("Give any other a mask", "tl.store(y + i, 1.0, «boundary_check=(0,)→mask=i < n»)"),
    refused("takes a label first", "if n < 0:\n    print(«→'j', »j)"),
    refused(
        "tl.trans(b)",
        "a = tl.zeros((16, 16), tl.float16)\n"
        "tl.store(y + p, tl.sum(tl.dot(a, «a, trans_b=True→tl.trans(a)»)))",
    ),
    refused("import libdevice", "tl.store(y + p, «tl.math→libdevice».tanh(0.5))", top=LIBDEVICE),
    refused(
        "before the loop",
        "s = «0.0→tl.zeros((B,), tl.float32)»\nfor _ in range(n):\n    s += j\n"
        "tl.store(y + i, s, i < n)",
    ),
    refused("Add axes", "tl.store(y + p, tl.sum(j«→[:, None]» + tl.arange(0, 16)«→[None, :]»))"),
    refused("use tl.where", "«if j < 3: p = 0→j = tl.where(j < 3, 0, j)»"),
    refused("Reduce the block first", "tl.store(y + p, «j→tl.sum(j)»)"),
    refused(
        "Use larger blocks",
        "a = tl.zeros((«8→16», «8→16»), tl.float16)\ntl.store(y + p, tl.sum(tl.dot(a, a)))",
    ),
    refused("Add the offsets to a tensor", "tl.store(y + p, tl.sum(tl.load(«→x + »j)))"),
    refused("cannot be indexed", "tl.store(y + p, «j[3]→tl.sum(tl.where(j == 3, j, 0))»)"),
    refused("can call only", "tl.store(y + p, «math→tl».exp(tl.load(x)))"),
    refused("can call only", "tl.store(y + p, f(n))", top="«→@triton.jit»\ndef f(a): return a"),
    refused("compiled for an A100", "tl.store(y + p, tl.load(x).to(tl.«float8e4nv→float16»))"),
    refused("tl.static_assert fails: too wide", "tl.static_assert(B < «256→512», 'too wide')"),
]

SPEED = [
    slow(
        "uncoalesced",
        "along the tensor's last axis",
        "tl.store(y + «j * 1024 + p→i», tl.load(x + i))",
        "k[(1024,)](x, y, c, 0, 256)",
    ),
    slow(
        "uncoalesced",
        "a tensor of its own",
        "tl.store(y + i, tl.load(x + «4 * i→i»))",
        "k[(256,)](x, y, c, 0, 256)",
    ),
    slow(
        "contended-atomics",
        "within each program first",
        "v = tl.load(x + i)\n«tl.atomic_add(y + j * 0, v)→tl.atomic_add(y, tl.sum(v))»",
        "k[(64,)](x, y, c, 0, 4096)",
    ),
    slow(
        "float64",
        ".to(tl.float32)",
        "tl.store(y + i, tl.load(x + i).to(tl.«float64→float32») / 3)",
        "k[(256,)](x, y, c, 0, 1024)",
    ),
    slow(
        "spills",
        "Raise num_warps",
        "v = tl.load(x + i)\nfor _ in range(16):\n    v -= tl.max(v)\ntl.store(y + i, v)",
        "k[(8,)](x, y, c, 0, 32768, num_warps=«2→16»)",
    ),
    slow(
        "too-few-threads",
        "Launch more programs",
        "for step in range(n):\n    at = (p * n + step) * B + j\n"
        "    tl.store(y + at, tl.load(x + at))",
        "k[(«2→512»,)](x, y, c, «256→1», 512)",
    ),
    slow(
        "too-few-threads",
        "Raise num_warps to 4",
        WHOLE,
        "k[(«8192→2048»,)](x, y, c, 0, «32→128», num_warps=«1→4»)",
    ),
]
