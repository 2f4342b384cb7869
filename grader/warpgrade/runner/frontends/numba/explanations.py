"""Plain words for the errors of Numba's compiler, whose own can run to pages."""

import re
from dataclasses import dataclass

from numba import cuda

from warpgrade.text import did_you_mean


@dataclass(frozen=True)
class _Explanation:
    error: str
    """A pattern for the compiler's message."""
    words: str
    """`{0}`, `{1}` and so on stand for the groups of `error`, and then those of `line`."""
    line: str = ""
    """A pattern for the student's line, where the message alone does not show the cause."""


_ANY = ""
_NUMBER = r"(?:u?int\d+|float\d+|Literal\[int\]\(\d+\))"
_ATOMIC = r"atomic\.(\w+)\s*\("
_ALLOCATES = (
    r"NRT required|NRT.*not enabled|Only accept returning of array|of type list\(|"
    r"(?:NumPy function 'numpy\.|<(?:built-in )?function )"
    r"(?:array|asarray|zeros|ones|empty|full|arange)(?:_like)?\b"
)
_NO_ALLOCATION = (
    "A kernel cannot make a new array or list, as this line does. Work on one element at a time, "
    "or use cuda.local.array(size, dtype) with a constant size."
)
_NO_ROUTINE = (
    "A kernel cannot call np.{0}. Write it as a loop over elements, with functions from math."
)
_WHOLE_ARRAY = (
    "This line uses a whole array, or a row of one, where a kernel needs one number. Give the "
    "array an index for each of its axes, such as a[i] or m[row, col]."
)
_PRINT = (
    "A kernel's print takes only numbers and fixed text, with no formatting or keywords. Pass "
    'them one by one: print("thread", i, a[i]).'
)
_GRID = "cuda.grid and cuda.gridsize take a literal 1, 2 or 3, in parentheses: i = cuda.grid(1)."

