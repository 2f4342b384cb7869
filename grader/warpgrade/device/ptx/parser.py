"""Parses a PTX module: its top level, its declarations and the bodies of its functions."""

import dataclasses
import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from warpgrade.device.ptx.syntax import (
    INDEX_OPCODE,
    MASKED_OPCODE,
    TYPE_BYTES,
    Address,
    Function,
    Group,
    Instruction,
    Label,
    Literal,
    Location,
    Module,
    Negated,
    Operand,
    PtxError,
    Register,
    Symbol,
    Variable,
)
from warpgrade.device.ptx.tokens import INDEX_MARK, MASKED_MARK, Tokens

MAX_PTX_BYTES = 16 * 2**20
MAX_PATH_CHARACTERS = 4096
"""The limit on a source file's path. NVIDIA's assembler crashes on a much longer one."""
MAX_REGISTERS = 2**20
"""The limit for one function. NVIDIA's assembler allocates every declared one, used or not."""
MAX_VARIABLE_BYTES = 2**30
_MAX_ALIGNMENT = 2**12
_MAX_DEPTH = 64

_FILE = re.compile(r'\.file\s+(\d{1,9})\s+"((?:[^"\\]|\\.)*)"', re.ASCII)
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")
_LINKAGE = (".visible", ".weak", ".common")
_SPACES = (".global", ".const", ".shared")
_VECTORS = {"v2": 2, "v4": 4}
_POINTER_HINTS = ("ptr", "global", "shared", "const", "local")
_POSITION = re.compile(r"(?:\.loc|inlined_at)\s+(\d{1,9})\s+(\d{1,9})\s+(\d{1,9})", re.ASCII)


def parse(text: str) -> Module:
    if len(text) > MAX_PTX_BYTES:
        raise PtxError(f"the PTX is larger than {MAX_PTX_BYTES:,} bytes")
    tokens, module = Tokens(text.partition("\0")[0]), Module()
    if tokens.peek() != ".version":
        raise PtxError("the module is not PTX text; compiled cubins are not supported")
    numbers = itertools.count()
    while tokens.peek():
        _directive(tokens, module, next(numbers))
    return module


def _directive(tokens: Tokens, module: Module, number: int) -> None:
    extern = tokens.skip(".extern")
    while tokens.peek() in _LINKAGE:
        tokens.take()
    token = tokens.peek()
    if token in _SPACES:
        module.variables.update((v.name, v) for v in _variables(tokens, extern))
    elif token in (".entry", ".func"):
        table = module.kernels if tokens.take() == ".entry" else module.functions
        function = _signature(tokens)
        if not tokens.skip(";"):
            tokens.expect("{")
            _BodyParser(tokens, function, number).read()
            table[function.name] = function
    elif token in (".version", ".target", ".address_size"):
        tokens.take()
        tokens.take()
        while tokens.skip(","):
            tokens.take()
    elif token == ".pragma":
        tokens.skip_statement()
    elif match := _FILE.match(token):
        if len(match[2]) > MAX_PATH_CHARACTERS:
            raise PtxError(f"a source file's path has over {MAX_PATH_CHARACTERS:,} characters")
        module.files[int(match[1])] = _unescaped(match[2])
        tokens.take()
    else:
        raise tokens.unexpected("a declaration")


def _signature(tokens: Tokens) -> Function:
    def parameters() -> tuple[Variable, ...]:
        if not tokens.skip("("):
            return ()
        return tokens.listed(lambda: _parameter(tokens), ")")

    results = parameters()
    function = Function(tokens.take(), parameters(), results)
    while tokens.peek() not in ("{", ";"):
        directive = tokens.take()
        if directive in (".maxntid", ".reqntid"):
            sides = [tokens.integer()]
            while len(sides) < 3 and tokens.skip(","):
                sides.append(tokens.integer())
            function.max_threads = math.prod(sides)
        elif directive == ".pragma":
            tokens.skip_statement()
    return function


def _unescaped(name: str) -> str:
    """Decode a path, in which the compiler writes bytes beyond ASCII as octal escapes."""
    raw = _ESCAPE.sub(
        lambda match: bytes([int(match[1], 8)]) if len(match[1]) == 3 else match[1],
        name.encode(errors="replace"),
    )
    return raw.decode(errors="replace")


def _variables(tokens: Tokens, extern: bool = False) -> Iterator[Variable]:
    """Parse a declaration such as `.global .align 4 .b8 table[12] = {1, 2};`."""
    space, kind, width, alignment = _attributes(tokens)
    yield _declarator(tokens, space, kind, width, alignment, extern)
    while tokens.skip(","):
        yield _declarator(tokens, space, kind, width, alignment, extern)
    tokens.expect(";")


