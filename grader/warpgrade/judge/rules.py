"""Rules that a right answer can still break, and the features that a spec may require."""

import dataclasses
import functools
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence

from warpgrade.exercise.spec import Feature, Spec
from warpgrade.findings import Finding
from warpgrade.languages import CUDA_CPP, LANGUAGES
from warpgrade.languages.schema import Language
from warpgrade.languages.triton import TRITON
from warpgrade.protocol.commands import DeviceInfo
from warpgrade.protocol.ledger import Entry, Ledger

Launches = Sequence[Entry]

NO_KERNEL = Finding(
    "rule",
    "The call launched no kernel of yours. The answer must be worked out by one, on the device.",
)
TENSOR_CORE_CAPABILITY = (7, 0)
TWO_CARDS = "this exercise needs two devices, and Warpgrade drives only one real card"

_LEAST_SHARE_OF_A_DEVICE = 0.1
_LEAST_SHARE_OF_TENSOR_CORES = 0.5


def own_launches(spec: Spec, launches: Iterable[Entry]) -> list[Entry]:
    return [launch for launch in launches if spec.library_routines or not launch.library]


def way_to_host(ledgers: Iterable[Ledger]) -> Entry | None:
    """The first entry that let data reach the host: a download, or a launch that printed."""
    entries = (entry for ledger in ledgers for entry in ledger.entries)
    return next((entry for entry in entries if entry.kind == "download" or entry.printed), None)


def wrong_on_replay(
    recorded: Iterable[Ledger], complaint: str, cause: Finding | None = None
) -> Finding:
    story = (
        "The answer was right when your program ran, but wrong when the device repeated the same "
        f"copies and launches on new inputs that your program never saw. {complaint}"
    ).rstrip()
    if cause:
        return dataclasses.replace(cause, message=f"{story}\n{cause.message}")
    if leak := way_to_host(recorded):
        advice = (
            "So the answer depends on data that went to the host. Keep every step on the device."
        )
        how = "printed" if leak.printed else "copied"
        return at(leak, f"{story}\n{advice}", f"data is {how} to the host here")
    advice = "Each call must work its answer out from its inputs, with nothing kept or built in."
    return Finding("rule", f"{story}\n{advice}")


def library_routine(spec: Spec, ledger: Ledger) -> Finding | None:
    launch = next((each for each in ledger.launches if each.library == "routine"), None)
    if launch is None or spec.library_routines or not spec.takes_arrays:
        return None
    message = (
        "This exercise asks for kernels of your own, but here a library's kernel, "
        f"{launch.kernel}, does some of the work. Write that step yourself. A library may "
        "still allocate, fill and copy arrays for you, but not transpose them."
    )
    return at(launch, message, "a library routine is called here")


def is_checked(launch: Entry, checked: Collection[str]) -> bool:
    """Whether a kernel on the card has run on the virtual GPU, as one of the digests `checked`.

    Where sizes are compiled in, the card's size needs a build of its own, so any build will do.
    """
    language = LANGUAGES.get(launch.language or "")
    if language and language.symbols.is_specialised:
        return launch.digest.partition(":")[2] in {it.partition(":")[2] for it in checked}
    return launch.digest in checked


def unchecked_kernel(launch: Entry) -> Finding:
    message = (
        f"The kernel {launch.kernel} ran on the card at the timed size, but that build of it never "
        "ran on the virtual GPU, so it was never checked. Use the same kernels for every size, "
        "and pass sizes as arguments rather than compiling them in."
    )
    return at(launch, message, "launched here")


def at(entry: Entry, message: str, note: str) -> Finding:
    if entry.origin is None:
        return Finding("rule", message)
    return Finding("rule", message, file=entry.origin.file, line=entry.origin.line, note=note)


def card_lacks(card: DeviceInfo, spec: Spec) -> str | None:
    """Why this card cannot grade the exercise."""
    if "tensor-cores" in spec.requires and card.compute_capability < TENSOR_CORE_CAPABILITY:
        major, minor = card.compute_capability
        return (
            "this exercise needs tensor cores, which came with compute capability 7.0, "
            f"and the {card.name} has {major}.{minor}"
        )
    return None


