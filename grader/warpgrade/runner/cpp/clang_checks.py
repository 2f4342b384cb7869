"""Turns Clang's unoptimised LLVM IR into that of a checked build.

Only the student's own functions change, and the libraries' kernels are dropped. Every change is a
piece of inline assembly, which the optimiser can neither see through nor remove:

- Each access to memory stands between two that might touch any memory, so it stays where it is.
- A subscript of an array gets an index mark.
- An array, or a struct with no initialiser, becomes a local variable of its own in the PTX.
- Any other variable starts with the garbage of such a variable.
"""

import itertools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from warpgrade.findings import Place
from warpgrade.runner.cpp import marks
from warpgrade.runner.student import StudentCode

_FUNCTION = re.compile(r"^(define [^\n]*\{)\n(.*?)^\}", re.MULTILINE | re.DOTALL)
_SYMBOL = re.compile(r"@(\w+)")
_DEBUG = re.compile(r"!dbg (!\d+)")
_NODE = re.compile(
    r"^(!\d+) = (?:distinct )?!DI(?:Location|File|Subprogram|LexicalBlock\w*)\((.*)", re.MULTILINE
)
_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,)]*)')
_ESCAPE = re.compile(rb"\\([0-9A-F]{2}|\\)")

_TYPE = r'(?:\[\d+ x )*(?:%"[^"]*"|[%\w.]+)\]*'
_GLOBAL = re.compile(
    rf"^@(\w+) = [^\n]*?addrspace\(([134])\) [a-z_ ]*?(?:global|constant) ({_TYPE})[ ,]",
    re.MULTILINE,
)
_ALLOCA = re.compile(rf"  (%[\w.]+) = alloca ({_TYPE}), align (\d+)$")
_LIFETIME = re.compile(r"  call void @llvm\.lifetime\.(start|end)\.p0\(ptr (%[\w.]+)\)")
_ADDRESS = re.compile(
    rf"getelementptr (?:(?:inbounds|nuw|nusw) )*\(?({_TYPE}), ptr (.*?)((?:, i\d+ [-%\w.]+)+)\)?$"
)
_CAST_GLOBAL = re.compile(r"addrspacecast \(ptr addrspace\(\d\) @(\w+) to ptr\)$")
_ASSIGNMENT = re.compile(r"  (%[\w.]+) = (.*?)(?:, !dbg .*)?$")
_LOAD = re.compile(r"  (%[\w.]+) = load (?:volatile )?(.*?), ptr (.*), align ")
_STORE = re.compile(r"  store .*?, ptr (.*), align ")
_COPY = re.compile(r"  call void @llvm\.memcpy[\w.]*\(ptr align \d+ (.*), ptr align \d+ (.*), i64 ")
_ATOMIC = re.compile(r"  .*call .*@_ZL?\d+atomic\w+\(ptr noundef (%[\w.]+),")

_REGISTERS = {
    "i8": ("h", 1), "i16": ("h", 2), "i32": ("r", 4), "i64": ("l", 8), "ptr": ("l", 8),
    "float": ("f", 4), "double": ("d", 8),
}  # fmt: skip
"""Each type's constraint in inline assembly, and its bytes."""


def with_checks(ir: str, code: StudentCode) -> str | None:
    """The IR of the checked build, or None if the student has written no kernel."""
    module = _Module(ir, code)
    rewritten = _FUNCTION.sub(module.rewrite, ir)
    return rewritten if module.has_own_kernel else None


class _Module:
    def __init__(self, ir: str, code: StudentCode) -> None:
        self._code, self._lines = code, marks.SourceLines()
        self._nodes = dict(_NODE.findall(ir))
        self.globals = {name: (int(space), kind) for name, space, kind in _GLOBAL.findall(ir)}
        self.numbers = itertools.count()
        self.has_own_kernel = False

    def rewrite(self, function: re.Match[str]) -> str:
        header, is_kernel = function[1], " ptx_kernel " in function[1]
        if not self.source_of(header)[0]:
            if is_kernel:  # Nothing calls it, so it is dropped before it is optimised.
                return "define internal" + function[0][header.index(" ptx_kernel ") :]
            return function[0]
        self.has_own_kernel |= is_kernel
        body = _Function(self, header, function[2].splitlines()).lines()
        # A promise that pointers do not overlap would let accesses move past the assembly.
        return "\n".join([header.replace(" noalias ", " "), *body, "}"])

    def source_of(self, line: str) -> tuple[Place | None, str]:
        """The student's line that a line of IR comes from, and its text."""
        debug = _DEBUG.search(line)
        node = scope = self._fields(debug[1] if debug else "")
        while scope and "file" not in scope:
            scope = self._fields(scope.get("scope", ""))
        file = self._fields(scope.get("file", ""))
        parts = (_unquoted(file.get(field, "")) for field in ("directory", "filename"))
        path, number = os.path.join(*parts), int(node.get("line", 0))  # noqa: PTH118
        place = self._code.place(path, number) if file else None
        return place, self._lines.at(path, number) if place else ""

    def _fields(self, node: str) -> dict[str, str]:
        return dict(_FIELD.findall(self._nodes.get(node, "")))