def _parameter(tokens: Tokens) -> Variable:
    if tokens.peek() != ".param":
        raise tokens.unexpected("a .param parameter")
    return _declarator(tokens, *_attributes(tokens), extern=False)


def _attributes(tokens: Tokens) -> tuple[str, str, int, int]:
    words: list[str] = []
    alignment = 0
    while tokens.peek().startswith("."):
        words += tokens.take().split(".")[1:]
        if words[-1] == "align":
            words.pop()
            value = tokens.integer()
            # After `.ptr`, the number is the alignment of the target and not of the variable.
            alignment = alignment if "ptr" in words else value
    space, *words = words or [""]
    kinds = [word for word in words if word in TYPE_BYTES]
    unknown = [word for word in words if word not in (*TYPE_BYTES, *_VECTORS, *_POINTER_HINTS)]
    if unknown:
        raise PtxError(f"variables declared .{unknown[0][:40]} are not supported")
    if len(kinds) != 1 or not 0 <= alignment <= _MAX_ALIGNMENT:
        raise tokens.unexpected("one type and a sound alignment")
    width = TYPE_BYTES[kinds[0]] * max(_VECTORS.get(word, 1) for word in words)
    return space, kinds[0], width, alignment or width


def _declarator(
    tokens: Tokens, space: str, kind: str, size: int, alignment: int, extern: bool
) -> Variable:
    name = tokens.take()
    while tokens.skip("["):
        size *= 0 if tokens.peek() == "]" else tokens.integer()
        tokens.expect("]")
        if not 0 <= size <= MAX_VARIABLE_BYTES:
            raise PtxError(f"the variable {name[:80]} is too large")
    initial = tuple(_initial_values(tokens)) if tokens.skip("=") else ()
    given = len(initial) * TYPE_BYTES[kind]
    if size and given > size:
        raise PtxError(f"the variable {name[:80]} has too many initial values")
    return Variable(name, space, kind, size or given, alignment, initial, extern)


def _initial_values(tokens: Tokens) -> Iterator[Literal | Symbol]:
    depth = 0
    while True:
        while tokens.skip("{"):
            depth += 1
        if tokens.peek() != "}":
            yield _initial_value(tokens)
        while depth and tokens.skip("}"):
            depth -= 1
        if not depth:
            return
        tokens.expect(",")


def _initial_value(tokens: Tokens) -> Literal | Symbol:
    if tokens.peek()[:1] in "-0123456789":
        return tokens.literal()
    name = tokens.take()
    if name == "generic" and tokens.skip("("):
        name = tokens.take()
        tokens.expect(")")
    return Symbol(name, tokens.integer() if tokens.skip("+") else 0)


@dataclass
class _Scope:
    prefix: str
    names: dict[str, Register | Symbol] = field(default_factory=dict)
    ranges: dict[str, str] = field(default_factory=dict)
    """The type of each range of registers such as `%r<n>`, by its prefix."""
    labels: set[str] = field(default_factory=set)
    start: int = 0


