"""The signature that a spec gives its function in C++."""

from collections.abc import Iterable

from warpgrade.exercise import extents
from warpgrade.exercise.spec import SOLVE, Argument, Spec
from warpgrade.languages.cuda import CUDA

CPP_TYPES = {
    "bfloat16": "__nv_bfloat16", "float16": "half", "float32": "float", "float64": "double",
    "bool": "bool", "complex64": "cuFloatComplex", "complex128": "cuDoubleComplex",
    "int8": "int8_t", "int16": "int16_t", "int32": "int", "int64": "int64_t",
    "uint8": "uint8_t", "uint16": "uint16_t", "uint32": "unsigned int", "uint64": "uint64_t",
}  # fmt: skip


def size_names(spec: Spec) -> list[str]:
    """The names in the arrays' shapes that are not arguments, left to right."""
    shapes = (extent for argument in spec.arguments.values() for extent in argument.shape or ())
    names = (name for extent in shapes for name in extents.names_in(extent))
    return [name for name in dict.fromkeys(names) if name not in spec.arguments]


def cpp_parameters(spec: Spec) -> tuple[tuple[str, str], ...] | None:
    """Each parameter's type and name, or None if C++ cannot answer the exercise."""
    if spec.returns:
        return None
    declared = [(_cpp_type(argument), name) for name, argument in spec.arguments.items()]
    return (*declared, *(("int", name) for name in size_names(spec)))


def takes_cpp(spec: Spec) -> bool:
    """Whether a `.cu` file could earn any of the points."""
    drivers = spec.harness.drivers
    has_driver = not drivers or any(name.endswith(CUDA.suffix) for name in drivers)
    return has_driver and any(cpp_parameters(task) is not None for task in spec.tasks)


def cpp_signature(parameters: Iterable[tuple[str, str]], entry: str = SOLVE) -> str:
    return f"void {entry}({', '.join(map(' '.join, parameters))})"


def _cpp_type(argument: Argument) -> str:
    item = CPP_TYPES[argument.dtype] if argument.dtype else "int"
    if argument.shape is None:
        return item
    return f"const {item}*" if argument.role == "input" else f"{item}*"