@dataclass(frozen=True)
class _Element:
    """What a pointer is known to point to."""

    name: str
    shape: tuple[int, ...] = ()
    indices: tuple[str, ...] = ()
    """The subscripts so far."""
    outer: "_Element | None" = None
    """The element that it is a member of."""
    is_bounded: bool = False
    """Whether it is a whole variable, whose bounds the device knows."""


class _Function:
    def __init__(self, module: _Module, header: str, body: list[str]) -> None:
        self._module, self._header, self._body = module, header, body
        self._stack = {m[1]: (m[2], m[3]) for m in map(_ALLOCA.match, body) if m}
        self._elements: dict[str, _Element] = {}
        self._pointers: dict[str, str] = {}
        """The variable that each pointer was loaded from."""
        self._item_types: dict[str, str] = {}
        """The type that each of those variables was first indexed as."""

    def lines(self) -> Iterator[str]:
        starts = (m for m in map(_LIFETIME.match, self._body) if m and m[1] == "start")
        declared = {m[2]: m.string for m in starts if m[2] in self._stack and "." not in m[2]}
        moved = {
            slot: assembly
            for slot, line in declared.items()
            if (assembly := self._own_variable(slot, line))
        }
        for slot in moved:
            del self._stack[slot]
        body: list[str] = []
        for line in self._body:
            if (alloca := _ALLOCA.match(line)) and alloca[1] in moved:
                body.append(moved[alloca[1]])
            elif not (lifetime := _LIFETIME.match(line)):
                body += self._checked(line)
            elif lifetime[2] not in moved:
                body.append(line)
                if lifetime[1] == "start" and lifetime[2] in declared:
                    body += self._start_unset(lifetime[2], line)
        entry = int(body[0].endswith(":"))
        yield from (*body[:entry], *self._describe_globals(), *self._describe_parameters())
        yield from body[entry:]

    def _own_variable(self, slot: str, line: str) -> str | None:
        """The instruction to replace an `alloca`, if the variable is to stay in memory."""
        (kind, alignment), (place, text) = self._stack[slot], self._module.source_of(line)
        name, (shape, item) = _name_in(text, slot), _split(kind)
        if 0 in shape or not (shape or (item[0] == "%" and re.search(rf"\b{name}\s*[,;]", text))):
            return None
        self._elements[slot] = _Element(name, shape, is_bounded=True)
        symbol = f"__variable{next(self._module.numbers)}"
        mark = marks.variable_mark(symbol, name, _kind(item), "$2", shape, place)
        text = f"{{ .local .align {alignment} .b8 {symbol}[$1]; cvta.local.u64 $0, {symbol}; }}"
        sizes = f"{_size(kind)}, {_size(item)}"
        return f'  {slot} = call ptr asm "{text} {mark}", "=l,n,n"({sizes}) nounwind memory(none)'

    def _start_unset(self, slot: str, line: str) -> Iterator[str]:
        """The optimiser removes this again from a variable that is always given a value."""
        if (kind := self._stack[slot][0]) not in _REGISTERS:
            return
        (constraint, size), (place, text) = _REGISTERS[kind], self._module.source_of(line)
        symbol = f"__variable{next(self._module.numbers)}"
        mark = marks.variable_mark(symbol, _name_in(text, slot), "plain", size, (), place)
        assembly = f'"{marks.unset_value(symbol, "$0", size)} {mark}", "={constraint}"'
        pure = "nounwind willreturn memory(none)"
        yield f"  %{symbol} = call {kind} asm {assembly}() {pure}{_debug(line)}"
        yield f"  store {kind} %{symbol}, ptr {slot}"

    def _describe_globals(self) -> Iterator[str]:
        for symbol in dict.fromkeys(_SYMBOL.findall("\n".join(self._body))):
            if symbol not in self._module.globals or not (name := marks.global_name(symbol)):
                continue
            space, kind = self._module.globals[symbol]
            shape, item = _split(kind)
            mark = marks.variable_mark(symbol, name, _kind(item), "$0", shape, None)
            yield _assembly(mark, "n", _size(item))
            if space == 3:  # Or the optimiser would remove an array that is only read.
                yield _assembly("", "l", f"ptr addrspace(3) @{symbol}")

    def _describe_parameters(self) -> Iterator[str]:
        kernel = _SYMBOL.search(self._header) if " ptx_kernel " in self._header else None
        for slot, item in self._item_types.items():
            if kernel and slot.endswith(".addr"):
                name = slot[1:].removesuffix(".addr")
                yield _assembly(marks.pointer_mark(kernel[1], name, "$0"), "n", _size(item))

    def _checked(self, line: str) -> Iterator[str]:
        assignment = _ASSIGNMENT.match(line) if "= getelementptr " in line else None
        if assignment and (element := self._element(assignment[2], assignment[1], line)):
            self._elements[assignment[1]] = element
        if (load := _LOAD.match(line)) and load[3] in self._stack:
            self._pointers[load[1]] = load[3]
        access = _STORE.match(line) or _COPY.match(line) or _ATOMIC.match(line)
        addresses = [load[3]] if load else access.groups() if access else ()
        if all(address in self._stack for address in addresses):
            yield line
            return
        debug = _debug(line)
        for address in addresses:
            yield from _index_marks(self._element(address), debug)
        yield _assembly("", "~{memory}", "", debug)
        yield line
        if load and load[2] in _REGISTERS:
            constraints = f"{_REGISTERS[load[2]][0]},~{{memory}}"
            yield _assembly("", constraints, f"{load[2]} {load[1]}", debug)
        else:
            yield _assembly("", "~{memory}", "", debug)

    def _element(self, operand: str, result: str = "", line: str = "") -> _Element | None:
        """What an operand points to. An instruction comes with its `result` and its `line`."""
        if found := _CAST_GLOBAL.match(operand):
            shape = _split(self._module.globals.get(found[1], (0, ""))[1])[0]
            return _Element(marks.global_name(found[1]) or "?", shape, is_bounded=True)
        if not (found := _ADDRESS.match(operand)):
            return self._elements.get(operand)
        shape, base = _split(found[1])[0], self._element(found[2])
        first, *rest = found[3].removeprefix(", ").split(", ")
        if not rest:  # Arithmetic on a pointer may go anywhere in the variable.
            if not (slot := self._pointers.get(found[2])):
                return None
            self._item_types.setdefault(slot, _split(found[1])[1])
            name = _name_in(self._module.source_of(line)[1], slot)
            return _Element(f"{name}[...]", shape) if shape else None
        if len(rest) > 1 or not first.endswith(" 0") or result.startswith("%arraydecay"):
            return None
        if not shape:
            name = _name_in(self._module.source_of(line)[1], result) if result else "?"
            return _Element(name, outer=base)
        if not base or (base.shape and base.shape[len(base.indices) :][-len(shape) :] != shape):
            base = _Element("?")
        whole = base.shape or shape
        # Clang leaves out a subscript of 0 on a variable whose address is a constant.
        skipped = ("i64 0",) * (len(whole) - len(shape) - len(base.indices))
        return replace(base, shape=whole, indices=(*base.indices, *skipped, rest[0]))


