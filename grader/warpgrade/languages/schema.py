"""What the rest of Warpgrade needs to know about a language. Each language fills in one."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Words:
    """How a language spells the things that a message may tell a student to write."""

    atomic_add: str
    barrier: str
    warp_barrier: str
    fence: str
    program: str = ""
    """Its word for a block, if its programmer never sees threads. Messages then name only that.

    Its compiler keeps each warp in step, and lets spare threads repeat a load.
    """
    guard: str = "Guard the access so that it runs only when the index is less than {limit}."
    guard_below: str = "Check that the index cannot go below 0 at the edge of the data."
    fill_first: str = (
        "A new device array holds garbage: fill it first, or build the value in a local variable "
        "and store it once."
    )


CUDA_CPP_WORDS = Words("atomicAdd", "__syncthreads()", "__syncwarp()", "__threadfence()")


@dataclass(frozen=True, kw_only=True)
class Remedies:
    """Sentences that tell a student what to write in a file of this kind."""

    copy_in_once: str
    copy_back_less: str
    pin_upload: str
    pin_download: str
    wait_for_copies: str
    stay_in_float32: str
    launch_cpp: str
    use_tensor_cores: str = "Multiply the tiles with wmma::mma_sync, from <mma.h>, in CUDA C++."
    keep_precision: str = ""
    """Names a way in which the language loses precision without being asked to."""
    shorten_build: str = (
        "Look for a template, a macro or a constexpr function that expands without end."
    )
    use_device: str
    """Completes "Give each a share, ...". `{0}` stands for the device's number."""


PYTHON_REMEDIES = Remedies(
    copy_in_once=(
        "Copy the array once, with cuda.to_device or cupy.asarray, and use that copy each time."
    ),
    copy_back_less=(
        "Numba copies each NumPy argument of a kernel both ways: pass it device arrays, and copy "
        "back only the output."
    ),
    pin_upload=(
        "Copy straight from pinned memory: from a slice of an array inside `with cuda.pinned(...)`"
        ", or of one from cuda.pinned_array or cupyx.empty_pinned."
    ),
    pin_download=(
        "Given no array, copy_to_host() and get() make a new one, which is always pageable. Give "
        "them a slice of a pinned array to fill: copy_to_host(out[a:b], stream=stream), or "
        "get(out=out[a:b], stream=stream, blocking=False)."
    ),
    wait_for_copies=(
        "Wait for every stream, with its synchronize(), before you return and before the array is "
        "unpinned."
    ),
    stay_in_float32=(
        "A literal such as 0.5, or a sum that starts from 0.0, is a float64: write float32(0.5) "
        "in Numba, where an integer operand needs float32() too, or 0.5f in C++."
    ),
    launch_cpp="Write each kernel as a __global__ function, and launch it with cupy.RawKernel.",
    use_device="inside `with cuda.gpus[{0}]:` or `with cupy.cuda.Device({0}):`",
)


@dataclass(frozen=True, kw_only=True)
class LaunchRemedies:
    """Sentences that tell a student how to change a launch, in the way that its library has."""

    cap_registers: str
    """Completes "Launch smaller blocks, or ...". `{threads}` stands for the block's size."""
    opt_in: str
    """To more dynamic shared memory than the default limit. `{size}` stands for the bytes."""
    cooperative: str
    two_dimensions: str
    """Shows a launch whose grid and block each have two sides."""


CUDA_CPP_CAP = (
    "make the compiler use fewer: write __launch_bounds__({threads}) before the kernel's name"
)


@dataclass(frozen=True, kw_only=True)
class Symbols:
    """How the device recognises a language's kernels in PTX. Patterns match a kernel's name."""

    generated: re.Pattern[str]
    """Kernels that this language's compiler wrote, as opposed to a student's CUDA C++."""
    routine: re.Pattern[str]
    """The library's own kernels that compute, such as a sum."""
    housekeeping: re.Pattern[str]
    """The library's own kernels that only copy or fill."""
    trusted: re.Pattern[str] | None = None
    """The library's own kernels that race, or read unwritten shared memory, harmlessly."""
    is_specialised: bool = False
    """Whether its compiler builds a kernel anew to suit the values of its arguments."""
    array_header_words: int | None = None
    """How many 8-byte words of an array argument come before its extents and strides, if any."""
    arrays_are_structs: bool = False
    """Whether an array is one struct parameter, rather than one parameter for each word."""
    generated_marker: bytes | None = None
    """Text in a module's PTX which shows that its kernels with struct parameters are generated."""
    routine_marker: bytes | None = None
    """Likewise, for routines."""


@dataclass(frozen=True, kw_only=True)
class Packages:
    """What must be installed for a language, besides NumPy and CUDA's toolkit."""

    distributions: tuple[str, ...] = ()
    """As pip names them. `{cuda}` stands for CUDA's major version."""
    folders: tuple[str, ...] = ()
    """Their folders in site-packages. Each distribution's name starts with one of these."""
    variable_prefixes: tuple[str, ...] = ()
    """Of the environment variables that change what it compiles."""
    sandbox_variables: Mapping[str, str] = field(default_factory=dict)
    """Set for every sandboxed job. `{scratch}` stands for the job's scratch folder."""
    oldest_release: tuple[int, int] | None = None
    """If set, a program that needs an older release is refused as the machine's fault."""


@dataclass(frozen=True, kw_only=True)
class Glossary:
    """Lessons, hints and budgets are worded for Numba. This carries them over to a language."""

    label: str = ""
    """Such as "In C++"."""
    names: Mapping[str, str] = field(default_factory=dict)
    """For each of Numba's names, what completes "... is"."""
    counters: Mapping[str, str] = field(default_factory=dict)
    """A sentence for a missed budget, by its counter."""

    def names_in(self, text: str) -> list[str]:
        used = (old for old in self.names if re.search(rf"{re.escape(old)}(?!\w)", text))
        return [f"{old} is {self.names[old]}" for old in used]


@dataclass(frozen=True, kw_only=True)
class Language:
    name: str
    """Also the name of its folder in `runner/frontends`."""
    title: str
    suffix: str
    """Of the file that defines the entry point."""
    included_suffixes: tuple[str, ...] = ()
    """Of other source files that a submission may bring along."""
    modules: tuple[str, ...] = ()
    """A Python program that imports one of these uses the language. A compiled one has none."""
    hooked_module: str = ""
    """The frontend's hooks are installed when this module is imported."""
    array_library: str = ""
    """The module whose arrays its programs get, if it has none. That has a frontend folder too."""
    packages: Packages = Packages()
    symbols: Symbols
    words: Words
    remedies: Remedies = PYTHON_REMEDIES
    launch_remedies: LaunchRemedies
    glossary: Glossary = Glossary()
    autotuner: re.Pattern[str] | None = None
    """Finds its autotuner in a program's text. That compiles many builds inside one call."""
    host_code: str = "Python code"
    """What messages call the part of a program that is not a kernel."""
    origin: str
    """Completes "the kernel is ..." for a kernel that `symbols.generated` matches."""
    decorators: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """By a spec's `requires` feature: the decorator, and the prefix of the kernels it makes."""
    sample_solution: str
    """A bundled solution of vector-add, with which `doctor` proves the language."""

    @property
    def arrays(self) -> str:
        """Its value of `ARRAYS`."""
        return self.array_library or self.name
