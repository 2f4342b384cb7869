"""Messages between the judge and the runner. Nothing that the runner sends earns points."""

from dataclasses import dataclass, field

from warpgrade.findings import Finding, Place

STUDENT_MODULE = "submission"
"""What a harness calls the student's main file, whatever its own name."""
NESTED_ARRAY = "\0array"
"""In a returned value's JSON, an object with only this key stands for an array, by its number."""


@dataclass(frozen=True)
class Ready:
    """The reply to `Prepare`. A crash before it is the grader's fault: no submission has run."""


@dataclass(frozen=True)
class Prepare:
    """The first request: load these languages' frontends. The first one loads the submission."""

    languages: tuple[str, ...]
    prove: bool = False
    """Also compile a sample in the first, and end at once if that fails."""


@dataclass(frozen=True)
class Load:
    """Import or compile a submission, which must define `entry` with these parameters."""

    files: dict[str, bytes] = field(repr=False)
    """UTF-8 source by relative path. Findings name these paths."""
    main: str
    parameters: tuple[str, ...]
    cpp_parameters: tuple[tuple[str, str], ...] | None = None
    """The type and name of each parameter in C++. None if the exercise takes no C++."""
    entry: str = "solve"
    driver: str | None = None
    """The harness's file that defines `entry`, in place of `main`."""
    needs: tuple[str, ...] = ()
    """What the driver uses from `main`."""
    provided: tuple[str, ...] = ()
    """The harness's other files. Like a library's, no finding names them."""


@dataclass(frozen=True)
class DeviceArray:
    """A C-contiguous array that the judge has allocated, and owns, on the device."""

    address: int
    dtype: str
    shape: tuple[int, ...]


@dataclass(frozen=True)
class HostArray:
    data: bytes = field(repr=False)
    dtype: str
    shape: tuple[int, ...]
    pinned: bool = False


@dataclass(frozen=True)
class Scalar:
    """A number, string, list or object, as JSON. With a `dtype` it becomes a NumPy scalar."""

    json: str
    dtype: str | None = None


@dataclass(frozen=True)
class Call:
    arguments: tuple[DeviceArray | HostArray | Scalar, ...]
    sizes: tuple[int, ...] = ()
    """The sizes that follow the arguments in C++, whose pointers have no shape."""


@dataclass(frozen=True)
class TimeSpent:
    """Seconds since the request began, as the runner saw them. It is used only in messages."""

    host: float = 0.0
    compiling: float = 0.0
    copying: float = 0.0
    kernels: dict[str, float] = field(default_factory=dict)
    launches: int = 0
    copies: int = 0


@dataclass(frozen=True)
class Overtime:
    """The student's running line, sent in reply to the judge's SIGALRM when time is up."""

    place: Place | None
    is_compiling: bool = False
    spent: TimeSpent | None = None


@dataclass(frozen=True)
class Outcome:
    """The reply to `Load` and to `Call`."""

    findings: tuple[Finding, ...] = ()
    """Problems found on the host, such as a `compile-error` or an `exception`."""
    printed: str = ""
    returned: DeviceArray | HostArray | Scalar | None = None
    nested_arrays: tuple[DeviceArray | HostArray, ...] = ()
    """The arrays inside a returned list or dict."""
    host_arrays: tuple[HostArray, ...] = ()
    """The call's host arguments as `solve` left them, in order."""
    failed_import: str | None = None
    """A language whose failed import ended the program. The judge checks whose fault that is."""
