"""Plain words for the errors of Numba's compiler that learners meet most."""

import re

_NO_ALLOCATION = (
    "A kernel cannot make a new array or list, as this line does. Work on one element at a time, "
    "or use cuda.local.array(size, dtype) with a constant size."
)
_LESSONS = (
    (
        r"NameError: name '(\w+)' is not defined",
        "The name {0} is not defined. Check its spelling, or pass it to the kernel as an argument.",
    ),
    (
        r"Untyped global name '(\w+)'.*<class 'function'>",
        "{0} is an ordinary Python function, which a kernel cannot call. "
        "Put @cuda.jit(device=True) above it.",
    ),
    (
        r"Untyped global name '(\w+)'",
        "A kernel cannot use {0}. It can use numbers, tuples, arrays, device functions and math.",
    ),
    (r"NRT required|NRT.*not enabled|Only accept returning of array", _NO_ALLOCATION),
    (
        r"(?:NumPy function 'numpy\.|<(?:built-in )?function )"
        r"(?:array|asarray|zeros|ones|empty|full|arange)(?:_like)?\b",
        _NO_ALLOCATION,
    ),
    (
        r"unsupported NumPy function 'numpy\.([\w.]+)'",
        "A kernel cannot call np.{0}. Write it as a loop over elements, with functions from math.",
    ),
    (
        r"No conversion from .* to none",
        "A kernel cannot return a value. Write the result into an array that is passed to it.",
    ),
    (
        r"<function (shared|local)\.array",
        "cuda.{0}.array needs a dtype, and a shape that is known when the kernel is compiled: "
        "a literal or a global constant, not an argument or cuda.blockDim. Arithmetic such as "
        "TILE + 1 must be done outside the kernel, in a global constant of its own.",
    ),
    (
        r"[gs]etitem\(.*?array\([^)]*\), (?:\w*Tuple\([^)]*)?(float\d+)",
        "An index must be an integer, and this one is a {0}. Divide with // rather than /.",
    ),
    (
        r"cannot index .*?array\(\w+, (\d+)d, \w\) with (\d+) indices",
        "The array has {0} dimension(s), but is given {1} indices.",
    ),
    (
        r"[gs]etitem\(((?:u?int|float)\d+),",
        "This indexes a single {0}, which is not an array.",
    ),
    (
        r"Unknown attribute '(\w+)' of type Module\(<module '([\w.]+)'",
        "{1} has nothing called {0} that a kernel can use. Check the spelling and the capitals.",
    ),
    (
        r"module '([\w.]+)' has no attribute '(\w+)'",
        "{0} has nothing called {1}. Check the spelling and the capitals.",
    ),
    (
        r"is required for linear algebra",
        "A kernel cannot call np.dot, @ or np.linalg. Write it as a loop over elements.",
    ),
    (
        r"Unknown attribute '(\w+)' of type (.+)",
        "A value of type {1} has no attribute {0} that a kernel can use.",
    ),
    (
        r"Cannot unify (.+?) and (.+?) for '(\w+)",
        "{2} is given both {0} and {1}, but in a kernel a variable has one type.",
    ),
    (
        r"failed to unpack (u?int\d+)",
        "One number cannot be unpacked into several. cuda.grid(n) gives n values.",
    ),
    (
        r"No implementation of function .*? found for signature:\s+>>> (.+)",
        "A kernel has no operation {0}. Check the type of each operand.",
    ),
)
_PREAMBLE = re.compile(r"Failed in .* pipeline|Internal error at|During:|^File \"|^\W*$")


def summarise(text: str) -> str:
    """`text` is the compiler's own message, which can run to pages."""
    for pattern, lesson in _LESSONS:
        if match := re.search(pattern, text):
            return lesson.format(*match.groups())
    gist = next((line for line in text.splitlines() if not _PREAMBLE.search(line)), "")
    return f"Numba cannot compile this for the GPU: {gist.strip() or 'it gives no reason'}"
