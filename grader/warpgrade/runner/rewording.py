"""Plain words for the exceptions that a beginner's host code gets from Numba or CuPy."""

import re

_LAUNCH = "kernel[blocks, threads](arguments)"
_WHOLE_NUMBERS = (
    "The numbers of blocks and threads must be integers, and Python's own. Divide with // rather "
    "than /, or convert them with int()."
)
WORDINGS = {
    "launch configuration was not specified": (
        f"A kernel is launched with its grid and block in square brackets: {_LAUNCH}. Only a "
        "kernel can call a device function."
    ),
    r"must be a sequence of integers|LaunchConfig\.\w+ must be an int": _WHOLE_NUMBERS,
    "Expected a Stream object.*got int": (
        "The third value in a launch's square brackets is the stream, and shared memory is the "
        "fourth: kernel[blocks, threads, 0, shared_bytes]."
    ),
    r"Cannot determine Numba type of <class|NotImplementedError: \((?:List|unicode_type)": (
        "A kernel takes only arrays, numbers and tuples of them. Make a list into an array with "
        "np.array, and send it with cuda.to_device."
    ),
    "'function' object is not subscriptable": (
        "This puts square brackets after an ordinary function. To launch it as a kernel, put "
        "@cuda.jit above it. To call it, use parentheses."
    ),
    r"is not usable in pure-python|cannot be called from host code": (
        "This works only inside a kernel. Put @cuda.jit above the function, and launch it with "
        f"{_LAUNCH}."
    ),
    r"operand .*'DeviceNDArray'|'DeviceNDArray' object has no attribute '(?:sum|get)'": (
        "The host cannot compute with one of Numba's device arrays. Use it in a kernel, or fetch "
        "it with copy_to_host()."
    ),
    r"'numpy\.ndarray' object has no attribute '(?:copy_to_host|get)'": (
        "This is a NumPy array, which is on the host already. Use it as it is, or make this call "
        "on the device array."
    ),
    "cannot include dtype 'E' in a buffer": (
        "Numba cannot copy a bfloat16 array between the host and the device. Copy "
        "array.view(np.uint16) in its place, and view the copy as bfloat16 again."
    ),
}


def reworded(text: str) -> str:
    """`text` is an exception's name and message. It is returned as it is if no words fit."""
    return next((words for pattern, words in WORDINGS.items() if re.search(pattern, text)), text)
