"""The PTX of the kernels that copy and fill tensors. Each thread writes one element.

A tensor is one parameter: its address, then its extents, then its strides in bytes. From those the
device sees whether a copy transposes, as `Symbols.array_header_words` describes.
"""

from collections.abc import Iterator

COPY, FILL, RANGE = "warpgrade_torch_copy", "warpgrade_torch_fill", "warpgrade_torch_fill_range"
TRANSPOSE = "warpgrade_torch_routine_transpose"
"""The same as `COPY`, for one piece of a transposition."""

CONVERTIBLE = {
    "bool": "pred", "uint8": "u8", "int8": "s8", "uint16": "u16", "int16": "s16",
    "uint32": "u32", "int32": "s32", "uint64": "u64", "int64": "s64",
    "float16": "f16", "bfloat16": "bf16", "float32": "f32", "float64": "f64",
}  # fmt: skip
"""The PTX type of each dtype that a copy can convert from and to."""

_RAW = {1: "b8 %h", 2: "b16 %h", 4: "b32 %w", 8: "b64 %low", 16: "v2.b64 {%low, %high}"}
"""The type and the register with which to move an element unchanged, by its bytes."""
_WIDE = {"u64": "%n", "s64": "%n", "f32": "%f", "f64": "%d"}
"""The register of each type that a value has between its load and its store."""

_TO_BFLOAT16 = (
    "mov.b32 %w, %f", "bfe.u32 %odd, %w, 16, 1", "add.u32 %w, %w, %odd", "add.u32 %w, %w, 0x7FFF",
    "shr.u32 %w, %w, 16", "setp.nan.f32 %p, %f, %f", "selp.b32 %w, 0x7FC0, %w, %p",
)  # fmt: skip
"""Rounds to the nearest, and ties to even. Older cards have no instruction for it."""

_KERNEL = """\
.version 7.8
.target sm_52
.address_size 64

.visible .entry {name}(
    .param .align 8 .b8 target[{tensor_bytes}],
    .param .align 8 .b8 source[{source_bytes}]
)
{{
    .reg .pred %p;
    .reg .b16 %h;
    .reg .b32 %w, %odd, %block, %threads, %thread;
    .reg .f32 %f;
    .reg .f64 %d, %start, %step;
    .reg .b64 %i, %rest, %size, %index, %stride, %to, %from, %low, %high, %n;

    mov.u32 %block, %ctaid.x;
    mov.u32 %threads, %ntid.x;
    mov.u32 %thread, %tid.x;
    cvt.u64.u32 %i, %thread;
    mad.wide.u32 %i, %block, %threads, %i;
    mov.b64 %rest, %i;
    {body};
DONE:
    ret;
}}
"""


def copy(name: str, rank: int, itemsize: int) -> bytes:
    kind, _, register = _RAW[itemsize].partition(" ")
    move = f"ld.global.{kind} {register}, [%from]", f"st.global.{kind} [%to], {register}"
    return _kernel(name, rank, _tensor_bytes(rank), *_locate(rank, has_source=True), *move)


def convert(name: str, rank: int, target: str, source: str) -> bytes:
    wide, load = _load(CONVERTIBLE[source])
    steps = *_locate(rank, has_source=True), *load, *_store(CONVERTIBLE[target], wide)
    return _kernel(name, rank, _tensor_bytes(rank), *steps)


def fill(name: str, rank: int, itemsize: int) -> bytes:
    """Its second parameter is the element, padded to 16 bytes."""
    kind, _, register = _RAW[itemsize].partition(" ")
    load = [f"ld.param.{kind} {register}, [source]"]
    if itemsize == 16:
        load = ["ld.param.b64 %low, [source]", "ld.param.b64 %high, [source+8]"]
    return _kernel(name, rank, 16, *_locate(rank), *load, f"st.global.{kind} [%to], {register}")


