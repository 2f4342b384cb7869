"""Puts where a wrong value came from into words, as a finding at the line that made it."""

from collections.abc import Sequence

from warpgrade.findings import WRONG_VALUE, Finding, Place, finding_at
from warpgrade.judge.explain.comparison import Comparison, Index
from warpgrade.judge.explain.positions import short_launch
from warpgrade.judge.harness.answer import as_output
from warpgrade.protocol.tracing import HostWrite, KernelWrite, NonFinite, Provenance, Read, Reads
from warpgrade.text import counted

_OPERATIONS = {
    "add": "{} + {}", "sub": "{} - {}", "mul": "{} * {}", "div": "{} / {}", "fma": "{} * {} + {}",
    "mad": "{} * {} + {}", "rcp": "1 / {}", "sqrt": "sqrt({})", "rsqrt": "1 / sqrt({})",
    "cvt": "converting {}",
}  # fmt: skip
_LARGEST = {"f16": "65504", "bf16": "3.4e38", "f32": "3.4e38", "f64": "1.8e308"}
_EXP_LIMITS = {"f16": "11.1", "bf16": "88.7", "f32": "88.7", "f64": "709.8"}


def finding_for(
    each: Comparison, index: Index, provenance: Provenance | None, pattern: str
) -> Finding | None:
    wrong = _WrongValue(each, index, pattern)
    if provenance is None:
        return wrong.untraced()
    write = provenance.writes[0] if provenance.writes else None
    if not isinstance(write, KernelWrite):
        return wrong.not_by_a_kernel(write, provenance)
    if provenance.non_finite:
        return wrong.non_finite(write, provenance.non_finite)
    return wrong.written([it for it in provenance.writes if isinstance(it, KernelWrite)])


class _WrongValue:
    def __init__(self, each: Comparison, index: Index, pattern: str) -> None:
        self._each, self._index, self._pattern = each, index, pattern
        self._element = each.element(index)
        got = each.output.got
        self._got = str(got[index])
        wanted = as_output(each.output.wanted[index].reshape(1), got)[0]
        wanted = int(wanted) if got.dtype.kind in "iu" and wanted % 1 == 0 else wanted
        self._should = "" if each.output.is_presumed else f", but it should be {wanted!s}"

    def written(self, writes: Sequence[KernelWrite]) -> Finding:
        write, maker = writes[0], writes[-1]
        sentences = [self._who_wrote(write)]
        other, other_note = write.computed_at, "the value is last changed here"
        if maker is not write:
            stored = f"last updated with an atomic {maker.atomic}" if maker.atomic else "wrote"
            sentences.append(
                f"That is a copy of {maker.element}, which {maker.thread} {stored}"
                f"{_at(maker.place, write.place)}."
            )
            other, other_note = maker.place, f"{maker.element} by {maker.thread}"
        is_plain = maker is write and write.count == 1 and not write.atomic
        reader = "It" if is_plain else f"That {maker.thread.partition(' ')[0]}"
        sentences.append(_what_was_read(maker.reads, reader, write.place))
        note = f"{write.element} = {self._got} by {write.thread}"
        message = " ".join(filter(None, (*sentences, self._pattern)))
        return _advice(write.place, message, write.kernel, note, other, other_note)

    def _who_wrote(self, write: KernelWrite) -> str:
        alias = "" if write.element == self._element else f", which is {self._element}"
        if write.atomic:
            operand = f"({write.value})" if write.value else ""
            which = (
                f"The last of its {write.count:,} writes" if write.count > 1 else "Its one write"
            )
            return (
                f"{self._element} is {self._got}{self._should}. {which} was an atomic "
                f"{write.atomic}{operand} by {write.thread}."
            )
        last = f" That was the last of {write.count:,} writes to it." if write.count > 1 else ""
        return (
            f"{write.thread.capitalize()} wrote {self._got} to {write.element}{alias}"
            f"{self._should}.{last}"
        )

    def non_finite(self, write: KernelWrite, birth: NonFinite) -> Finding:
        what = "A NaN" if "nan" in birth.result else "An infinity"
        cause, repair = _cause(birth)
        sentences = (
            f"{what} first arose here, in {birth.thread}: {cause}.",
            _what_was_read(birth.reads, "It", birth.place),
            f"So {self._element} became {self._got}{_at(write.place, birth.place)}{self._should}.",
            repair,
        )
        note = f"{birth.result} first arises in {birth.thread}"
        other_note = f"{write.element} = {self._got} by {write.thread}"
        message = " ".join(filter(None, sentences))
        return _advice(birth.place, message, birth.kernel, note, write.place, other_note)

    def not_by_a_kernel(self, write: HostWrite | None, provenance: Provenance) -> Finding:
        each, element = self._each, self._element
        message = f"Nothing wrote {element}{self._should}."
        if write:
            how = "a fill" if write.kind == "fill" else "a copy from the host"
            message = (
                f"No kernel wrote {element} after {how}{_at(write.place, None)} had set it to "
                f"{self._got}{self._should}."
            )
        if provenance.neighbour:
            return self._left_out(message, provenance.neighbour, provenance.guard)
        if write:
            return _advice(write.place, f"{message} {self._pattern}".strip())
        if given_to := provenance.given_to:
            message += (
                f" This launch is given {each.name}, but no thread stores to any part of it. Check "
                "that the kernel has such a store, and that threads reach it."
            )
            return _advice(given_to.place, message, given_to.kernel)
        if not each.launches:
            return _advice(None, f"{message} The call launched no kernel of yours.")
        message += (
            f" No launch is given {each.name}. Pass that very array to a kernel, or copy the "
            "result into it: a new array of the same name does not replace it."
        )
        return _advice(each.launches[0].origin, message, each.launches[0].kernel)

    def _left_out(self, fact: str, neighbour: KernelWrite, guard: Place | None) -> Finding:
        store, note = neighbour.place, f"writes other elements, such as {neighbour.element}"
        if launch := short_launch(self._each):
            message = f"{fact} {self._pattern}".strip()
            return _advice(launch.origin, message, launch.kernel, "", store, note)
        why = self._pattern or "Check the store's index, and what can lead a thread past it."
        if guard and guard != store:
            why += f" The condition{_at(guard, store)} decides which threads reach the store."
        guard_note = "can keep a thread from the store"
        return _advice(store, f"{fact} {why}", neighbour.kernel, note, guard, guard_note)

    def untraced(self) -> Finding | None:
        """None for a plain returned value with no pattern: the test's own message says it all."""
        each, element = self._each, self._element
        if each.name not in each.output.call.layouts:
            return _advice(None, self._pattern) if self._pattern else None
        is_unwritten = each.output.mismatch.never_written[self._index]
        fact = f"Nothing wrote {element}" if is_unwritten else f"{element} is {self._got}"
        why = self._pattern or "Warpgrade could not trace it to a line."
        if is_unwritten and not self._pattern and each.is_on_host:
            why = f"Copy the result from the device into {each.name} itself."
        return _advice(None, f"{fact}{self._should}. {why}")