def _index_marks(element: _Element | None, debug: str) -> Iterator[str]:
    if element is None:
        return
    yield from _index_marks(element.outer, debug)
    shape, indices = element.shape, element.indices
    # A last member of one element, like an array of no size, stands for one of any length.
    is_open = 0 in shape or shape == (1,)
    if len(indices) != len(shape) or len(shape) <= element.is_bounded or is_open:
        return
    if all(index.startswith("i64 ") for index in indices):
        operands = [index for index in indices if "%" in index]
        slots = (f"${number}" for number in itertools.count())
        texts = [next(slots) if "%" in index else index.removeprefix("i64 ") for index in indices]
        mark = marks.index_mark(element.name, zip(texts, shape, strict=True))
        yield _assembly(mark, ",".join("l" * len(operands)), ", ".join(operands), debug)


def _assembly(text: str, constraints: str, operands: str, debug: str = "") -> str:
    call = f'call void asm sideeffect "{text}", "{constraints}"({operands})'
    return f"  {call} nomerge nounwind{debug}"


def _debug(line: str) -> str:
    return f", {found[0]}" if (found := _DEBUG.search(line)) else ""


def _size(kind: str) -> str:
    """An operand whose value is the size of a type, which LLVM works out."""
    return f"i64 ptrtoint (ptr getelementptr ({kind}, ptr null, i32 1) to i64)"


def _split(kind: str) -> tuple[tuple[int, ...], str]:
    """A type's extents, and the type of its elements."""
    item = re.sub(r"^(?:\[\d+ x )*|\]*$", "", kind)
    return tuple(map(int, re.findall(r"\[(\d+) x ", kind))), item


def _kind(item: str) -> str:
    if "wmma::fragment" in item:
        return "fragment"
    return "record" if item.startswith("%") else "plain"


def _name_in(text: str, value: str) -> str:
    """The student's name for a value. LLVM adds digits to a name that a function uses twice."""
    name, words = value[1:].partition(".")[0], set(re.findall(r"\w+", text))
    while name not in words and name[1:] and name[-1].isdigit():
        name = name[:-1]
    return name


def _unquoted(text: str) -> str:
    def byte(escape: re.Match[bytes]) -> bytes:
        return escape[1] if escape[1] == b"\\" else bytes.fromhex(escape[1].decode())

    return os.fsdecode(_ESCAPE.sub(byte, text.strip('"').encode()))