def count_up(name: str, rank: int, target: str, is_whole: bool) -> bytes:
    """Its second parameter is the start and the step, as two int64 or two float64."""
    if is_whole:
        loads = "ld.param.b64 %low, [source]", "ld.param.b64 %high, [source+8]"
        steps = [*loads, "mad.lo.s64 %n, %i, %high, %low"]
    else:
        loads = "ld.param.f64 %start, [source]", "ld.param.f64 %step, [source+8]"
        steps = [*loads, "cvt.rn.f64.u64 %d, %i", "fma.rn.f64 %d, %d, %step, %start"]
    store = _store(CONVERTIBLE[target], "s64" if is_whole else "f64")
    return _kernel(name, rank, 16, *_locate(rank), *steps, *store)


def _tensor_bytes(rank: int) -> int:
    return 8 * (1 + 2 * rank)


def _kernel(name: str, rank: int, source_bytes: int, *steps: str) -> bytes:
    body = ";\n    ".join(steps)
    return _KERNEL.format(
        name=name,
        tensor_bytes=_tensor_bytes(rank),
        source_bytes=source_bytes,
        body=body,
    ).encode()


def _locate(rank: int, has_source: bool = False) -> Iterator[str]:
    """Put the addresses of the thread's elements in %to and %from, or end a spare thread."""
    tensors = {"target": "%to"} | ({"source": "%from"} if has_source else {})
    for tensor, address in tensors.items():
        yield f"ld.param.u64 {address}, [{tensor}]"
    for axis in reversed(range(rank)):
        yield f"ld.param.u64 %size, [target+{8 * (1 + axis)}]"
        if axis:
            yield from ("rem.u64 %index, %rest, %size", "div.u64 %rest, %rest, %size")
        else:
            yield from ("setp.ge.u64 %p, %rest, %size", "@%p bra DONE", "mov.b64 %index, %rest")
        for tensor, address in tensors.items():
            yield f"ld.param.u64 %stride, [{tensor}+{8 * (1 + rank + axis)}]"
            yield f"mad.lo.s64 {address}, %index, %stride, {address}"


def _load(kind: str) -> tuple[str, list[str]]:
    """The type to which an element is widened, and the steps that load it."""
    if kind in _WIDE:
        return kind, [f"ld.global.{kind} {_WIDE[kind]}, [%from]"]
    if kind == "f16":
        return "f32", ["ld.global.b16 %h, [%from]", "cvt.f32.f16 %f, %h"]
    if kind == "bf16":
        return "f32", ["ld.global.u16 %w, [%from]", "shl.b32 %w, %w, 16", "mov.b32 %f, %w"]
    return "s64", [f"ld.global.{'u8' if kind == 'pred' else kind} %n, [%from]"]


def _store(kind: str, wide: str) -> Iterator[str]:
    value, is_float = _WIDE[wide], wide.startswith("f")
    if kind == "pred":
        zero = {"f32": "0f00000000", "f64": "0d0000000000000000"}.get(wide, "0")
        yield f"setp.{'neu' if is_float else 'ne'}.{wide} %p, {value}, {zero}"
        yield from ("selp.b16 %h, 1, 0, %p", "st.global.b8 [%to], %h")
    elif kind[0] in "su":
        if is_float:
            yield f"cvt.rzi.{'u64' if kind == 'u64' else 's64'}.{wide} %n, {value}"
        yield f"st.global.{kind} [%to], %n"
    else:
        # As in PyTorch, the way to a 16-bit float is through float32.
        through = "f64" if kind == "f64" else "f32"
        if through != wide:
            rounding = "" if wide == "f32" else ".rn"
            yield f"cvt{rounding}.{through}.{wide} {_WIDE[through]}, {value}"
        if kind == through:
            yield f"st.global.{kind} [%to], {_WIDE[kind]}"
        elif kind == "f16":
            yield from ("cvt.rn.f16.f32 %h, %f", "st.global.b16 [%to], %h")
        else:
            yield from (*_TO_BFLOAT16, "st.global.b16 [%to], %w")