def _advice(
    place: Place | None,
    message: str,
    kernel: str | None = None,
    note: str = "",
    other: Place | None = None,
    other_note: str = "",
) -> Finding:
    other = None if other == place else other
    notes = {"note": note, "other_note": other_note if other else ""}
    return finding_at(place, WRONG_VALUE, message, kernel, other, severity="advice", **notes)


def _at(place: Place | None, here: Place | None) -> str:
    if place is None or place == here:
        return ""
    elsewhere = f" of {place.file}" if here and place.file != here.file else ""
    return f" at line {place.line}{elsewhere}"


def _what_was_read(reads: Reads, subject: str, here: Place | None) -> str:
    parts = [_read(read, here) for read in reads.listed]
    parts += [counted(reads.left_out, "other value")] if reads.left_out else []
    listed = " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))
    if reads.has_other_lanes:
        own = f"read {listed}, and " if parts else ""
        return f"{subject} had {own}got values from other lanes of its warp."
    if parts and reads.are_indirect:
        return f"No input went into the value, but the thread had just read {listed}."
    return f"{subject} had read {listed or 'no input'}."


def _read(read: Read, here: Place | None) -> str:
    text = f"{read.element} = {read.value}"
    if read.copy_of:
        return f"{text} (from {read.copy_of})"
    return f"{text} (written{_at(read.written_at, here) or ' here'})" if read.written_at else text


def _cause(birth: NonFinite) -> tuple[str, str]:
    """What went wrong in an operation, and what to try."""
    form = birth.number_type.removesuffix("x2")
    type_name = form.replace("f", "float")
    template = _OPERATIONS.get(birth.operation, "")
    if not template or template.count("{}") > len(birth.operands):
        if birth.result == "inf":
            return (
                f"a function such as exp overflows {type_name} and gives inf",
                f"exp overflows above {_EXP_LIMITS.get(form, 'a limit')}, so rewrite the formula "
                "to keep its argument at or below 0, such as by subtracting the largest value.",
            )
        return (
            f"a function gives {birth.result}, as log does for 0, or log and pow below 0",
            "Keep its argument in range.",
        )
    operands = [f"({it})" if at and it[0] == "-" else it for at, it in enumerate(birth.operands)]
    event = f"{template.format(*operands)} gives {birth.result}"
    if any("inf" in operand for operand in birth.operands):
        return event, "Keep the infinity out of this arithmetic, such as by testing for it first."
    if birth.operation in ("sqrt", "rsqrt") and birth.result == "nan":
        return event, "Find out why the argument is negative. Rounding alone can take it below 0."
    if birth.operation in ("div", "rcp", "rsqrt") and birth.operands[-1] in ("0.0", "-0.0"):
        return event, "Find out why the divisor is zero. A sum of tiny values can round to 0."
    largest = f", which ends at {_LARGEST[form]}" if form in _LARGEST else ""
    return f"{event}, an overflow of {type_name}{largest}", "Use a wider type, or scale the values."
