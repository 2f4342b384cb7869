"""The keys of `exercise.yaml`, and the default tolerances.

A released key keeps its meaning for as long as `format` is 1.
"""

# ruff: noqa: RUF009 (`key` makes a dataclass field)

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal

from warpgrade.exercise.keys import ByteCount, Extent, Formula, key

FORMAT = 1
SOLVE = "solve"
"""The function that is called, in an exercise with no parts."""

Basis = Literal["measured", "modelled"]
Feature = Literal["ufunc", "gufunc", "cuda-c++", "triton", "tensor-cores", "two-devices"]
Dtype = Literal[
    "bfloat16", "float16", "float32", "float64", "complex64", "complex128", "bool",
    "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
]  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Tolerance:
    """A value is right within `atol + rtol * abs(expected)`.

    Integers must be equal, unless their output has a tolerance of its own.
    """

    rtol: float | None = key(
        "Error allowed, as a share of the expected value. By default it suits the dtype.",
        None,
        minimum=0,
        mistaken_for=("tolerance", "tol", "relative"),
    )
    atol: float | None = key(
        "Error allowed besides, whatever the value. By default it suits the dtype.",
        None,
        minimum=0,
        mistaken_for=("absolute", "epsilon"),
    )
    sum_length: Extent | None = key(
        "How many terms are added up for each value. Both tolerances grow by its square root.", None
    )


@dataclass(frozen=True, kw_only=True)
class Argument(Tolerance):
    """A parameter of `solve`. An output's own tolerances replace those under `correctness`."""

    dtype: Dtype | None = key(
        "The type of an array's elements or of a NumPy scalar. With none, a plain Python value.",
        None,
        mistaken_for=("type",),
    )
    shape: tuple[Extent, ...] | None = key(
        "An array's extent on each axis. With none, the argument is a scalar.",
        None,
        mistaken_for=("size", "dims", "length"),
    )
    role: Literal["input", "output", "zeroed", "in-out"] = key(
        "An input must be left unchanged. An output starts unwritten, a zeroed one as zeros, "
        "and an in-out one with the test's values.",
        "input",
        mistaken_for=("output", "direction", "mode"),
    )
    memory: Literal["device", "host", "pinned"] = key(
        "Where an array is when `solve` gets it.", "device", mistaken_for=("location", "where")
    )

    @property
    def is_given(self) -> bool:
        """Whether a test supplies its value."""
        return self.role in ("input", "in-out")

    @property
    def on_device(self) -> bool:
        return self.shape is not None and self.memory == "device"


@dataclass(frozen=True, kw_only=True)
class Correctness(Tolerance):
    points: float = key("Shared among the tests by weight.", minimum=0, mistaken_for=("score",))


@dataclass(frozen=True, kw_only=True)
class Budget:
    """Points for technique: a bound on an exact counter at the virtual speed size."""

    counter: str = key("The counter's name.", mistaken_for=("name", "metric"))
    max: float | None = key("The most it may be.", None, minimum=0, mistaken_for=("limit",))
    min: float | None = key("The least it may be.", None, minimum=0)
    points: float = key("Earned if it is within bounds.", minimum=0, mistaken_for=("score",))
    advice: str = key("Shown to a student who misses it.", "", mistaken_for=("message", "hint"))


@dataclass(frozen=True, kw_only=True)
class Ratios:
    measured: float = key("For times measured on a card.", minimum=1)
    modelled: float = key("For times modelled on the virtual GPU.", minimum=1)


@dataclass(frozen=True, kw_only=True)
class Tier:
    within: float | Ratios = key(
        "The longest time that reaches the tier, as a multiple of the reference's.",
        minimum=1,
        mistaken_for=("ratio", "max", "threshold"),
    )
    points: float = key(
        "Earned if this is the best tier reached.", minimum=0, mistaken_for=("score",)
    )
    needs_budgets: bool = key("Whether it counts only if every budget is met too.", False)

    def limit(self, basis: Basis) -> float:
        if isinstance(self.within, Ratios):
            return self.within.measured if basis == "measured" else self.within.modelled
        return self.within


@dataclass(frozen=True, kw_only=True)
class Sizes:
    """Values for the parameters of the hidden test that is run for speed."""

    virtual: dict[str, int] = key("On the virtual GPU.", minimum=1)
    cuda: dict[str, int] | None = key(
        "On a card. With none, speed is always modelled.", None, minimum=1, mistaken_for=("gpu",)
    )