# The first that fits is used.
EXPLANATIONS = (
    _Explanation(
        _ANY,
        "A debugger cannot stop inside a kernel. Take this line out, and follow one thread with "
        "`warpgrade run --trace BLOCK:THREAD`, which prints each line that it runs.",
        line=r"\bset_trace\s*\(|\bimport\s+i?pdb\b",
    ),
    # Integers and floats
    _Explanation(
        r"Storing (?:double|float) to ptr of i|Operands must be the same type",
        "{0} is an integer, but / always gives a float. For an index or a count, divide with "
        "{0} //= rather than {0} /=. For a fraction, make {0} a float from the start.",
        line=r"(\w+)\s*/=",
    ),
    _Explanation(
        r"[gs]etitem\(.*?array\([^)]*\), (?:\w*Tuple\([^)]*)?(float\d+)",
        "An index must be an integer, and this one is a {0}. Divide with // rather than /, or "
        "convert it with int().",
    ),
    _Explanation(
        r">>> i?xor\(.*float", "In Python ^ is exclusive or, for integers. For a power, write **."
    ),
    # Atomics
    _Explanation(
        r"object has no attribute 'dtype'|values to unpack",
        "To compare and swap, give the array, the index, the old value and the new one: "
        "cuda.atomic.cas(a, i, old, new).",
        line=r"atomic\.(?:cas|compare_and_swap)\s*\(",
    ),
    _Explanation(
        r"object has no attribute 'dtype'|values to unpack",
        "cuda.atomic.{0} takes the array, the index and the value as three arguments, not an "
        "element or a variable: write cuda.atomic.{0}(a, i, x), or for two axes "
        "cuda.atomic.{0}(a, (row, col), x).",
        line=_ATOMIC,
    ),
    _Explanation(
        r"indexing \d+-D array with|Cannot cast \w*Tuple",
        "The index of cuda.atomic.{0} needs one number for each axis of the array: i for one "
        "axis, or a tuple such as (row, col) for two.",
        line=_ATOMIC,
    ),
    _Explanation(
        r">>> \w+\(array\((\w+),",
        "cuda.atomic.{1} does not work on an array of {0}. Use one of uint32, or of int32 "
        "for all but inc and dec. Only add, sub, min and max take floats.",
        line=_ATOMIC,
    ),
    _Explanation(
        r"type object 'atomic' has no attribute '(\w+)'",
        "There is no cuda.atomic.{0}. There are add, sub, min, max, inc, dec, and_, or_, xor, exch "
        "and cas.",
    ),
    # A thread's place in the grid
    _Explanation(
        r">>> .*\bDim3\b",
        "threadIdx, blockIdx, blockDim and gridDim each hold three numbers. Choose one with .x, "
        ".y or .z, as in cuda.threadIdx.x.",
    ),
    _Explanation(r"argument: 'ndim'|argument can only be 1, 2, 3|>>> grid|<intrinsic grid", _GRID),
    _Explanation(
        r"failed to unpack (u?int\d+)",
        "One number cannot be unpacked into several. cuda.grid(n) gives n values.",
    ),
    _Explanation(
        r"wrong tuple length.*expected (\d+), got (\d+)",
        "This line has {0} name(s) on the left for {1} value(s). cuda.grid(n) gives n values, and "
        "a shape has one for each axis.",
    ),
    _Explanation(
        rf">>> (?:l[te]|g[te]|eq|ne|i?add|i?sub|i?mul|range)\((?:{_NUMBER}, )?UniTuple",
        "This line uses a tuple where a number is needed. Take one value of it, as in a.shape[0], "
        "or unpack it: x, y = cuda.grid(2).",
    ),
    _Explanation(
        r"tuple index out of range",
        "The array has fewer axes than this line asks for. They count from 0, so the length of "
        "an array with one axis is shape[0].",
        line=r"\.shape\s*\[",
    ),
    # Brackets
    _Explanation(
        r"Invalid use of (?:readonly )?(array|UniTuple)\(",
        "This line calls an array or a shape as if it were a function. Index it with square "
        "brackets: a[i], a.shape[0].",
    ),
    _Explanation(
        rf"Invalid use of {_NUMBER} with parameters",
        "This line calls a number as if it were a function. Values such as a.size and "
        "cuda.threadIdx.x take no parentheses, and a product needs its *.",
    ),
    _Explanation(
        r"cannot index .*?array\(\w+, (\d+)d, \w\) with (\d+) indices",
        "The array has {0} dimension(s), but is given {1} indices. Give one for each dimension.",
    ),
    _Explanation(
        r"[gs]etitem\(((?:u?int|float)\d+),",
        "This indexes a single {0}, which is not an array. Leave the index out, or check the order "
        "of the launch's arguments. A result needs an array, even one of one element.",
    ),
    _Explanation(
        r"Invalid use of getiter with parameters \(u?int",
        "A loop cannot run over a number. Write range() around it.",
    ),
    # Functions
    _Explanation(
        r"getitem\(type\(CUDADispatcher",
        "A kernel cannot launch another. Launch both from the host, one after the other, or call "
        "the second as a device function, with no square brackets.",
    ),
    _Explanation(
        r"Cannot compile a device function as a kernel",
        "This is a device function, which only a kernel can call. To launch it, take device=True "
        "out of its decorator.",
    ),
    _Explanation(
        r"Signature mismatch: (\d+) argument types given, but function takes (\d+)",
        "This kernel takes {1} argument(s), but its launch gives it {0}. Pass one for each "
        "parameter.",
    ),
    _Explanation(
        r"Cannot bind .* to signature '(\(.*?\))' due to \"TypeError: (.*?)\"",
        "This call does not fit the device function's parameters, {0}: {1}. Pass one argument for "
        "each.",
    ),
    _Explanation(
        r"(\w+_sync)\(\) missing \d+ required",
        "cuda.{0} takes the mask of lanes as its first argument: 0xFFFFFFFF for a whole warp.",
    ),
    _Explanation(
        r"No conversion from .* to none",
        "A kernel cannot return a value. Write the result into an array that is passed to it.",
    ),
    _Explanation(
        r">>> .*[( ]none[,)]",
        "This line uses the result of a function that returns nothing. Give it a return.",
    ),
    _Explanation(
        r"runaway recursion|insert_unresolved_ref",
        "A function that calls itself needs a case that returns without doing so, and a signature, "
        'such as @cuda.jit("int64(int64)", device=True).',
    ),
    # Printing
    _Explanation(
        r"resolve_getattr|Literal\[str\]|printing unimplemented|print\(\) function|unicode_type",
        _PRINT,
        line=r"\bprint\s*\(",
    ),
    _Explanation(r"resolve_getattr", "A kernel cannot build text. Use a fixed string."),
    # Names
    _Explanation(
        r"of type Module\(<module '(?:numpy\.)?random'|maximum recursion depth|name '_impl'",
        "A kernel cannot use Python's or NumPy's random numbers. Draw them on the host and pass "
        "them in, or use the xoroshiro128p functions of numba.cuda.random.",
        line=r"\brand",
    ),
    _Explanation(
        r"name '(?:__)?(threadIdx|blockIdx|blockDim|gridDim|syncthreads|syncwarp|threadfence)' is",
        "In Numba this name belongs to the cuda module: write cuda.{0}.",
    ),
    _Explanation(
        r"name '(u?int\d+|float\d+)' is not defined",
        "The name {0} is not defined. Add `from numba import {0}` at the top of the file.",
    ),
    _Explanation(
        r"name '(math|np)' is not defined",
        "The name {0} is not defined. Import it at the top of the file.",
    ),
    _Explanation(
        r"NameError: name '(\w+)' is not defined",
        "The name {0} is not defined. Check its spelling, or pass it to the kernel as an argument.",
    ),
    _Explanation(
        r"Variable '(\w+)' is not defined",
        "{0} is used before it has a value. Give it one earlier in the kernel, such as {0} = 0.",
    ),
    _Explanation(
        r"Untyped global name '(\w+)'.*<class 'function'>",
        "{0} is an ordinary Python function, which a kernel cannot call. "
        "Put @cuda.jit(device=True) above it.",
    ),
    _Explanation(
        r"Untyped global name '(\w+)'",
        "A kernel cannot use {0}. It can use numbers, tuples, arrays, device functions and math.",
    ),
    _Explanation(
        r"STORE_GLOBAL|setitem\(readonly array",
        "A kernel cannot change a global variable or a constant array: it has only a copy, made "
        "when it was compiled. Pass it a device array to write to.",
    ),
    _Explanation(
        r"IMPORT_NAME", "Numba cannot compile this import. Move it to the top of the file."
    ),
    _Explanation(
        r"set_try_status", "A kernel cannot catch exceptions. Test for the case with an if."
    ),
    # Shared and local arrays
    _Explanation(
        r"<function (shared|local)\.array",
        "cuda.{0}.array needs a dtype of a fixed size: write float32 or int32, not Python's {1}.",
        line=r",\s*(?:dtype\s*=\s*)?(float|int)\s*\)",
    ),
    _Explanation(
        r"<function (shared|local)\.array",
        "cuda.{0}.array needs a dtype, and a shape that is known when the kernel is compiled: "
        "a literal or a global constant, not an argument or cuda.blockDim. Arithmetic such as "
        "TILE + 1 must be done outside the kernel, in a global constant of its own.",
    ),
    _Explanation(
        r"Invalid use of Module\(<class 'numba\.cuda\.stubs\.(shared|local)'",
        "Write cuda.{0}.array(shape, dtype).",
    ),
    # What only the host can do
    _Explanation(
        r"Unknown attribute 'synchronize' of type Module",
        "cuda.synchronize() is for the host. In a kernel, cuda.syncthreads() waits for the block.",
    ),
    _Explanation(
        r"Unknown attribute '(to_device|device_array\w*|copy_to_\w+)'",
        "{0} is for the host. Call it outside the kernel, and pass the device array as an "
        "argument.",
    ),
    _Explanation(
        r"has no attribute '(abs|min|max|round)'",
        "math has no {0}. Use Python's own {0}(), with no math in front.",
        line=r"\bmath\.",
    ),
    _Explanation(
        r"<ufunc '\w+'>",
        "A kernel cannot use np.{0} in this way. Call the function from math, or Python's own abs, "
        "min or max, on one element at a time.",
        line=r"\b(?:np|numpy)\.(?!u?int|float)(\w+)\s*\(",
    ),
    _Explanation(
        r"is required for linear algebra|>>> (?:dot|matmul)\(array",
        "A kernel cannot call np.dot, @ or np.linalg. Write it as a loop over elements.",
    ),
    _Explanation(
        r"Unknown attribute 'astype' of type (?:u?int|float)",
        "A single number has no astype. Convert it by calling the type, as in float32(x).",
    ),
    # Whole arrays, lists and the like
    _Explanation(r"<ufunc '\w+'>", _WHOLE_ARRAY),
    _Explanation(_ALLOCATES, _WHOLE_ARRAY, line=r"^\s*(?:if|elif|while)\b[^:]*:\s*$"),
    _Explanation(
        _ALLOCATES,
        _NO_ROUTINE,
        line=r"\b(?:np|numpy)\.(min|max|mean|median|std|var|sort|argm..|cumsum|prod)\s*\(",
    ),
    _Explanation(_ALLOCATES, _NO_ALLOCATION),
    _Explanation(r"unsupported NumPy function 'numpy\.([\w.]+)'", _NO_ROUTINE),
    _Explanation(
        r"DictType|\(List\(",
        "A kernel cannot use a list or a dictionary. Use a tuple, or an array.",
    ),
    _Explanation(
        r">>> setitem\(\w*Tuple",
        "A tuple cannot be changed. Use separate variables, or cuda.local.array(size, dtype).",
    ),
    _Explanation(
        r">>> (\w+)\(array\([^)]*\)\)",
        "{0} is given a whole array, but it takes one number. Give it an element, such as a[i].",
    ),
    _Explanation(r">>> (?:setitem\(array.*, |<unknown function>\()array\(", _WHOLE_ARRAY),
    _Explanation(
        r"Unknown attribute '(?:length|len)' of type array",
        "An array's length is its size, or its shape[0].",
    ),
    _Explanation(
        rf"Unknown attribute '(?:size|shape)' of type ({_NUMBER})|>>> len\({_NUMBER}\)",
        "This asks for the size of a single number, which is not an array. Check the order of the "
        "launch's arguments.",
    ),
    # Anything else of these kinds
    _Explanation(
        r"Unknown attribute '(\w+)' of type Module\(<module '([\w.]+)'",
        "{1} has nothing called {0} that a kernel can use. Check the spelling and the capitals.",
    ),
    _Explanation(
        r"module '([\w.]+)' has no attribute '(\w+)'",
        "{0} has nothing called {1}. Check the spelling and the capitals.",
    ),
    _Explanation(
        r"Unknown attribute '(\w+)' of type (.+)",
        "A value of type {1} has no attribute {0} that a kernel can use.",
    ),
    _Explanation(
        r"Cannot unify (.+?) and (.+?) for '(\w+)",
        "{2} is given both {0} and {1}, but in a kernel a variable has one type. Use two "
        "variables.",
    ),
    _Explanation(
        r"No implementation of function .*? found for signature:\s+>>> (.+)",
        "A kernel has no operation {0}. Check the type of each operand.",
    ),
)
_PREAMBLE = re.compile(r"Failed in .* pipeline|Internal error at|During:|^File \"|^\W*$")
_NOT_IN_CUDA = re.compile(r"module 'numba\.cuda' has no attribute '(\w+)'")
_FROM_CPP = {
    **{f"atomic{name}": f"atomic.{name}" for name in ("add", "sub", "min", "max", "cas", "exch")},
    "shared_array": "shared.array",
    "local_array": "local.array",
}


def explain(error: str, line: str) -> str:
    """`error` is the compiler's message, and `line` the text of the student's line."""
    code = line.partition("#")[0]
    for each in EXPLANATIONS:
        if (found := re.search(each.error, error)) and (written := re.search(each.line, code)):
            return each.words.format(*found.groups(), *written.groups()) + _suggestion(error)
    first_line = next((line for line in error.splitlines() if not _PREAMBLE.search(line)), "")
    reason = first_line.partition(" Raised from")[0].strip()
    return f"Numba cannot compile this for the GPU: {reason or 'it gives no reason'}"


def _suggestion(error: str) -> str:
    missing = _NOT_IN_CUDA.search(error)
    question = did_you_mean(missing[1], dir(cuda), _FROM_CPP) if missing else ""
    return question and f" {question}"