class _BodyParser:
    """Parses a function's body: nested scopes of declarations, labels and instructions."""

    def __init__(self, tokens: Tokens, function: Function, number: int) -> None:
        self._number = number
        self._tokens = tokens
        self._function = function
        self._scopes: list[_Scope] = []
        self._opened = 0
        self._registers = 0
        self._location: Location = ()
        self._inlined: dict[tuple[str, ...], Location] = {}

    def read(self) -> None:
        """Parse from just after the opening brace to the closing one."""
        self._open()
        while self._scopes:
            self._statement()

    def _statement(self) -> None:
        tokens = self._tokens
        token = tokens.peek()
        if token in (".local", ".shared", ".param"):
            self._declare_variables()
        elif token.startswith(".loc"):
            self._locate(tokens.take())
        elif token.startswith(".reg"):
            self._declare_registers()
        elif token.startswith(INDEX_MARK):
            self._mark(tokens.take())
        elif token.startswith(MASKED_MARK):
            operands = map(self._named, tokens.take().removeprefix(MASKED_MARK).split())
            self._function.body.append(Instruction(MASKED_OPCODE, (*operands,), self._location))
        elif token.startswith(".file"):
            raise tokens.unexpected("a .file directive to stand outside the function")
        elif token.startswith("."):
            tokens.skip_statement()
        elif tokens.skip("{"):
            self._open()
        elif tokens.skip("}"):
            self._close()
        elif not tokens.skip(";"):
            self._instruction()

    def _open(self) -> None:
        if len(self._scopes) > _MAX_DEPTH:
            raise PtxError("the PTX is nested too deeply")
        prefix = f"{self._number}.{self._opened}:"
        self._scopes.append(_Scope(prefix, start=len(self._function.body)))
        self._opened += 1

    def _close(self) -> None:
        # A label may be used before it is defined, so branches are resolved as its scope closes.
        scope = self._scopes.pop()
        body = self._function.body
        for index in range(scope.start, len(body) if scope.labels else 0):
            item = body[index]
            if isinstance(item, Instruction) and item.opcode.startswith("bra") and item.operands:
                target = item.operands[0]
                if isinstance(target, Symbol) and target.name in scope.labels:
                    operands = (Symbol(scope.prefix + target.name),)
                    body[index] = dataclasses.replace(item, operands=operands)

    def _locate(self, directive: str) -> None:
        positions = _POSITION.findall(directive)
        if not positions:
            raise PtxError(f"cannot read {directive[:80]!r}")
        here, *callers = positions
        outer: Location = ()
        for caller in callers:
            outer = self._inlined.get(caller, ((int(caller[0]), int(caller[1])),))
        self._location = ((int(here[0]), int(here[1])), *outer[-_MAX_DEPTH:])
        self._inlined[here] = self._location

    def _declare_variables(self) -> None:
        scope = self._scopes[-1]
        for variable in _variables(self._tokens):
            name = scope.prefix + variable.name
            scope.names[variable.name] = Symbol(name)
            self._function.variables[name] = variable

    def _declare_registers(self) -> None:
        tokens, scope = self._tokens, self._scopes[-1]
        kind = tokens.take().removeprefix(".reg")[1:] or tokens.take()[1:]
        if kind not in TYPE_BYTES:
            raise PtxError(f"registers of type .{kind[:40]} are not supported")

        def declare() -> None:
            name = tokens.take()
            if tokens.skip("<"):
                self._registers += abs(tokens.integer())
                if self._registers > MAX_REGISTERS:
                    raise PtxError(f"a function declares more than {MAX_REGISTERS:,} registers")
                tokens.expect(">")
                scope.ranges[name] = kind
            else:
                scope.names[name] = Register(scope.prefix + name, kind)

        tokens.listed(declare, ";")

    def _mark(self, comment: str) -> None:
        words = comment.removeprefix(INDEX_MARK).rstrip("; \t\r").split()
        if len(words) % 2 == 0:
            raise PtxError(f"cannot read {comment[:80]!r}")
        axes = [
            Tokens(word).literal() if word[0] in "-0123456789" else self._named(word)
            for word in words[1:]
        ]
        self._function.body.append(
            Instruction(INDEX_OPCODE, (Symbol(words[0]), *axes), self._location)
        )

    def _instruction(self) -> None:
        tokens = self._tokens
        guard = self._simple_operand() if tokens.skip("@") else None
        if not isinstance(guard, Register | Negated | None):
            raise tokens.unexpected("a predicate register")
        opcode = tokens.take()
        if tokens.skip(":"):
            scope = self._scopes[-1]
            scope.labels.add(opcode)
            self._function.body.append(Label(scope.prefix + opcode))
            return
        while tokens.peek().startswith("."):
            opcode += tokens.take()
        operands = tokens.listed(self._operand, ";")
        self._function.body.append(Instruction(opcode, operands, self._location, guard))

    def _operand(self) -> Operand:
        tokens = self._tokens
        if tokens.skip("{"):
            return Group(tokens.listed(self._simple_operand, "}"))
        if tokens.skip("("):
            return Group(tokens.listed(self._simple_operand, ")"))
        if tokens.skip("["):
            return self._address()
        operand = self._simple_operand()
        return Group((operand, self._simple_operand())) if tokens.skip("|") else operand

    def _address(self) -> Operand:
        tokens = self._tokens
        base = self._simple_operand()
        if isinstance(base, Negated):
            raise tokens.unexpected("an address")
        offset = tokens.integer() if tokens.skip("+") or tokens.peek() == "-" else 0
        if tokens.skip(","):  # The coordinates of a texture, which is refused when it is run.
            while tokens.take() != "]":
                pass
        else:
            tokens.expect("]")
        if isinstance(base, Symbol):
            return Address(Symbol(base.name), base.offset + offset)
        return Address(base, offset)

    def _simple_operand(self) -> Register | Negated | Literal | Symbol:
        tokens = self._tokens
        if tokens.peek()[:1] in "-0123456789":
            return tokens.literal()
        negated = tokens.skip("!")
        operand = self._named(tokens.take())
        if isinstance(operand, Register):
            return Negated(operand) if negated else operand
        if negated:
            raise tokens.unexpected("a predicate register")
        return Symbol(operand.name, tokens.integer()) if tokens.skip("+") else operand

    def _named(self, name: str) -> Register | Symbol:
        stem = name.rstrip("0123456789")
        for scope in reversed(self._scopes):
            if known := scope.names.get(name):
                return known
            if stem != name and stem in scope.ranges:
                register = Register(scope.prefix + name, scope.ranges[stem])
                scope.names[name] = register
                return register
        return Symbol(name)