@dataclass(frozen=True, kw_only=True)
class Speed:
    size: Sizes | tuple[Sizes, ...] = key(
        "The problem on which budgets are counted and time is taken. Each of several is timed, "
        "and budgets are counted on the first.",
        mistaken_for=("sizes", "cases"),
    )
    tiers: tuple[Tier, ...] = key("From the slowest to the fastest.", (), mistaken_for=("levels",))
    formula: Formula | None = key(
        "In place of tiers: the share of `points` that is earned, from 0 to 1, such as "
        "`1.2 / ratio`. `ratio` is the time as a multiple of the reference's.",
        None,
        mistaken_for=("function", "curve", "expression"),
    )
    points: float | None = key("The most that `formula` gives.", None, minimum=0)
    bytes: Extent | None = key(
        "The bytes that any answer must read and write, for the share of peak bandwidth. "
        "By default, each array once and an in-out one twice.",
        None,
    )
    flops: Extent | None = key(
        "The floating-point operations that the task needs, such as `2 * m * k * n`, "
        "for the share of peak FLOP/s. With none, that share is not given.",
        None,
    )
    cpu_gain: bool = key(
        "Whether reports give the modelled gain over a CPU that does `bytes` and `flops` at its "
        "peak. It earns no points.",
        False,
        mistaken_for=("cpu", "speedup"),
    )

    @property
    def sizes(self) -> tuple[Sizes, ...]:
        return self.size if isinstance(self.size, tuple) else (self.size,)

    @property
    def names(self) -> list[str]:
        """The parameters that a test needs, to be timed."""
        return list(self.sizes[0].virtual)


@dataclass(frozen=True, kw_only=True)
class Harness:
    """The exercise's own code around the student's."""

    drivers: tuple[str, ...] = key(
        "A file for each language, which defines `solve` or the parts, and uses the student's "
        'code by `import submission` or `#include "submission.cu"`.',
        (),
        mistaken_for=("driver", "main", "file"),
    )
    needs: tuple[str, ...] = key(
        "The kernels, functions or classes that the student defines for a driver.",
        (),
        mistaken_for=("defines", "functions", "kernels", "names"),
    )
    files: tuple[str, ...] = key(
        "Headers and modules that are put beside every submission, in place of its own copies.",
        (),
        mistaken_for=("headers", "include", "provides"),
    )


@dataclass(frozen=True, kw_only=True)
class Task:
    """The keys that say what one function must do, and what it earns."""

    title: str = key("What students see in lists and reports.", "", mistaken_for=("name",))
    arguments: dict[str, Argument] = key(
        "The function's parameters, in order. Required, except beside `parts`.",
        {},
        mistaken_for=("args", "parameters", "inputs"),
    )
    returns: bool = key("Whether the tests check a value that the function returns.", False)
    requires: tuple[Feature, ...] = key(
        "Features that an answer must use. One that does not breaks a rule, and scores zero.",
        (),
        mistaken_for=("features", "needs", "requirements", "language", "devices"),
    )
    library_routines: bool = key(
        "Whether ready-made routines, such as CuPy's `a + b` or `sum`, may do any of the work.",
        False,
        mistaken_for=("libraries", "library", "allow_libraries", "cupy"),
    )
    host_may_compute: bool = key(
        "True lets the host work on the data, and turns off the replay that would catch it.", False
    )
    correctness: Correctness = key(
        "Points and tolerances of the tests. Required, except beside `parts`.",
        Correctness(points=0),
        mistaken_for=("tests",),
    )
    budgets: tuple[Budget, ...] = key("Points for technique.", ())
    speed: Speed | None = key("Points for speed.", None, mistaken_for=("performance", "timing"))