def missing_feature(
    spec: Spec, tested: Launches, counted: Launches, answered_in: Language
) -> Finding | None:
    """`tested` is every launch. `counted` is the launches at the speed size, if it was run."""
    tested, counted = (
        [launch for launch in launches if launch.library != "housekeeping"]
        for launches in (tested, counted)
    )
    findings = (_CHECKS[feature](tested, counted, answered_in) for feature in spec.requires)
    return next(filter(None, findings), None)


def _cuda_cpp(tested: Launches, counted: Launches, answered_in: Language) -> Finding | None:
    demand = "This exercise asks for CUDA C++"
    remedy = answered_in.remedies.launch_cpp
    for launch in tested:
        if launch.language in LANGUAGES:
            origin = LANGUAGES[launch.language].origin
            message = f"{demand}, but the kernel {launch.kernel} is {origin}. {remedy}"
            return at(launch, message, "launched here")
    if all(launch.language != CUDA_CPP for launch in tested):
        return Finding("rule", f"{demand}, but the call launched no kernel of yours. {remedy}")
    return None


def _triton(tested: Launches, counted: Launches, answered_in: Language) -> Finding | None:
    demand = "This exercise asks for Triton"
    if answered_in.suffix != TRITON.suffix:
        return Finding("rule", f"{demand}, so it takes no {answered_in.suffix} file.")
    remedy = "Write each kernel under @triton.jit, and launch it as kernel[grid](...)."
    for launch in tested:
        if launch.language != TRITON.name:
            message = f"{demand}, but the kernel {launch.kernel} is not written in it. {remedy}"
            return at(launch, message, "launched here")
    if not tested:
        return Finding("rule", f"{demand}, but the call launched no kernel of yours. {remedy}")
    return None


def _made_by_decorator(
    feature: Feature, tested: Launches, counted: Launches, answered_in: Language
) -> Finding | None:
    language = next(each for each in LANGUAGES.values() if feature in each.decorators)
    decorator, prefix = language.decorators[feature]
    if answered_in.suffix != language.suffix:
        demand = f"This exercise asks for {language.title}'s {decorator}"
        return Finding("rule", f"{demand}, so it takes no {answered_in.suffix} file.")
    for launch in tested:
        if launch.language != language.name or prefix not in launch.digest:
            message = (
                f"This exercise asks for {decorator}, but the kernel {launch.kernel} was not made "
                f'by it. Put {decorator}(..., target="cuda") above a function, and call that on '
                "the whole arrays, with no launch of your own."
            )
            return at(launch, message, "launched here")
    return None


def _tensor_cores(tested: Launches, counted: Launches, answered_in: Language) -> Finding | None:
    demand = "This exercise asks for tensor cores"
    remedy = answered_in.remedies.use_tensor_cores
    if not any(launch.tensor_cores for launch in tested):
        return Finding("rule", f"{demand}, but no kernel has an instruction for them. {remedy}")
    flops = sum(_counter(launch, "flops") for launch in counted)
    on_cores = sum(launch.profile.tensor_flops for launch in counted if launch.profile)
    if on_cores < _LEAST_SHARE_OF_TENSOR_CORES * flops:
        share = f"{on_cores / flops:.0%} of the arithmetic at the speed size"
        return Finding("rule", f"{demand}, but they did only {share}. {remedy}")
    return None


def _two_devices(tested: Launches, counted: Launches, answered_in: Language) -> Finding | None:
    work: Counter[int] = Counter()
    for launch in counted or tested:
        work[launch.device] += int(_counter(launch, "thread_instructions")) if counted else 1
    idler = min((1, 0), key=lambda device: work[device])
    if work[idler] > (_LEAST_SHARE_OF_A_DEVICE * work.total() if counted else 0):
        return None
    how = f"only {work[idler] / work.total():.0%} of the work" if work[idler] else "no kernel"
    return Finding(
        "rule",
        f"This exercise asks for two devices, but device {idler} ran {how}. Give each a share, "
        f"{answered_in.remedies.use_device.format(idler)}.",
    )


def _counter(launch: Entry, name: str) -> float:
    return launch.profile.counters.get(name, 0) if launch.profile else 0


_CHECKS: dict[Feature, Callable[[Launches, Launches, Language], Finding | None]] = {
    "ufunc": functools.partial(_made_by_decorator, "ufunc"),
    "gufunc": functools.partial(_made_by_decorator, "gufunc"),
    "cuda-c++": _cuda_cpp,
    "triton": _triton,
    "tensor-cores": _tensor_cores,
    "two-devices": _two_devices,
}