@dataclass(frozen=True, kw_only=True)
class Spec(Task):
    format: int = key(f"The version of this format: {FORMAT}.", mistaken_for=("version",))
    title: str = key("What students see in lists and reports.", mistaken_for=("name",))
    parts: dict[str, Task] = key(
        "In place of `solve`: several functions by name, each graded on its own.",
        {},
        mistaken_for=("functions", "entry_points", "entries", "questions"),
    )
    harness: Harness = key(
        "Code that the exercise puts around the student's.",
        Harness(),
        mistaken_for=("driver", "headers", "wrapper"),
    )
    hints: tuple[str, ...] = key("From a nudge to nearly the answer.", ())
    feedback: Literal["full", "minimal"] = key(
        "Minimal feedback shows nothing of a hidden test's inputs, prints or messages.", "full"
    )
    checks: bool = key("False turns off the checks for races, indices and unwritten data.", True)
    card: str = key("The card that the virtual GPU models.", "a100", mistaken_for=("gpu", "device"))
    device_memory: ByteCount | None = key(
        "A cap on device memory, the arguments included.",
        None,
        minimum=1,
        mistaken_for=("memory", "memory_limit"),
    )
    time_limit: float = key(
        "Seconds for loading the submission and for each call, compiling included. "
        "A call at the speed size gets three times as long, and a program that autotunes six.",
        20.0,
        minimum=1,
        mistaken_for=("timeout",),
    )

    part = ""
    part_names = tuple[str, ...]()

    @property
    def entry(self) -> str:
        """The name of the function that the tests call."""
        return self.part or SOLVE

    @property
    def tasks(self) -> tuple["Spec", ...]:
        """A whole spec for each part, or else this one alone."""
        shared: dict[str, Any] = vars(self) | {"parts": {}, "part_names": tuple(self.parts)}
        own: list[dict[str, Any]] = [
            vars(task) | {"title": task.title or name, "part": name}
            for name, task in self.parts.items()
        ]
        return tuple(PartSpec(**shared | each) for each in own) or (self,)

    @property
    def outputs(self) -> dict[str, Argument]:
        return {name: item for name, item in self.arguments.items() if item.role != "input"}

    @property
    def takes_arrays(self) -> bool:
        return any(item.shape is not None for item in self.arguments.values())

    @property
    def host_arrays(self) -> list[str]:
        return [name for name, item in self.arguments.items() if item.memory != "device"]

    @property
    def is_replayed(self) -> bool:
        """Whether a replay must reproduce the answer."""
        return self.takes_arrays and not self.host_may_compute

    @property
    def replayable(self) -> bool:
        """Whether all of the answer is made on the device, from data that starts there."""
        return self.is_replayed and not self.host_arrays and not self.returns

    @property
    def devices(self) -> int:
        return 2 if "two-devices" in self.requires else 1

    @property
    def tiers(self) -> tuple[Tier, ...]:
        return self.speed.tiers if self.speed else ()

    @property
    def scores_speed(self) -> bool:
        return bool(self.speed and (self.speed.tiers or self.speed.formula))

    @property
    def speed_points(self) -> float:
        return self.tiers[-1].points if self.tiers else (self.speed and self.speed.points) or 0

    @property
    def max_score(self) -> float:
        return sum(
            task.correctness.points + sum(item.points for item in task.budgets) + task.speed_points
            for task in self.tasks
        )

    def without_card_sizes(self) -> "Spec":
        def stripped(speed: Speed | None) -> Speed | None:
            sizes = tuple(Sizes(virtual=size.virtual) for size in speed.sizes) if speed else ()
            return speed and dataclasses.replace(speed, size=sizes)

        parts = {
            name: dataclasses.replace(task, speed=stripped(task.speed))
            for name, task in self.parts.items()
        }
        return dataclasses.replace(self, speed=stripped(self.speed), parts=parts)


@dataclass(frozen=True, kw_only=True)
class PartSpec(Spec):
    """One part, with the settings of its exercise."""

    part: str = ""
    part_names: tuple[str, ...] = ()
    """Of all the exercise's parts."""


@dataclass(frozen=True)
class Precision:
    roundoff: float
    """The largest relative error of one rounding."""
    rtol: float
    atol: float


_SINGLE = Precision(2.0**-24, rtol=1e-5, atol=1e-6)
_DOUBLE = Precision(2.0**-53, rtol=1e-9, atol=1e-12)
PRECISIONS = {
    "bfloat16": Precision(2.0**-8, rtol=1.6e-2, atol=1e-3),
    "float16": Precision(2.0**-11, rtol=2e-3, atol=1e-4),
    "float32": _SINGLE,
    "complex64": _SINGLE,
    "float64": _DOUBLE,
    "complex128": _DOUBLE,
}


def effective_tolerance(dtype: str, *declared: Tolerance) -> Tolerance:
    """Take each tolerance from the first of `declared` that sets it, or else from the dtype."""
    if dtype not in PRECISIONS:
        own = next((item for item in declared if isinstance(item, Argument)), Tolerance())
        return Tolerance(rtol=own.rtol or 0, atol=own.atol or 0)
    layers = (*declared, Tolerance(rtol=PRECISIONS[dtype].rtol, atol=PRECISIONS[dtype].atol))
    return Tolerance(
        rtol=next(item.rtol for item in layers if item.rtol is not None),
        atol=next(item.atol for item in layers if item.atol is not None),
        sum_length=next((item.sum_length for item in layers if item.sum_length), None),
    )
